find_package(LLVM REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB compiler CONFIGURE_DEPENDS compiler/*.cpp)
add_library(coxa_jit STATIC ${sources} ${compiler})
target_link_libraries(coxa_jit PUBLIC coxa_interpreter ${CMAKE_DL_LIBS})
set_source_files_properties(helpers.cpp memory_helpers.cpp PROPERTIES COMPILE_OPTIONS "${COXA_LANE_OPTIONS}")

# Only this library links LLVM, and it is loaded when the first kernel is compiled.
file(GLOB backend CONFIGURE_DEPENDS backend/*.cpp)
add_library(coxa-jit MODULE ${backend})
target_include_directories(coxa-jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS}
  "$<TARGET_PROPERTY:hsa-runtime64::hsa-runtime64,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_definitions(coxa-jit PRIVATE COXA_VERSION="${PROJECT_VERSION}")
target_link_libraries(coxa-jit PRIVATE coxa_base LLVM)
target_link_options(coxa-jit PRIVATE LINKER:-z,defs LINKER:--exclude-libs,ALL)
coxa_ship(coxa-jit)

# LLVM takes far longer over a kernel than these do, so they are quick to build rather than to run.
set_source_files_properties(${compiler} ${backend} PROPERTIES COMPILE_OPTIONS -O1)
coxa_precompile(coxa_jit LIKE coxa_isa)
coxa_precompile(coxa-jit HEADERS llvm/IR/IRBuilder.h)
