// Conversions for bfloat16, and for CDNA 3's 8-bit floats, which have no infinity, one zero and one NaN (0x80).
#pragma once

#include <cstdint>

#include "softgpu/isa/primitives.h"

namespace coxa::isa {

constexpr uint32_t kFp8ExponentBits = 4;
constexpr uint32_t kBf8ExponentBits = 5;

inline float from_bfloat(uint32_t bits) { return from_bits<float>(bits << 16); }

inline uint32_t to_bfloat(float value) {
  const uint32_t bits = to_bits(value);
  return (value != value ? bits | Ieee<float>::kQuiet : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline float from_float8(uint32_t byte, uint32_t exponent_bits) {
  const int32_t fraction_bits = 7 - exponent_bits;
  const int32_t exponent = (byte & 0x7f) >> fraction_bits;
  const int32_t significand = (byte & ((1 << fraction_bits) - 1)) | (exponent != 0) << fraction_bits;
  const int32_t scale = (exponent != 0 ? exponent : 1) - (1 << (exponent_bits - 1)) - fraction_bits;
  const float magnitude = static_cast<float>(significand) * Ieee<float>::power_of_two(scale);
  return (byte & 0xff) == 0x80 ? from_bits<float>(0xffc00000) : byte & 0x80 ? -magnitude : magnitude;
}

// Rounds to nearest. A finite value that is too large gives NaN, or with `saturate` the largest number.
inline uint32_t to_float8(float value, uint32_t exponent_bits, uint32_t saturate) {
  using F = Ieee<float>;
  if (F::biased_exponent(value) == 0xff) return 0x80;
  const int32_t fraction_bits = 7 - exponent_bits;
  const int32_t least_exponent = 1 - (1 << (exponent_bits - 1));
  const int32_t exponent = __builtin_elementwise_max(F::biased_exponent(value) - F::kBias, least_exponent);
  const double units = __builtin_fabs(value) * Ieee<double>::power_of_two(fraction_bits - exponent);
  const uint32_t code =
      ((exponent - least_exponent) << fraction_bits) + static_cast<int32_t>(primitive::round_even(units));
  const uint32_t sign = to_bits(value) >> 31 << 7;
  if (code > 0x7f) return saturate ? sign | 0x7f : 0x80;
  return code == 0 ? 0 : sign | code;
}

}  // namespace coxa::isa
