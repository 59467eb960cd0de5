# Compiles the built-in kernels into one offload bundle, for every target from gfx900 on that this clang knows.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus
  OUTPUT_VARIABLE known ERROR_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "gfx((9|1[0-9])[0-9][0-9a-f]|[0-9-]+generic)" targets "${known}")
file(GLOB headers CONFIGURE_DEPENDS *.h)

foreach(target IN LISTS targets)
  # Every ROCR that we support loads version 5, but generic targets came with version 6.
  set(version 5)
  if(target MATCHES generic)
    set(version 6)
  endif()
  set(check "")
  if(target MATCHES "^gfx12(0.|-generic)$")
    set(check COMMAND "${CMAKE_COMMAND}" "-DOBJDUMP=${COXA_CLANG_FOLDER}/llvm-objdump" -DCODE=${target}.co
      -P "${CMAKE_CURRENT_SOURCE_DIR}/check_hazard_waits.cmake")
  endif()
  add_custom_command(OUTPUT ${target}.co DEPENDS builtin.hip ${headers} VERBATIM
    COMMAND "${CMAKE_CXX_COMPILER}" -x hip -std=c++20 -O2 -Wall -Wextra -Werror -Wno-unused-command-line-argument
      --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -fuse-cuid=none --offload-arch=${target}
      -mcode-object-version=${version} "${CMAKE_CURRENT_SOURCE_DIR}/builtin.hip" -o ${target}.co
    ${check})
  list(APPEND code_objects ${target}.co)
  list(APPEND entries -targets=hipv4-amdgcn-amd-amdhsa--${target} -input=${target}.co)
endforeach()

set(bundle "${CMAKE_CURRENT_BINARY_DIR}/builtin.bundle")
add_custom_command(OUTPUT "${bundle}" DEPENDS ${code_objects} VERBATIM
  COMMAND "${COXA_CLANG_FOLDER}/clang-offload-bundler" -type=o -bundle-align=4096
    -targets=host-x86_64-unknown-linux-gnu -input=/dev/null ${entries} "-output=${bundle}")
add_library(coxa_kernels STATIC bundle.S "${bundle}")
set_source_files_properties(bundle.S PROPERTIES LANGUAGE C OBJECT_DEPENDS "${bundle}"
  COMPILE_OPTIONS "-x;assembler;-I${CMAKE_CURRENT_BINARY_DIR};-Wno-unused-command-line-argument")
