// Kernels whose instructions test_targets.py reads.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp8.h>
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void

KERNEL fnuz(float2* x, __hip_fp8x2_e4m3_fnuz* e4m3, __hip_fp8_e5m2_fnuz* e5m2) {
  e4m3[0] = x[0], e5m2[0] = x[1].x;
  x[2] = e4m3[1], x[3].x = e5m2[1];
}
KERNEL ocp(float2* x, __hip_fp8x2_e4m3* e4m3, __hip_fp8_e5m2* e5m2) {
  e4m3[0] = x[0], e5m2[0] = x[1].x;
  x[2] = e4m3[1], x[3].x = e5m2[1];
}
KERNEL unsafe_halves(__half2* x) { x[2] = unsafeAtomicAdd(x, x[1]); }
KERNEL unsafe_bfloats(__hip_bfloat162* x) { x[2] = unsafeAtomicAdd(x, x[1]); }
KERNEL safe(__half2* x, __hip_bfloat162* y) { atomicAdd(x, x[1]), atomicAdd(y, y[1]); }
KERNEL barriers() { cooperative_groups::this_multi_grid().sync(); }
