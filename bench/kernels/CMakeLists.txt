coxa_add_program(bench_devices SHARED SOURCES kernels.hip hip_device.cpp opencl_device.cpp
  TARGETS gfx90a gfx942 gfx1100 gfx1201)
target_include_directories(bench_devices PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_compile_definitions(bench_devices PRIVATE OPENCL_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl")
target_link_libraries(bench_devices PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(bench_devices PROPERTIES CXX_VISIBILITY_PRESET default)
set_property(SOURCE kernels.hip APPEND PROPERTY COMPILE_OPTIONS -O3)

# The second holds both the native versions and the software GPU to AVX2.
foreach(program bench_kernels bench_kernels_avx2)
  coxa_add_program(${program} SOURCES main.cpp native_device.cpp peers.cpp threads.cpp workloads.cpp)
  target_link_libraries(${program} PRIVATE bench_devices ${CMAKE_DL_LIBS})
  target_link_options(${program} PRIVATE "LINKER:-rpath,${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
set_property(SOURCE peers.cpp APPEND PROPERTY COMPILE_OPTIONS -O3 -fno-math-errno -mprefer-vector-width=512)
target_compile_options(bench_kernels PRIVATE -march=native)
target_compile_options(bench_kernels_avx2 PRIVATE -march=x86-64-v3 -mtune=native -DWITHOUT_AVX512)

# It compares its results with the native ones, so it is a test too.
add_test(NAME "bench: kernels" COMMAND bench_kernels --runs 0)

coxa_add_program(bench_large_kernel SOURCES large.hip)
target_include_directories(bench_large_kernel PRIVATE "${PROJECT_SOURCE_DIR}/examples")

coxa_add_program(bench_matrix_rate SOURCES matrix_rate.hip TARGETS gfx942 gfx1100)
target_include_directories(bench_matrix_rate PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_compile_options(bench_matrix_rate PRIVATE "SHELL:-Xarch_host -march=native")
