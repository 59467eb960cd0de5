coxa_add_program(bench_kernels SOURCES main.cpp workloads.cpp kernels.hip
  hip_device.cpp native_device.cpp opencl_device.cpp TARGETS gfx90a gfx942 gfx1100)
target_include_directories(bench_kernels PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_compile_definitions(bench_kernels PRIVATE OPENCL_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl")
target_link_libraries(bench_kernels PRIVATE ${CMAKE_DL_LIBS})
set_property(SOURCE kernels.hip APPEND PROPERTY COMPILE_OPTIONS -O3)
set_property(SOURCE workloads.cpp APPEND PROPERTY COMPILE_OPTIONS -O3 -march=native -fno-math-errno)

# It compares its results with the native ones, so it is a test too.
add_test(NAME "bench: kernels" COMMAND bench_kernels --runs 0)

coxa_add_program(bench_large_kernel SOURCES large.hip)
target_include_directories(bench_large_kernel PRIVATE "${PROJECT_SOURCE_DIR}/examples")
