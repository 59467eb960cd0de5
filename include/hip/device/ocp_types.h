// The storage types of hip_ext_ocp.h. They need C++ and a compiler with __bf16: clang, or GCC 13 and later.
#pragma once

#if defined(__cplusplus) && (defined(__clang__) || __GNUC__ >= 13)
#define __COXA_HAS_OCP_TYPES 1

enum __amd_fp8_interpretation_t { __AMD_OCP_E4M3 = 0, __AMD_OCP_E5M2 = 1 };
enum __amd_fp6_interpretation_t { __AMD_OCP_E2M3 = 0, __AMD_OCP_E3M2 = 1 };
enum __amd_fp4_interpretation_t { __AMD_OCP_E2M1 = 0 };

// The exponent of a power of two. -128 stands for NaN.
typedef signed char __amd_scale_t;

typedef _Float16 __amd_fp16_storage_t;
typedef __bf16 __amd_bf16_storage_t;

// A pack's first element is in its lowest bits, and there are no gaps.
typedef unsigned char __amd_fp8_storage_t;
typedef unsigned short __amd_fp8x2_storage_t;
typedef unsigned char __amd_fp4x2_storage_t;
typedef unsigned int __amd_fp4x8_storage_t;

// `room` is the count rounded up to a power of two, which both compilers' vectors have space for.
#ifdef __clang__
#define __COXA_VECTOR(name, T, count, room) typedef T __amd_##name##_storage_t __attribute__((ext_vector_type(count)));
#else
#define __COXA_VECTOR(name, T, count, room) \
  typedef T __amd_##name##_storage_t __attribute__((vector_size(room * sizeof(T))));
#endif
#define __COXA_VECTORS(name, T)       \
  __COXA_VECTOR(name##x2, T, 2, 2)    \
  __COXA_VECTOR(name##x8, T, 8, 8)    \
  __COXA_VECTOR(name##x16, T, 16, 16) \
  __COXA_VECTOR(name##x32, T, 32, 32)

__COXA_VECTORS(float, float)
__COXA_VECTORS(fp16, _Float16)
__COXA_VECTORS(bf16, __bf16)
__COXA_VECTOR(fp8x8, unsigned char, 8, 8)
__COXA_VECTOR(fp6x16, unsigned, 3, 4)
__COXA_VECTOR(fp6x32, unsigned, 6, 8)
__COXA_VECTOR(shortx2, short, 2, 2)
__COXA_VECTOR(uintx2, unsigned, 2, 2)

#undef __COXA_VECTORS
#undef __COXA_VECTOR

#endif
