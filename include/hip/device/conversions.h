// Conversions with a named rounding (to nearest even, down, up, towards zero), and views of a number's bits.
#pragma once

#include <hip/device/base.h>

#define __COXA_TO_INTEGER(name, To, From)                                                        \
  __COXA_DEVICE To name##_rn(From x) { return static_cast<To>(__builtin_elementwise_rint(x)); }  \
  __COXA_DEVICE To name##_rd(From x) { return static_cast<To>(__builtin_elementwise_floor(x)); } \
  __COXA_DEVICE To name##_ru(From x) { return static_cast<To>(__builtin_elementwise_ceil(x)); }  \
  __COXA_DEVICE To name##_rz(From x) { return static_cast<To>(x); }
__COXA_TO_INTEGER(__float2int, int, float)
__COXA_TO_INTEGER(__float2uint, unsigned, float)
__COXA_TO_INTEGER(__float2ll, long long, float)
__COXA_TO_INTEGER(__float2ull, ullong, float)
__COXA_TO_INTEGER(__double2int, int, double)
__COXA_TO_INTEGER(__double2uint, unsigned, double)
__COXA_TO_INTEGER(__double2ll, long long, double)
__COXA_TO_INTEGER(__double2ull, ullong, double)
#undef __COXA_TO_INTEGER

#define __COXA_DIRECTED(name, To, From, function)                 \
  extern "C" __device__ __attribute__((const)) To function(From); \
  __COXA_DEVICE To name(From x) { return function(x); }
#define __COXA_TO_FLOATING(name, To, From, types)                   \
  __COXA_DEVICE To name##_rn(From x) { return static_cast<To>(x); } \
  __COXA_DIRECTED(name##_rd, To, From, __ocml_cvtrtn_##types)       \
  __COXA_DIRECTED(name##_ru, To, From, __ocml_cvtrtp_##types)       \
  __COXA_DIRECTED(name##_rz, To, From, __ocml_cvtrtz_##types)
__COXA_TO_FLOATING(__double2float, float, double, f32_f64)
__COXA_TO_FLOATING(__int2float, float, int, f32_s32)
__COXA_TO_FLOATING(__uint2float, float, unsigned, f32_u32)
__COXA_TO_FLOATING(__ll2float, float, long long, f32_s64)
__COXA_TO_FLOATING(__ull2float, float, ullong, f32_u64)
__COXA_TO_FLOATING(__ll2double, double, long long, f64_s64)
__COXA_TO_FLOATING(__ull2double, double, ullong, f64_u64)
#undef __COXA_TO_FLOATING
#undef __COXA_DIRECTED

__COXA_DEVICE double __int2double_rn(int x) { return x; }
__COXA_DEVICE double __uint2double_rn(unsigned x) { return x; }

__COXA_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__COXA_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__COXA_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__COXA_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__COXA_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__COXA_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
__COXA_DEVICE int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
__COXA_DEVICE int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
__COXA_DEVICE double __hiloint2double(int high, int low) { return __builtin_bit_cast(double, int2(low, high)); }
