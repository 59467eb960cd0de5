// 6-bit floating point: OCP's E3M2 and E2M3, alone and in packs of two and four, on the host and every target.
#pragma once
#define HIP_INCLUDE_HIP_HIP_FP6_H

#include <hip/device/tiny_format.h>

typedef enum __hip_fp6_interpretation_t { __HIP_E3M2 = 0, __HIP_E2M3 = 1 } __hip_fp6_interpretation_t;

typedef unsigned char __hip_fp6_storage_t;
typedef unsigned short __hip_fp6x2_storage_t;
typedef unsigned int __hip_fp6x4_storage_t;

#ifdef __cplusplus
__COXA_ANYWHERE __coxa::TinyFormat __tiny_format(__hip_fp6_interpretation_t kind) {
  return {6, kind == __HIP_E3M2 ? __coxa::NarrowFormat{2, 3} : __coxa::NarrowFormat{3, 1}};
}

__COXA_TINY_CONVERSIONS(fp6)
__COXA_TINY_CLASSES(fp6, e3m2, __HIP_E3M2)
__COXA_TINY_CLASSES(fp6, e2m3, __HIP_E2M3)
#endif
