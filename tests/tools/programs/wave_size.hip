// Prints the wave size as a constant expression and as the GPU has it.
#include <hip/hip_runtime.h>

#include <cstdio>

__managed__ int sizes[2];

__global__ void measure() {
  static_assert(warpSize == __AMDGCN_WAVEFRONT_SIZE);
  sizes[0] = sizeof(char[warpSize]);
  sizes[1] = __popcll(__ballot(1));
}

int main() {
  measure<<<1, 64>>>();
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("%d %d\n", sizes[0], sizes[1]);
}
