// 4-bit floating point: OCP's E2M1, alone and in packs of two and four, on the host and every target.
#pragma once
#define HIP_INCLUDE_HIP_HIP_FP4_H

#include <hip/device/tiny_format.h>

typedef enum __hip_fp4_interpretation_t { __HIP_E2M1 = 0 } __hip_fp4_interpretation_t;

typedef unsigned char __hip_fp4_storage_t;
typedef unsigned char __hip_fp4x2_storage_t;
typedef unsigned short __hip_fp4x4_storage_t;

#ifdef __cplusplus
__COXA_ANYWHERE __coxa::TinyFormat __tiny_format(__hip_fp4_interpretation_t) { return {4, {1, 1}}; }

__COXA_TINY_CONVERSIONS(fp4)
__COXA_TINY_CLASSES(fp4, e2m1, __HIP_E2M1)
#endif
