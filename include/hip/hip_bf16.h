// bfloat16 with CUDA's interface: __hip_bfloat16, __hip_bfloat162 and their functions, on the host and the device.
#pragma once
#define HIP_INCLUDE_HIP_HIP_BF16_H
#define _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_

#include <hip/device/qualifiers.h>

typedef struct __align__(2) {
  unsigned short x;
} __hip_bfloat16_raw;

typedef struct __align__(4) {
  unsigned short x, y;
} __hip_bfloat162_raw;

#ifdef __cplusplus

#include <hip/device/narrow_format.h>
#include <hip/device_functions.h>
#include <hip/hip_vector_types.h>

struct __hip_bfloat16 : __coxa::narrow::Operand<__hip_bfloat16> {
  __hip_bfloat16() = default;
  __COXA_ANYWHERE constexpr __hip_bfloat16(const __hip_bfloat16_raw& raw) : __x(raw.x) {}
  __COXA_ANYWHERE __hip_bfloat16(float x) : __x(__coxa::float_to_bfloat16(x)) {}
  __COXA_ANYWHERE __hip_bfloat16(double x) : __x(__coxa::round_to_16_bits<7>(x, __coxa::Rounding::nearest_even)) {}
  template <class T, __coxa::require<__hip_internal::is_integral<T>::value> = 0>
  __COXA_ANYWHERE __hip_bfloat16(T x) : __hip_bfloat16(__coxa::integer_to_double(x)) {}
#ifdef __COXA_KERNEL_LANGUAGE
  template <class T, __coxa::require<__hip_internal::is_same<T, __bf16>::value> = 0>
  __COXA_ANYWHERE __hip_bfloat16(T x) : __x(__coxa::bit_cast<unsigned short>(x)) {}
  template <class T, __coxa::require<__hip_internal::is_same<T, __bf16>::value> = 0>
  __COXA_ANYWHERE operator T() const {
    return __coxa::bit_cast<T>(__x);
  }
#endif

  __COXA_ANYWHERE operator __hip_bfloat16_raw() const { return {__x}; }
  __COXA_ANYWHERE operator __hip_bfloat16_raw() const volatile { return {__x}; }
  template <class T, __coxa::require_number<T> = 0>
  __COXA_ANYWHERE operator T() const {
    return static_cast<T>(__coxa::bfloat16_to_float(__x));
  }

  // Templates, so that they are no rivals to the implicit assignment.
  template <class T, __coxa::require<__coxa::is_raw<T, __hip_bfloat16_raw>::value> = 0>
  __COXA_ANYWHERE __hip_bfloat16& operator=(const T& raw) {
    __x = raw.x;
    return *this;
  }
  template <class T>
  __COXA_ANYWHERE auto operator=(const T& value) volatile
      -> decltype(void(__coxa::raw_bits<__hip_bfloat16_raw>(value))) {
    __x = __coxa::raw_bits<__hip_bfloat16_raw>(value);
  }

 private:
  unsigned short __x;
};

struct __align__(4) __hip_bfloat162 : __coxa::narrow::Operand<__hip_bfloat162> {
  __hip_bfloat16 x, y;

  __hip_bfloat162() = default;
  __COXA_ANYWHERE constexpr __hip_bfloat162(const __hip_bfloat16& low, const __hip_bfloat16& high) : x(low), y(high) {}
  __COXA_ANYWHERE constexpr __hip_bfloat162(const __hip_bfloat162_raw& raw)
      : x(__hip_bfloat16_raw{raw.x}), y(__hip_bfloat16_raw{raw.y}) {}
  __COXA_ANYWHERE operator __hip_bfloat162_raw() const { return __coxa::bit_cast<__hip_bfloat162_raw>(*this); }
  __COXA_ANYWHERE operator float2() const { return {x, y}; }
};

namespace __coxa {
__COXA_ANYWHERE float operand(__hip_bfloat16 a) { return a; }
}  // namespace __coxa

#define __COXA_ONE __hip_bfloat16
#define __COXA_TWO __hip_bfloat162
#define __COXA_NAMED(before, after) before##bfloat16##after
#define __COXA_FRACTION_BITS 7
#define __COXA_HALF_YIELDS
#define __COXA_BFLOAT_YIELDS __COXA_YIELDS
#include <hip/device/narrow_functions.h>

__COXA_ANYWHERE __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 a) { return {a, a}; }

#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif  // __cplusplus
