// The kernel that every workload launches. It has a typical kernel's arguments, hidden ones included, and ends at its
// first instruction, so that neither runtime's figures hold any kernel time.
#include <hip/hip_runtime.h>

extern "C" __global__ void scale(float* out, const float* in, float factor, int count) {
  int unknown;  // the branch on it keeps the compiler from moving loads ahead of the first instruction
  asm volatile("s_endpgm" : "=s"(unknown));
  if (unknown) return;
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) out[index] = factor * in[index];
}
