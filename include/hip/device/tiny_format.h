// What the 4-bit and 6-bit floating-point types have in common. They have neither infinity nor NaN, so conversions to
// them saturate, and turn NaN into the largest number.
#pragma once

#include <hip/hip_fp8.h>

#ifdef __cplusplus

namespace __coxa {

struct TinyFormat {
  int bits;
  NarrowFormat layout;

  __COXA_ANYWHERE unsigned sign_bit() const { return 1u << (bits - 1); }
  // A pack's first element is lowest, and each takes a nibble or a byte.
  __COXA_ANYWHERE int stride() const { return bits == 4 ? 4 : 8; }

  __COXA_ANYWHERE unsigned encode(double x, hipRoundMode mode = hipRoundNearest) const {
    if (is_nan(x)) return sign_bit() - 1;
    const unsigned magnitude = layout.round(x, mode == hipRoundZero     ? Rounding::toward_zero
                                               : mode == hipRoundPosInf ? Rounding::up
                                               : mode == hipRoundMinInf ? Rounding::down
                                                                        : Rounding::nearest_even);
    return sign_of(x) * sign_bit() | (magnitude < sign_bit() ? magnitude : sign_bit() - 1);
  }
  __COXA_ANYWHERE unsigned encode_pair(double low, double high, hipRoundMode mode = hipRoundNearest) const {
    return encode(low, mode) | encode(high, mode) << stride();
  }

  __COXA_ANYWHERE float decode(unsigned pack, int index = 0) const {
    const unsigned code = pack >> index * stride();
    const float size = layout.value(code & (sign_bit() - 1));
    return code & sign_bit() ? -size : size;
  }
};

// Each header's interpretation type has a __tiny_format() that gives its format.
template <class Kind, Kind kind, class Storage>
struct TinyStorage {
  Storage __x;

 protected:
  __COXA_ANYWHERE float element(int index) const { return __tiny_format(kind).decode(__x, index); }
  __COXA_ANYWHERE void store(unsigned codes) { __x = static_cast<Storage>(codes); }
};

template <class Kind, Kind kind, class Storage>
struct Tiny : TinyStorage<Kind, kind, Storage> {
  Tiny() = default;
  template <class T, require_number<T> = 0>
  __COXA_ANYWHERE explicit Tiny(T x) {
    this->store(__tiny_format(kind).encode(static_cast<double>(x)));
  }
  __COXA_ANYWHERE explicit Tiny(__half x) : Tiny(static_cast<float>(x)) {}
  __COXA_ANYWHERE explicit Tiny(__hip_bfloat16 x) : Tiny(static_cast<float>(x)) {}

  __COXA_ANYWHERE operator float() const { return this->element(0); }
  __COXA_ANYWHERE operator double() const { return this->element(0); }
  __COXA_ANYWHERE operator __half_raw() const { return __float2half(this->element(0)); }
  __COXA_ANYWHERE operator __hip_bfloat16_raw() const { return __float2bfloat16(this->element(0)); }
};

template <class Kind, Kind kind, class Storage>
struct TinyX2 : TinyStorage<Kind, kind, Storage> {
  TinyX2() = default;
  __COXA_ANYWHERE explicit TinyX2(double2 v) { this->store(__tiny_format(kind).encode_pair(v.x, v.y)); }
  __COXA_ANYWHERE explicit TinyX2(float2 v) : TinyX2(double2(v.x, v.y)) {}
  __COXA_ANYWHERE explicit TinyX2(__half2 v) : TinyX2(__half22float2(v)) {}
  __COXA_ANYWHERE explicit TinyX2(__hip_bfloat162 v) : TinyX2(__bfloat1622float2(v)) {}

