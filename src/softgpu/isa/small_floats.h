// Conversions for bfloat16, and for floats of 8 bits and fewer.
#pragma once

#include <cstdint>

#include "softgpu/isa/primitives.h"

namespace coxa::isa {

inline float from_bfloat(uint32_t bits) { return from_bits<float>(bits << 16); }

inline uint32_t to_bfloat(float value) {
  const uint32_t bits = to_bits(value);
  return (value != value ? bits | Ieee<float>::kQuiet : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// A format and a way to convert it, packed in the word that the routines take.
struct SmallFloat {
  enum Specials : uint32_t {
    fnuz,      // negative zero's code is the one NaN, and the bias is one more
    nan_only,  // the largest magnitude is NaN
    ieee,
    none,
  };

  static constexpr uint32_t kSaturates = 1 << 10;  // otherwise a number that is too large gives infinity or NaN
  static constexpr uint32_t kStochastic = 1 << 11;
  static constexpr uint32_t kScaleShift = 23;  // where a float has its exponent
  static constexpr uint32_t kUnscaled = Ieee<float>::kBias << kScaleShift;

  static constexpr SmallFloat with(uint32_t exponent_bits, uint32_t fraction_bits, Specials specials) {
    return {exponent_bits | fraction_bits << 4 | specials << 8};
  }

  constexpr int32_t exponent_bits() const { return word & 15; }
  constexpr int32_t fraction_bits() const { return word >> 4 & 15; }
  constexpr uint32_t width() const { return 1 + exponent_bits() + fraction_bits(); }
  constexpr uint32_t specials() const { return word >> 8 & 3; }
  constexpr int32_t scale() const { return word >> kScaleShift & 0xff; }
  constexpr uint32_t sign() const { return 1u << (width() - 1); }
  constexpr int32_t least_exponent() const { return 1 - (1 << (exponent_bits() - 1)) + (specials() != fnuz); }
  constexpr uint32_t largest() const {
    return sign() - 1 - (specials() == ieee ? 1 << fraction_bits() : specials() == nan_only);
  }

  uint32_t word;
};

constexpr SmallFloat kFnuzFp8 = SmallFloat::with(4, 3, SmallFloat::fnuz);
constexpr SmallFloat kFnuzBf8 = SmallFloat::with(5, 2, SmallFloat::fnuz);
constexpr SmallFloat kFp8 = SmallFloat::with(4, 3, SmallFloat::nan_only);
constexpr SmallFloat kBf8 = SmallFloat::with(5, 2, SmallFloat::ieee);
constexpr SmallFloat kFp6 = SmallFloat::with(2, 3, SmallFloat::none);
constexpr SmallFloat kBf6 = SmallFloat::with(3, 2, SmallFloat::none);
constexpr SmallFloat kFp4 = SmallFloat::with(2, 1, SmallFloat::none);

// The number in the low bits of `code`, times the scale. The largest scale stands for NaN.
inline float from_small_float(uint32_t code, uint32_t format) {
  const SmallFloat f = {format};
  const uint32_t magnitude = code & (f.sign() - 1);
  const int32_t biased = magnitude >> f.fraction_bits();
  const int32_t significand = (magnitude & ((1 << f.fraction_bits()) - 1)) | (biased != 0) << f.fraction_bits();
  const int32_t exponent = f.least_exponent() + (biased != 0 ? biased - 1 : 0) - f.fraction_bits();
  const auto size =
      static_cast<float>(significand * Ieee<double>::power_of_two(exponent + f.scale() - Ieee<float>::kBias));
  const bool negative = (code & f.sign()) != 0;
  const bool infinite = (f.specials() == SmallFloat::ieee) && (magnitude == f.largest() + 1);
  const bool invalid = f.specials() == SmallFloat::fnuz ? negative && (magnitude == 0) : magnitude > f.largest();
  const uint32_t bits = (f.scale() == 0xff) || (invalid && !infinite) ? 0x7fc00000
                        : infinite                                    ? 0x7f800000
                                                                      : to_bits(size);
  return from_bits<float>(bits | uint32_t{negative} << 31);
}

// `value` over the scale, rounded to nearest; or if stochastic, cut off after the seed's first bits are added below the
// last place. An infinity never saturates. A format with no NaN gives its largest number instead.
inline uint32_t to_small_float(float value, uint32_t format, uint32_t seed) {
  using F = Ieee<double>;
  const SmallFloat f = {format};
  const bool finite = (Ieee<float>::biased_exponent(value) != 0xff) && (f.scale() != 0xff);
  const double size = finite ? __builtin_fabs(value) * F::power_of_two(Ieee<float>::kBias - f.scale()) : 0;
  const int32_t exponent = __builtin_elementwise_max(F::biased_exponent(size) - F::kBias, f.least_exponent());
  const double units = size * F::power_of_two(f.fraction_bits() - exponent);
  const double noise = static_cast<int32_t>(seed >> (9 + f.fraction_bits())) * F::power_of_two(f.fraction_bits() - 23);
  const double whole =
      format & SmallFloat::kStochastic ? primitive::floor(units + noise) : primitive::round_even(units);
  const uint32_t rounded = ((exponent - f.least_exponent()) << f.fraction_bits()) + static_cast<int32_t>(whole);
  const uint32_t beyond = f.largest() + (f.specials() != SmallFloat::none);
  const uint32_t invalid = f.specials() == SmallFloat::fnuz ? beyond : f.sign() - 1;
  const uint32_t magnitude =
      finite ? __builtin_elementwise_min(rounded, format & SmallFloat::kSaturates ? f.largest() : beyond)
      : (value == value) && (f.scale() != 0xff) ? beyond
                                                : invalid;
  const bool has_sign = (to_bits(value) >> 31 != 0) && ((f.specials() != SmallFloat::fnuz) || (magnitude != 0));
  return magnitude | (has_sign ? f.sign() : 0);
}

}  // namespace coxa::isa
