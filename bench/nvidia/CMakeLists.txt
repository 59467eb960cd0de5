# Coxa's side of the comparison. ./build makes the peer with nvcc, from the same sources and the same library.
set(kernels "${PROJECT_SOURCE_DIR}/bench/kernels")

add_library(bench_nvidia_host STATIC "${kernels}/peers.cpp" "${kernels}/threads.cpp" "${kernels}/workloads.cpp")
target_include_directories(bench_nvidia_host PUBLIC "${kernels}")
target_compile_options(bench_nvidia_host PRIVATE -O3 -fno-math-errno -march=x86-64-v3)
target_link_libraries(bench_nvidia_host PRIVATE ${CMAKE_DL_LIBS})

coxa_add_program(bench_nvidia SOURCES main.hip "${kernels}/kernels.hip" "${kernels}/hip_device.cpp"
  TARGETS gfx942 gfx1100)
target_include_directories(bench_nvidia PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_compile_options(bench_nvidia PRIVATE -O3)
target_link_libraries(bench_nvidia PRIVATE bench_nvidia_host)
