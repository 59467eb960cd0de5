// 8-bit floating point: OCP's E4M3 and E5M2 and their FNUZ variants, alone and in packs of two and four, and the
// scale E8M0. All of them convert on the host and on every target.
#pragma once
#define HIP_INCLUDE_HIP_HIP_FP8_H
#define _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP8_H_

#include <hip/device/conversion_modes.h>
#include <hip/device/e8m0.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

// Which formats the target's own instructions use.
#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__)
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 0
#elif defined(__gfx950__) || defined(__GFX12__)
#define HIP_FP8_TYPE_FNUZ 0
#define HIP_FP8_TYPE_OCP 1
#else
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 1
#endif

#define HIP_FP8_CVT_FAST_PATH (HIP_FP8_TYPE_FNUZ != HIP_FP8_TYPE_OCP)

typedef enum __hip_fp8_interpretation_t {
  __HIP_E4M3 = 0,
  __HIP_E5M2 = 1,
  __HIP_E4M3_FNUZ = 2,
  __HIP_E5M2_FNUZ = 3
} __hip_fp8_interpretation_t;

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned int __hip_fp8x4_storage_t;

#ifdef __cplusplus

namespace __coxa {

// The FNUZ formats have no infinity and no -0, whose code is their only NaN. E4M3 has no infinity either.
struct Fp8Format {
  __hip_fp8_interpretation_t kind;

  __COXA_ANYWHERE bool fnuz() const { return kind == __HIP_E4M3_FNUZ || kind == __HIP_E5M2_FNUZ; }
  __COXA_ANYWHERE unsigned largest() const { return fnuz() ? 0x7f : kind == __HIP_E4M3 ? 0x7e : 0x7b; }
  __COXA_ANYWHERE bool e4m3() const { return kind == __HIP_E4M3 || kind == __HIP_E4M3_FNUZ; }
  __COXA_ANYWHERE NarrowFormat layout() const {
    return e4m3() ? NarrowFormat{3, 7 + fnuz()} : NarrowFormat{2, 15 + fnuz()};
  }

  // As in the instructions, an infinity never saturates: it becomes NaN in a format that has none.
  __COXA_ANYWHERE unsigned encode_special(unsigned sign, bool infinite) const {
    return fnuz() ? 0x80 : sign << 7 | (infinite ? largest() + 1 : 0x7f);
  }

  __COXA_ANYWHERE unsigned encode(double x, __hip_saturation_t saturation) const {
    if (!is_finite(x)) return encode_special(sign_of(x), !is_nan(x));
    // In every format, the magnitude after the largest is what an overflow becomes.
    const unsigned limit = largest() + (saturation == __HIP_NOSAT);
    const unsigned rounded = layout().round(x, Rounding::nearest_even);
    const unsigned magnitude = rounded < limit ? rounded : limit;
    return fnuz() && magnitude == 0 ? 0 : sign_of(x) << 7 | magnitude;
  }

  // The first is in the low byte. Doubles never use the instruction, since they would be rounded twice.
  __COXA_ANYWHERE unsigned encode_floats(float low, float high, __hip_saturation_t saturation) const {
#if HIP_FP8_CVT_FAST_PATH
    if (fnuz() == HIP_FP8_TYPE_FNUZ) {
      const float most = layout().value(largest());
      const float a = __builtin_amdgcn_fmed3f(low, -most, most), b = __builtin_amdgcn_fmed3f(high, -most, most);
      const auto codes = static_cast<unsigned>(e4m3() ? __builtin_amdgcn_cvt_pk_fp8_f32(a, b, 0, false)
                                                      : __builtin_amdgcn_cvt_pk_bf8_f32(a, b, 0, false));
      return unless_special(low, codes & 0xff, saturation) | unless_special(high, codes >> 8 & 0xff, saturation) << 8;
    }
#endif
    return encode(low, saturation) | encode(high, saturation) << 8;
  }

  // `code` is that of x clamped to the format's range. What the instruction makes of NaN and of an overflow depends on
  // the target and the wave's mode, so they are settled here.
  __COXA_ANYWHERE unsigned unless_special(float x, unsigned code, __hip_saturation_t saturation) const {
    const unsigned size = bit_cast<unsigned>(x) & 0x7fffffff;
    const unsigned halfway = bit_cast<unsigned>(layout().value(largest())) + (1u << (22 - layout().fraction_bits));
    const bool overflows = saturation == __HIP_NOSAT && size + largest() % 2 > halfway;  // a tie goes to the even code
    if (size >= 0x7f800000) return encode_special(bit_cast<unsigned>(x) >> 31, size == 0x7f800000);
    return overflows ? (code & 0x80) | (largest() + 1) : code;
  }

