// bench_touch ALLOCATED TOUCHED, in MiB: a kernel writes the start of a buffer. Prints the peak memory in MiB.
#include <hip/hip_runtime.h>
#include <sys/resource.h>

#include <string>

#include "check.h"

static __global__ void touch(int* words) { words[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  int* words = nullptr;
  CHECK(hipMalloc(&words, std::stoul(argv[1]) << 20));
  touch<<<std::stoul(argv[2]) << 10, 256>>>(words);
  CHECK(hipFree(words));
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss >> 10);
}
