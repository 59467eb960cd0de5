// bench_launches COUNT BATCH: launches an empty kernel COUNT times, and waits after each BATCH.
#include <hip/hip_runtime.h>

#include <string>

#include "check.h"

template <class T>
__global__ void idle(T* /*unused*/) {}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t count = std::stoul(argv[1]), batch = std::stoul(argv[2]);
  for (size_t launched = 1; launched <= count; ++launched) {
    idle<float><<<1, 64>>>(nullptr);
    if (launched % batch == 0) CHECK(hipDeviceSynchronize());
  }
  CHECK(hipDeviceSynchronize());
}