  __COXA_ANYWHERE float decode(unsigned code) const {
    const unsigned magnitude = code & 0x7f;
    const bool negative = (code & 0x80) != 0, infinite = kind == __HIP_E5M2 && magnitude == 0x7c;
    if (fnuz() ? negative && magnitude == 0 : magnitude > largest() && !infinite)
      return bit_cast<float>(negative ? 0xffc00000 : 0x7fc00000);
#if HIP_FP8_CVT_FAST_PATH
    if (fnuz() == HIP_FP8_TYPE_FNUZ) {
      const int byte = static_cast<int>(code);
      return e4m3() ? __builtin_amdgcn_cvt_f32_fp8(byte, 0) : __builtin_amdgcn_cvt_f32_bf8(byte, 0);
    }
#endif
    const float size = infinite ? __builtin_inff() : layout().value(magnitude);
    return negative ? -size : size;
  }
};

}  // namespace __coxa

__COXA_ANYWHERE __hip_fp8_storage_t __hip_cvt_double_to_fp8(double x, __hip_saturation_t saturation,
                                                            __hip_fp8_interpretation_t kind) {
  return static_cast<__hip_fp8_storage_t>(__coxa::Fp8Format{kind}.encode(x, saturation));
}
__COXA_ANYWHERE __hip_fp8x2_storage_t __hip_cvt_double2_to_fp8x2(double2 x, __hip_saturation_t saturation,
                                                                 __hip_fp8_interpretation_t kind) {
  const __coxa::Fp8Format format{kind};
  return static_cast<__hip_fp8x2_storage_t>(format.encode(x.x, saturation) | format.encode(x.y, saturation) << 8);
}

// Every narrower source is exactly a float.
#define __COXA_TO_FP8(one, One, AsOne, two, Two, AsTwo)                                                             \
  __COXA_ANYWHERE __hip_fp8_storage_t __hip_cvt_##one##_to_fp8(One x, __hip_saturation_t saturation,                \
                                                               __hip_fp8_interpretation_t kind) {                   \
    return static_cast<__hip_fp8_storage_t>(                                                                        \
        __coxa::Fp8Format{kind}.encode_floats(static_cast<float>(AsOne(x)), 0, saturation));                        \
  }                                                                                                                 \
  __COXA_ANYWHERE __hip_fp8x2_storage_t __hip_cvt_##two##_to_fp8x2(Two x, __hip_saturation_t saturation,            \
                                                                   __hip_fp8_interpretation_t kind) {               \
    const AsTwo pair = x;                                                                                           \
    return static_cast<__hip_fp8x2_storage_t>(                                                                      \
        __coxa::Fp8Format{kind}.encode_floats(static_cast<float>(pair.x), static_cast<float>(pair.y), saturation)); \
  }
__COXA_TO_FP8(float, float, float, float2, float2, float2)
__COXA_TO_FP8(halfraw, __half_raw, __half, halfraw2, __half2_raw, __half2)
__COXA_TO_FP8(bfloat16raw, __hip_bfloat16_raw, __hip_bfloat16, bfloat16raw2, __hip_bfloat162_raw, __hip_bfloat162)
#undef __COXA_TO_FP8

__COXA_ANYWHERE __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t code, __hip_fp8_interpretation_t kind) {
  return __float2half(__coxa::Fp8Format{kind}.decode(code));
}
__COXA_ANYWHERE __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t codes, __hip_fp8_interpretation_t kind) {
  const __coxa::Fp8Format format{kind};
  return __floats2half2_rn(format.decode(codes), format.decode(codes >> 8));
}

namespace __coxa {

// Constructors saturate to the largest finite number. The first element of a pack is in its lowest byte.
template <__hip_fp8_interpretation_t kind, class Storage>
struct Fp8Storage {
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
  static constexpr __hip_fp8_interpretation_t __default_interpret = kind;
  static constexpr unsigned __we = kind == __HIP_E4M3 || kind == __HIP_E4M3_FNUZ ? 4 : 5;
  static constexpr unsigned __wm = 7 - __we;

  Storage __x;

