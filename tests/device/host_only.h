// Compiled as plain C and as plain C++: the kernel language's headers must parse, and agree on layouts.
#include <hip/amd_detail/amd_hip_runtime.h>
#include <hip/cooperative_groups/hip_scan.h>
#include <hip/cooperative_groups/memcpy_async.h>
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext_ocp.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp4.h>
#include <hip/hip_fp6.h>
#include <hip/hip_fp8.h>
#include <hip/hip_math_constants.h>
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>
#include <hip/math_functions.h>

#define LAYOUT(T, size, alignment) static_assert(sizeof(T) == (size) && __alignof__(T) == (alignment), #T)
LAYOUT(char1, 1, 1);
LAYOUT(short2, 4, 4);
LAYOUT(float3, 12, 4);
LAYOUT(uint4, 16, 16);
LAYOUT(double4, 32, 32);
LAYOUT(hipDoubleComplex, 16, 16);
LAYOUT(hip_bfloat16, 2, 2);
LAYOUT(__half2_raw, 4, 4);
LAYOUT(__hip_bfloat162_raw, 4, 4);

__host__ __device__ float length(float x, float y) { return hipCabsf(make_hipComplex(x, y)); }
__host__ __device__ bool is_long(float x, float y) { return length(x, y) > 1; }
