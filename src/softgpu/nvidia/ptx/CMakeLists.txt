# Clang compiles the functions that kernels call, and needs nothing of CUDA's for it.
set(source "${CMAKE_CURRENT_SOURCE_DIR}/device/library.cu")
add_custom_command(OUTPUT library.ptx DEPENDS "${source}" DEPFILE library.d VERBATIM COMMAND "${CMAKE_CXX_COMPILER}"
  -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_70 --cuda-feature=+ptx78 -std=c++20 -O2
  -Wall -Wextra -Werror -Wno-unknown-cuda-version -ffp-contract=off -fno-jump-tables -mllvm -inline-threshold=10000
  "-I${PROJECT_SOURCE_DIR}/src" -MD -MF library.d -S "${source}" -o library.ptx)
set_source_files_properties(library.S PROPERTIES LANGUAGE C SKIP_PRECOMPILE_HEADERS ON
  OBJECT_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/library.ptx"
  COMPILE_OPTIONS "-x;assembler;-I${CMAKE_CURRENT_BINARY_DIR};-Wno-unused-command-line-argument")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_ptx STATIC ${sources} library.S)
target_link_libraries(coxa_ptx PUBLIC coxa_compiler)
coxa_precompile(coxa_ptx)
