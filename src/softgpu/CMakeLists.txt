# Each folder uses only those before it, and driver/ any of them.
foreach(folder isa compiler cpu interpreter jit device nvidia check queue)
  add_subdirectory(${folder})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp)
add_library(coxa-gpu SHARED ${sources})
# ROCR's headers, but not its library: the software GPU attaches to whichever copy the program has loaded.
target_include_directories(coxa-gpu SYSTEM PRIVATE
  "$<TARGET_PROPERTY:hsa-runtime64::hsa-runtime64,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(coxa-gpu PRIVATE coxa_base coxa_check coxa_jit coxa_nvidia coxa_queue ${CMAKE_DL_LIBS})
# Its threads and ROCR's redirected imports outlive any dlclose.
target_link_options(coxa-gpu PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
add_dependencies(coxa-gpu coxa-jit)
coxa_precompile(coxa-gpu HEADERS condition_variable fmt/base.h thread)
coxa_ship(coxa-gpu)