 protected:
  __COXA_ANYWHERE float element(int index) const { return Fp8Format{kind}.decode(__x >> 8 * index); }
  __COXA_ANYWHERE static unsigned pack(double low, double high) {
    return __hip_cvt_double2_to_fp8x2({low, high}, __HIP_SATFINITE, kind);
  }
  __COXA_ANYWHERE static unsigned pack(float low, float high) {
    return Fp8Format{kind}.encode_floats(low, high, __HIP_SATFINITE);
  }
};

template <__hip_fp8_interpretation_t kind>
struct Fp8 : Fp8Storage<kind, __hip_fp8_storage_t> {
  Fp8() = default;
  template <class T, require_number<T> = 0>
  __COXA_ANYWHERE Fp8(T x) {
    // An integer that a float cannot hold saturates anyway.
    this->__x = __hip_internal::is_floating_point<T>::value && sizeof(T) > sizeof(float)
                    ? __hip_cvt_double_to_fp8(static_cast<double>(x), __HIP_SATFINITE, kind)
                    : __hip_cvt_float_to_fp8(static_cast<float>(x), __HIP_SATFINITE, kind);
  }
  __COXA_ANYWHERE Fp8(__half x) : Fp8(static_cast<float>(x)) {}
  __COXA_ANYWHERE Fp8(__hip_bfloat16 x) : Fp8(static_cast<float>(x)) {}

  __COXA_ANYWHERE operator float() const { return this->element(0); }
  __COXA_ANYWHERE operator double() const { return this->element(0); }
  __COXA_ANYWHERE operator __half() const { return __float2half(this->element(0)); }
  __COXA_ANYWHERE operator __hip_bfloat16() const { return this->element(0); }
  __COXA_ANYWHERE operator bool() const { return this->element(0) != 0; }
  template <class T, require<__hip_internal::is_integral<T>::value> = 0>
  __COXA_ANYWHERE operator T() const {
    return round_to_integer<T>(this->element(0), Rounding::toward_zero);
  }
};

template <__hip_fp8_interpretation_t kind>
struct Fp8x2 : Fp8Storage<kind, __hip_fp8x2_storage_t> {
  Fp8x2() = default;
  __COXA_ANYWHERE Fp8x2(double2 v) { this->__x = static_cast<__hip_fp8x2_storage_t>(this->pack(v.x, v.y)); }
  __COXA_ANYWHERE Fp8x2(float2 v) { this->__x = static_cast<__hip_fp8x2_storage_t>(this->pack(v.x, v.y)); }
  __COXA_ANYWHERE Fp8x2(__half2 v) : Fp8x2(__half22float2(v)) {}
  __COXA_ANYWHERE Fp8x2(__hip_bfloat162 v) : Fp8x2(__bfloat1622float2(v)) {}

  __COXA_ANYWHERE operator float2() const { return {this->element(0), this->element(1)}; }
  __COXA_ANYWHERE operator __half2() const { return __floats2half2_rn(this->element(0), this->element(1)); }
};

template <__hip_fp8_interpretation_t kind>
struct Fp8x4 : Fp8Storage<kind, __hip_fp8x4_storage_t> {
  Fp8x4() = default;
  __COXA_ANYWHERE Fp8x4(double4 v) { this->__x = this->pack(v.x, v.y) | this->pack(v.z, v.w) << 16; }
  __COXA_ANYWHERE Fp8x4(float4 v) { this->__x = this->pack(v.x, v.y) | this->pack(v.z, v.w) << 16; }
  __COXA_ANYWHERE Fp8x4(__half2 low, __half2 high) : Fp8x4(float4(low.x, low.y, high.x, high.y)) {}
  __COXA_ANYWHERE Fp8x4(__hip_bfloat162 low, __hip_bfloat162 high) : Fp8x4(float4(low.x, low.y, high.x, high.y)) {}

  __COXA_ANYWHERE operator float4() const {
    return {this->element(0), this->element(1), this->element(2), this->element(3)};
  }
};

}  // namespace __coxa

// Classes rather than aliases, because their names appear in the symbols of kernels.
#define __COXA_FP8_CLASS(name, Base, kind) \
  struct name : __coxa::Base<kind> {       \
    using Base::Base;                      \
  };
#define __COXA_FP8_CLASSES(suffix, kind)              \
  __COXA_FP8_CLASS(__hip_fp8_##suffix, Fp8, kind)     \
  __COXA_FP8_CLASS(__hip_fp8x2_##suffix, Fp8x2, kind) \
  __COXA_FP8_CLASS(__hip_fp8x4_##suffix, Fp8x4, kind)
__COXA_FP8_CLASSES(e4m3, __HIP_E4M3)
__COXA_FP8_CLASSES(e5m2, __HIP_E5M2)
__COXA_FP8_CLASSES(e4m3_fnuz, __HIP_E4M3_FNUZ)
__COXA_FP8_CLASSES(e5m2_fnuz, __HIP_E5M2_FNUZ)
#undef __COXA_FP8_CLASSES
#undef __COXA_FP8_CLASS

#endif  // __cplusplus
