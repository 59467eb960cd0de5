// The short vector types, char1 to double4, and their make_ functions. C and C++ give them the same layout.
#pragma once
#define HIP_INCLUDE_HIP_HIP_VECTOR_TYPES_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H

#include <hip/device/qualifiers.h>

// AMD's header leaves this defined, and programs use it.
#ifndef __HOST_DEVICE__
#define __HOST_DEVICE__ __host__ __device__
#endif

#ifdef __cplusplus

#include <hip/device/vector_template.h>

#define __COXA_VECTOR_FAMILY(name, T)                                                   \
  using name##1 = HIP_vector_type<T, 1>;                                                \
  using name##2 = HIP_vector_type<T, 2>;                                                \
  using name##3 = HIP_vector_type<T, 3>;                                                \
  using name##4 = HIP_vector_type<T, 4>;                                                \
  __COXA_ANYWHERE constexpr name##1 make_##name##1(T x) { return name##1(x); }          \
  __COXA_ANYWHERE constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  __COXA_ANYWHERE constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  __COXA_ANYWHERE constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

#else

#define __COXA_C_VECTOR(name, T, alignment, parameters, ...) \
  typedef struct __align__((alignment) * sizeof(T)) {        \
    T __VA_ARGS__;                                           \
  } name;                                                    \
  static __inline__ name make_##name parameters {            \
    name vector = {__VA_ARGS__};                             \
    return vector;                                           \
  }
#define __COXA_VECTOR_FAMILY(name, T)                      \
  __COXA_C_VECTOR(name##1, T, 1, (T x), x)                 \
  __COXA_C_VECTOR(name##2, T, 2, (T x, T y), x, y)         \
  __COXA_C_VECTOR(name##3, T, 1, (T x, T y, T z), x, y, z) \
  __COXA_C_VECTOR(name##4, T, 4, (T x, T y, T z, T w), x, y, z, w)

#endif

__COXA_VECTOR_FAMILY(char, char)
__COXA_VECTOR_FAMILY(uchar, unsigned char)
__COXA_VECTOR_FAMILY(short, short)
__COXA_VECTOR_FAMILY(ushort, unsigned short)
__COXA_VECTOR_FAMILY(int, int)
__COXA_VECTOR_FAMILY(uint, unsigned int)
__COXA_VECTOR_FAMILY(long, long)
__COXA_VECTOR_FAMILY(ulong, unsigned long)
__COXA_VECTOR_FAMILY(longlong, long long)
__COXA_VECTOR_FAMILY(ulonglong, unsigned long long)
__COXA_VECTOR_FAMILY(float, float)
__COXA_VECTOR_FAMILY(double, double)

#undef __COXA_VECTOR_FAMILY
#undef __COXA_C_VECTOR
