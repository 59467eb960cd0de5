add_subdirectory(ptx)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_nvidia STATIC ${sources})
target_link_libraries(coxa_nvidia PUBLIC coxa_device coxa_ptx ${CMAKE_DL_LIBS})
coxa_precompile(coxa_nvidia LIKE coxa_isa)
