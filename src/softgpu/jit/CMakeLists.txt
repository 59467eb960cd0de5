find_package(LLVM REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_jit STATIC ${sources})
target_link_libraries(coxa_jit PUBLIC coxa_compiler coxa_interpreter ${CMAKE_DL_LIBS})
# The cache tells builds apart by their ids.
target_link_options(coxa_jit INTERFACE LINKER:--build-id)
set_source_files_properties(helpers.cpp irregular_helpers.cpp memory_helpers.cpp
  PROPERTIES COMPILE_OPTIONS "${COXA_LANE_OPTIONS}")

# Only this library links LLVM, and it is loaded when the first kernel is compiled.
file(GLOB backend CONFIGURE_DEPENDS backend/*.cpp)
add_library(coxa-jit MODULE ${backend} backend/bitcode.S)
target_include_directories(coxa-jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS}
  "$<TARGET_PROPERTY:hsa-runtime64::hsa-runtime64,INTERFACE_INCLUDE_DIRECTORIES>")

# The routines as LLVM's bitcode, from which the backend copies them into kernels.
set(source "${CMAKE_CURRENT_SOURCE_DIR}/backend/bitcode/routines.cpp")
add_custom_command(OUTPUT routines.bc DEPENDS "${source}" DEPFILE routines.d VERBATIM COMMAND "${CMAKE_CXX_COMPILER}"
  -std=c++20 -O2 ${COXA_LANE_OPTIONS} -fno-vectorize -fno-slp-vectorize -fno-jump-tables -mllvm -inline-threshold=10000
  "-I${PROJECT_SOURCE_DIR}/src" -MD -MF routines.d -emit-llvm -c -x c++ - -o routines.bc < "${source}")
set_source_files_properties(backend/bitcode.S PROPERTIES LANGUAGE C SKIP_PRECOMPILE_HEADERS ON
  OBJECT_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/routines.bc"
  COMPILE_OPTIONS "-x;assembler;-I${CMAKE_CURRENT_BINARY_DIR};-Wno-unused-command-line-argument")

# Two shared copies of LLVM in one process bind each other's symbols, so this one is static and exports nothing.
llvm_map_components_to_libnames(llvm_libraries bitreader nativecodegen orcjit)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(coxa-jit PRIVATE coxa_compiler ${llvm_libraries})
# It registers no destructors: see backend/generator.cpp.
target_link_options(coxa-jit PRIVATE LINKER:-z,defs,--gc-sections,--build-id,--wrap=__cxa_atexit
  "LINKER:--version-script=${exports}")
set_target_properties(coxa-jit PROPERTIES LINK_DEPENDS "${exports}")
coxa_ship(coxa-jit)

# LLVM takes far longer over a kernel than the backend does, so that is quick to build rather than to run.
target_compile_options(coxa-jit PRIVATE -O1)
coxa_precompile(coxa_jit LIKE coxa_isa)
coxa_precompile(coxa-jit HEADERS llvm/IR/IRBuilder.h)
