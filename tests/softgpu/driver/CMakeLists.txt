# These tests and those of ../queue are plain ROCR clients, with no HIP between them and the software GPU.
foreach(target gfx90a gfx942 gfx1100 gfx1201)
  add_custom_command(OUTPUT kernels-${target}.co DEPENDS kernels.cl VERBATIM COMMAND
    "${CMAKE_CXX_COMPILER}" -x cl -cl-std=CL2.0 -O2 --target=amdgcn-amd-amdhsa -mcpu=${target} -nogpulib -cl-no-stdinc
    "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl" -o kernels-${target}.co)
  list(APPEND code_objects kernels-${target}.co)
endforeach()

add_library(hsa_client STATIC client.cpp ${code_objects})
target_include_directories(hsa_client PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_options(hsa_client PRIVATE -O0)
target_link_libraries(hsa_client PUBLIC hsa-runtime64::hsa-runtime64 Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(hsa_client coxa-gpu)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(driver_test ${sources})
target_link_libraries(driver_test PRIVATE hsa_client)
coxa_register_tests(driver_test PROPERTIES TIMEOUT 60)