  __COXA_ANYWHERE operator float2() const { return {this->element(0), this->element(1)}; }
  __COXA_ANYWHERE operator double2() const { return {this->element(0), this->element(1)}; }
  __COXA_ANYWHERE operator __half2_raw() const { return __floats2half2_rn(this->element(0), this->element(1)); }
  __COXA_ANYWHERE operator __hip_bfloat162_raw() const {
    return __floats2bfloat162_rn(this->element(0), this->element(1));
  }
};

template <class Kind, Kind kind, class Storage>
struct TinyX4 : TinyStorage<Kind, kind, Storage> {
  TinyX4() = default;
  __COXA_ANYWHERE explicit TinyX4(double4 v) {
    const TinyFormat format = __tiny_format(kind);
    this->store(format.encode_pair(v.x, v.y) | format.encode_pair(v.z, v.w) << 2 * format.stride());
  }
  __COXA_ANYWHERE explicit TinyX4(float4 v) : TinyX4(double4(v.x, v.y, v.z, v.w)) {}
  __COXA_ANYWHERE explicit TinyX4(__half2 low, __half2 high) : TinyX4(float4(low.x, low.y, high.x, high.y)) {}
  __COXA_ANYWHERE explicit TinyX4(__hip_bfloat162 low, __hip_bfloat162 high)
      : TinyX4(float4(low.x, low.y, high.x, high.y)) {}

  __COXA_ANYWHERE operator float4() const {
    return {this->element(0), this->element(1), this->element(2), this->element(3)};
  }
  __COXA_ANYWHERE operator double4() const {
    return {this->element(0), this->element(1), this->element(2), this->element(3)};
  }
};

}  // namespace __coxa

// `fp` is fp4 or fp6. Every narrower source is exactly a double.
#define __COXA_TO_TINY(fp, one, One, AsOne, two, Two, AsTwo)                                                        \
  __COXA_ANYWHERE __hip_##fp##_storage_t __hip_cvt_##one##_to_##fp(One x, __hip_##fp##_interpretation_t kind,       \
                                                                   hipRoundMode mode) {                             \
    return static_cast<__hip_##fp##_storage_t>(__tiny_format(kind).encode(AsOne(x), mode));                         \
  }                                                                                                                 \
  __COXA_ANYWHERE __hip_##fp##x2_storage_t __hip_cvt_##two##_to_##fp##x2(Two x, __hip_##fp##_interpretation_t kind, \
                                                                         hipRoundMode mode) {                       \
    const AsTwo pair = x;                                                                                           \
    return static_cast<__hip_##fp##x2_storage_t>(__tiny_format(kind).encode_pair(pair.x, pair.y, mode));            \
  }
#define __COXA_TINY_CONVERSIONS(fp)                                                                        \
  __COXA_TO_TINY(fp, double, double, double, double2, double2, double2)                                    \
  __COXA_TO_TINY(fp, float, float, float, float2, float2, float2)                                          \
  __COXA_TO_TINY(fp, halfraw, __half_raw, __half2float, halfraw2, __half2_raw, __half2)                    \
  __COXA_TO_TINY(fp, bfloat16raw, __hip_bfloat16_raw, __bfloat162float, bfloat16raw2, __hip_bfloat162_raw, \
                 __hip_bfloat162)                                                                          \
  __COXA_ANYWHERE __half_raw __hip_cvt_##fp##_to_halfraw(__hip_##fp##_storage_t code,                      \
                                                         __hip_##fp##_interpretation_t kind) {             \
    return __float2half(__tiny_format(kind).decode(code));                                                 \
  }                                                                                                        \
  __COXA_ANYWHERE __half2_raw __hip_cvt_##fp##x2_to_halfraw2(__hip_##fp##x2_storage_t codes,               \
                                                             __hip_##fp##_interpretation_t kind) {         \
    return __floats2half2_rn(__tiny_format(kind).decode(codes, 0), __tiny_format(kind).decode(codes, 1));  \
  }

// Classes rather than aliases, because their names appear in the symbols of kernels.
#define __COXA_TINY_CLASS(fp, pack, Base, suffix, kind)                                   \
  struct __hip_##fp##pack##_##suffix                                                      \
      : __coxa::Base<__hip_##fp##_interpretation_t, kind, __hip_##fp##pack##_storage_t> { \
    using Base::Base;                                                                     \
  };
#define __COXA_TINY_CLASSES(fp, suffix, kind)     \
  __COXA_TINY_CLASS(fp, , Tiny, suffix, kind)     \
  __COXA_TINY_CLASS(fp, x2, TinyX2, suffix, kind) \
  __COXA_TINY_CLASS(fp, x4, TinyX4, suffix, kind)

#endif  // __cplusplus
