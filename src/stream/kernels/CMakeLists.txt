# Compiles the built-in kernels into one offload bundle, for every target from gfx900 on that this clang knows.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus
  OUTPUT_VARIABLE known ERROR_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "gfx(9|1[0-9])[0-9][0-9a-f]" targets "${known}")
list(TRANSFORM targets PREPEND --offload-arch=)

add_library(coxa_kernel_code OBJECT builtin.hip)
set_source_files_properties(builtin.hip PROPERTIES LANGUAGE CXX COMPILE_OPTIONS
  "-x;hip;--cuda-device-only;-nogpuinc;-nogpulib;-O2;-g0;-fno-sanitize=all;-mcode-object-version=5;-Wno-unused-command-line-argument;${targets}")

set(bundle "${CMAKE_CURRENT_BINARY_DIR}/builtin.bundle")
add_custom_command(OUTPUT "${bundle}" DEPENDS coxa_kernel_code $<TARGET_OBJECTS:coxa_kernel_code> VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_OBJECTS:coxa_kernel_code> "${bundle}")
add_library(coxa_kernels STATIC bundle.S "${bundle}")
set_source_files_properties(bundle.S PROPERTIES LANGUAGE C OBJECT_DEPENDS "${bundle}"
  COMPILE_OPTIONS "-x;assembler;-I${CMAKE_CURRENT_BINARY_DIR};-Wno-unused-command-line-argument")
