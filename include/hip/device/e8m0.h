// E8M0, OCP's scale: code n is 2^(n - 127), and 255 is NaN. It has no sign, no zero and no infinity.
#pragma once

#ifdef __cplusplus

#include <hip/device/conversion_modes.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

namespace __coxa {

constexpr int kE8M0Nan = 0xff;

// `exponent` is biased, and may be out of range. Only hipRoundPosInf rounds up, and the sign is ignored.
__COXA_ANYWHERE unsigned char to_e8m0(int exponent, bool inexact, __hip_saturation_t saturation, hipRoundMode mode) {
  const int code = (exponent < 0 ? 0 : exponent) + (inexact && mode == hipRoundPosInf);
  const int limit = kE8M0Nan - (saturation == __HIP_SATFINITE);
  return static_cast<unsigned char>(code < limit ? code : limit);
}

// The smallest scale is a subnormal float.
__COXA_ANYWHERE float from_e8m0(unsigned char code) {
  return bit_cast<float>(code == 0 ? 1u << 22 : code == kE8M0Nan ? 0x7fff0000u : unsigned{code} << 23);
}

}  // namespace __coxa

__COXA_ANYWHERE unsigned char __hip_cvt_float_to_e8m0(float x, __hip_saturation_t saturation, hipRoundMode mode) {
  const unsigned size = __coxa::bit_cast<unsigned>(x) & 0x7fffffff;
  if (size > 0x7f800000) return __coxa::kE8M0Nan;
  return __coxa::to_e8m0(static_cast<int>(size >> 23), (size & 0x7fffff) != 0 && size > 1u << 22, saturation, mode);
}

// As in HIP, a normal double below the range is taken up to code 1 unless it is a power of two.
__COXA_ANYWHERE unsigned char __hip_cvt_double_to_e8m0(double x, __hip_saturation_t saturation, hipRoundMode mode) {
  if (__coxa::is_nan(x)) return __coxa::kE8M0Nan;
  const auto bits = __coxa::bit_cast<unsigned long long>(x);
  const int field = static_cast<int>(bits >> 52 & 0x7ff);
  return __coxa::to_e8m0(field - 1023 + 127, field != 0 && bits << 12 != 0, saturation, mode);
}

__COXA_ANYWHERE unsigned char __hip_cvt_bfloat16raw_to_e8m0(__hip_bfloat16_raw x, __hip_saturation_t saturation,
                                                            hipRoundMode mode) {
  return __hip_cvt_float_to_e8m0(__coxa::bfloat16_to_float(x.x), saturation, mode);
}

__COXA_ANYWHERE __hip_bfloat16_raw __hip_cvt_e8m0_to_bf16raw(unsigned char code) {
  return {static_cast<unsigned short>(__coxa::bit_cast<unsigned>(__coxa::from_e8m0(code)) >> 16)};
}

// Constructors round up and saturate, so that a scale made from a block's largest value covers it.
struct __hip_fp8_e8m0 {
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
  static constexpr hipRoundMode __default_interpret = hipRoundPosInf;

  unsigned char __x;

  __hip_fp8_e8m0() = default;
  __COXA_ANYWHERE explicit __hip_fp8_e8m0(float x) : __x(__hip_cvt_float_to_e8m0(x, __HIP_SATFINITE, hipRoundPosInf)) {}
  __COXA_ANYWHERE explicit __hip_fp8_e8m0(double x)
      : __x(__hip_cvt_double_to_e8m0(x, __HIP_SATFINITE, hipRoundPosInf)) {}
  template <class T, __coxa::require<__hip_internal::is_integral<T>::value> = 0>
  __COXA_ANYWHERE explicit __hip_fp8_e8m0(T x) : __hip_fp8_e8m0(__coxa::integer_to_double(x)) {}
  __COXA_ANYWHERE explicit __hip_fp8_e8m0(__half x) : __hip_fp8_e8m0(__half2float(x)) {}
  __COXA_ANYWHERE explicit __hip_fp8_e8m0(__hip_bfloat16 x) : __hip_fp8_e8m0(__bfloat162float(x)) {}

  __COXA_ANYWHERE explicit operator float() const { return __coxa::from_e8m0(__x); }
  // Not by way of float, whose subnormals a kernel may flush.
  __COXA_ANYWHERE explicit operator double() const {
    return __x == __coxa::kE8M0Nan ? __builtin_nan("") : __coxa::bit_cast<double>((__x + 1023ull - 127) << 52);
  }
  __COXA_ANYWHERE explicit operator __half() const { return __float2half(__coxa::from_e8m0(__x)); }
  __COXA_ANYWHERE explicit operator __hip_bfloat16() const { return __hip_cvt_e8m0_to_bf16raw(__x); }
  __COXA_ANYWHERE explicit operator bool() const { return true; }
  template <class T, __coxa::require<__hip_internal::is_integral<T>::value> = 0>
  __COXA_ANYWHERE explicit operator T() const {
    return __coxa::round_to_integer<T>(__coxa::from_e8m0(__x), __coxa::Rounding::toward_zero);
  }
};

#endif  // __cplusplus
