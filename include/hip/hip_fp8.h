// 8-bit floating point: OCP's E4M3 and E5M2 and their FNUZ variants, alone and in packs of two and four. All four
// formats convert on the host and on every target.
#pragma once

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

typedef enum __hip_fp8_interpretation_t {
  __HIP_E4M3 = 0,
  __HIP_E5M2 = 1,
  __HIP_E4M3_FNUZ = 2,
  __HIP_E5M2_FNUZ = 3
} __hip_fp8_interpretation_t;

typedef enum __hip_saturation_t { __HIP_NOSAT = 0, __HIP_SATFINITE = 1 } __hip_saturation_t;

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
  __COXA_ANYWHERE NarrowFormat layout() const {
    return kind == __HIP_E4M3 || kind == __HIP_E4M3_FNUZ ? NarrowFormat{3, 7 + fnuz()} : NarrowFormat{2, 15 + fnuz()};
  }

  __COXA_ANYWHERE unsigned encode(double x, __hip_saturation_t saturation) const {
    if (is_nan(x)) return fnuz() ? 0x80 : 0x7f;
    // In every format, the magnitude after the largest is what an overflow becomes.
    const unsigned limit = largest() + (saturation == __HIP_NOSAT);
    const unsigned rounded = layout().round(x, Rounding::nearest_even);
    const unsigned magnitude = rounded < limit ? rounded : limit;
    return fnuz() && magnitude == 0 ? 0 : sign_of(x) << 7 | magnitude;
  }

  __COXA_ANYWHERE float decode(unsigned code) const {
    const unsigned magnitude = code & 0x7f;
    const bool negative = (code & 0x80) != 0, infinite = kind == __HIP_E5M2 && magnitude == 0x7c;
    if (fnuz() ? negative && magnitude == 0 : magnitude > largest() && !infinite) return __builtin_nanf("");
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

// Every narrower source is exactly a double.
#define __COXA_TO_FP8(one, One, AsOne, two, Two, AsTwo)                                                            \
  __COXA_ANYWHERE __hip_fp8_storage_t __hip_cvt_##one##_to_fp8(One x, __hip_saturation_t saturation,               \
                                                               __hip_fp8_interpretation_t kind) {                  \
    return __hip_cvt_double_to_fp8(static_cast<float>(AsOne(x)), saturation, kind);                                \
  }                                                                                                                \
  __COXA_ANYWHERE __hip_fp8x2_storage_t __hip_cvt_##two##_to_fp8x2(Two x, __hip_saturation_t saturation,           \
                                                                   __hip_fp8_interpretation_t kind) {              \
    const AsTwo pair = x;                                                                                          \
    return __hip_cvt_double2_to_fp8x2({static_cast<float>(pair.x), static_cast<float>(pair.y)}, saturation, kind); \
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
};

template <__hip_fp8_interpretation_t kind>
struct Fp8 : Fp8Storage<kind, __hip_fp8_storage_t> {
  Fp8() = default;
  template <class T, require_number<T> = 0>
  __COXA_ANYWHERE Fp8(T x) {
    this->__x = __hip_cvt_double_to_fp8(static_cast<double>(x), __HIP_SATFINITE, kind);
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
  __COXA_ANYWHERE Fp8x2(float2 v) : Fp8x2(double2(v.x, v.y)) {}
  __COXA_ANYWHERE Fp8x2(__half2 v) : Fp8x2(__half22float2(v)) {}
  __COXA_ANYWHERE Fp8x2(__hip_bfloat162 v) : Fp8x2(__bfloat1622float2(v)) {}

  __COXA_ANYWHERE operator float2() const { return {this->element(0), this->element(1)}; }
  __COXA_ANYWHERE operator __half2() const { return __floats2half2_rn(this->element(0), this->element(1)); }
};

template <__hip_fp8_interpretation_t kind>
struct Fp8x4 : Fp8Storage<kind, __hip_fp8x4_storage_t> {
  Fp8x4() = default;
  __COXA_ANYWHERE Fp8x4(double4 v) { this->__x = this->pack(v.x, v.y) | this->pack(v.z, v.w) << 16; }
  __COXA_ANYWHERE Fp8x4(float4 v) : Fp8x4(double4(v.x, v.y, v.z, v.w)) {}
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
