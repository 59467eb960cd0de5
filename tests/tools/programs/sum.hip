// Prints 1 + 2 + ... + 64, added up on the GPU. Built with -DELSEWHERE, it takes its terms from another file.
#include <hip/hip_runtime.h>

#include <cstdio>

__managed__ int total;

#ifdef ELSEWHERE
__device__ int term(int index);
#else
#include "term.hip"
#endif

__global__ void add_terms() {
  __shared__ int terms[64];
  terms[threadIdx.x] = term(threadIdx.x);
  __syncthreads();
  atomicAdd(&total, terms[63 - threadIdx.x]);
}

int main() {
  add_terms<<<1, 64>>>();
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("%d\n", total);
}
