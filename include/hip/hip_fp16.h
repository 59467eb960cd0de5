// IEEE half precision: __half, __half2 and their functions, on the host and the device.
#pragma once
#define HIP_INCLUDE_HIP_HIP_FP16_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H

#include <hip/device/qualifiers.h>

#if defined(__clang__) && defined(__FLT16_MAX__)
#define __COXA_HAS_FLOAT16 1
typedef _Float16 _Float16_2 __attribute__((ext_vector_type(2)));
#endif

typedef struct __half_raw {
  __extension__ union {
#ifdef __COXA_HAS_FLOAT16
    _Float16 data;
#endif
    unsigned short x;
  };
} __half_raw;

typedef struct __align__(4) __half2_raw {
  __extension__ union {
    __extension__ struct {
      __half_raw x, y;
    };
#ifdef __COXA_HAS_FLOAT16
    _Float16_2 data;
#endif
  };
} __half2_raw;

#ifdef __cplusplus

#include <hip/device/narrow_format.h>
#include <hip/device_functions.h>
#include <hip/hip_vector_types.h>

// A program that has its own half type turns the implicit conversions off.
#ifdef __HIP_NO_HALF_CONVERSIONS__
#define __COXA_HALF_CONVERSION explicit
#else
#define __COXA_HALF_CONVERSION
#endif

namespace __coxa {

// The device computes in half precision. The host computes in float, which is wide enough that rounding twice gives
// the same sums, products and quotients.
#ifdef __HIP_DEVICE_COMPILE__
__COXA_ANYWHERE _Float16 half_value(__half_raw raw) { return raw.data; }
__COXA_ANYWHERE __half_raw to_half(float x) { return bit_cast<__half_raw>(static_cast<_Float16>(x)); }
__COXA_ANYWHERE _Float16 multiply_add(_Float16 a, _Float16 b, _Float16 c) { return __builtin_fmaf16(a, b, c); }
#else
__COXA_ANYWHERE float half_value(__half_raw raw) {
  const unsigned magnitude = raw.x & 0x7fffu;
  const unsigned special = (magnitude > 0x7c00 ? 0x7fc00000 : 0x7f800000) | magnitude << 13;
  const float size = magnitude < 0x7c00 ? NarrowFormat{10, 15}.value(magnitude) : bit_cast<float>(special);
  return raw.x >> 15 ? -size : size;
}
#endif
__COXA_ANYWHERE __half_raw to_half(double x) {
  return bit_cast<__half_raw>(round_to_16_bits<10>(x, Rounding::nearest_even));
}

// An integer that float would round is beyond half's range anyway.
template <class T>
using HalfSource = typename __hip_internal::conditional<__hip_internal::is_floating_point<T>::value && sizeof(T) >= 8,
                                                        double, float>::type;

}  // namespace __coxa

struct __half : __coxa::narrow::Operand<__half> {
  __half() = default;
  __COXA_ANYWHERE constexpr __half(const __half_raw& raw) : __raw(raw) {}
  template <class T, __coxa::require_number<T> = 0>
  __COXA_ANYWHERE __COXA_HALF_CONVERSION __half(T x) : __raw(__coxa::to_half(static_cast<__coxa::HalfSource<T>>(x))) {}
#ifdef __COXA_HAS_FLOAT16
  template <class T, __coxa::require<__hip_internal::is_same<T, _Float16>::value> = 0>
  __COXA_ANYWHERE constexpr __half(T x) : __raw{
                                              { x }} {}
  template <class T, __coxa::require<__hip_internal::is_same<T, _Float16>::value> = 0>
  __COXA_ANYWHERE operator T() const {
    return __raw.data;
  }
#endif

  __COXA_ANYWHERE operator __half_raw() const { return __raw; }
  __COXA_ANYWHERE operator __half_raw() const volatile {
    return __coxa::bit_cast<__half_raw>(static_cast<unsigned short>(__raw.x));
  }
  template <class T, __coxa::require_number<T> = 0>
  __COXA_ANYWHERE __COXA_HALF_CONVERSION operator T() const {
    return static_cast<T>(__coxa::half_value(__raw));
  }

  // Templates, so that they are no rivals to the implicit assignment.
  template <class T, __coxa::require<__hip_internal::is_convertible<T&, const volatile __half_raw&>::value> = 0>
  __COXA_ANYWHERE __half& operator=(T&& raw) {
    __raw.x = raw.x;
    return *this;
  }
  template <class T>
  __COXA_ANYWHERE auto operator=(const T& value) volatile -> decltype(void(__coxa::raw_bits<__half_raw>(value))) {
    __raw.x = __coxa::raw_bits<__half_raw>(value);
  }

 private:
  __half_raw __raw;
};

struct __align__(4) __half2 : __coxa::narrow::Operand<__half2> {
#ifdef __COXA_HAS_FLOAT16
  __extension__ union {
    __extension__ struct {
      __half x, y;
    };
    _Float16_2 data;
  };
#else
  __half x, y;
#endif

  __half2() = default;
  __COXA_ANYWHERE constexpr __half2(const __half& low, const __half& high) : x(low), y(high) {}
  __COXA_ANYWHERE constexpr __half2(const __half2_raw& raw) : x(raw.x), y(raw.y) {}
  __COXA_ANYWHERE operator __half2_raw() const { return __coxa::bit_cast<__half2_raw>(*this); }
#ifdef __COXA_HAS_FLOAT16
  __COXA_ANYWHERE __half2(_Float16_2 native) : data(native) {}
  __COXA_ANYWHERE operator _Float16_2() const { return data; }
#endif
};

#undef __COXA_HALF_CONVERSION

using half = __half;
using half2 = __half2;

namespace __coxa {
__COXA_ANYWHERE decltype(half_value(__half_raw())) operand(__half a) { return half_value(bit_cast<__half_raw>(a)); }
}  // namespace __coxa

#define __COXA_ONE __half
#define __COXA_TWO __half2
#define __COXA_NAMED(before, after) before##half##after
#define __COXA_FRACTION_BITS 10
#define __COXA_HALF_YIELDS __COXA_YIELDS
#define __COXA_BFLOAT_YIELDS
#ifdef __HIP_NO_HALF_OPERATORS__
#define __COXA_NO_OPERATORS
#endif
#include <hip/device/narrow_functions.h>

__COXA_ANYWHERE __half2 __half2half2(__half a) { return {a, a}; }
__COXA_ANYWHERE __half __clamp_01(__half a) { return __coxa::saturate(a); }

#ifdef __COXA_KERNEL_LANGUAGE
extern "C" __device__ __attribute__((const)) float __ockl_fdot2(_Float16_2, _Float16_2, float, bool);
__COXA_DEVICE float amd_mixed_dot(__half2 a, __half2 b, float sum, bool saturate) {
  return __ockl_fdot2(a, b, sum, saturate);
}
#endif

#define HIPRT_ZERO_FP16 __ushort_as_half(0x0000)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)

#endif  // __cplusplus
