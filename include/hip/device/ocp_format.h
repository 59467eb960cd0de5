// Conversions between OCP's element formats and wider numbers, with a scale, in arithmetic that every target has.
// A double holds any operand times any scale exactly, so each result is rounded once.
#pragma once

#include <hip/device/ocp_types.h>
#include <hip/hip_fp8.h>

namespace __coxa {
namespace ocp {

enum class Element { e4m3, e5m2, e2m3, e3m2, e2m1 };

__COXA_ANYWHERE constexpr int width(Element element) {
  return element <= Element::e5m2 ? 8 : element == Element::e2m1 ? 4 : 6;
}

constexpr __amd_scale_t kNanScale = -128;

__COXA_ANYWHERE double power_of_two(int exponent) {
  return bit_cast<double>(static_cast<unsigned long long>(exponent + 1023) << 52);
}

// The two ways to round. A seed is a fraction of the last place, in units of 2^-32, which is added before cutting off.
struct Nearest {};
struct Stochastic {
  unsigned seed;
};

__COXA_ANYWHERE unsigned magnitude_of(double x, NarrowFormat layout, Nearest) {
  return layout.round(x, Rounding::nearest_even);
}
__COXA_ANYWHERE unsigned magnitude_of(double x, NarrowFormat layout, Stochastic rounding) {
  const int exponent = static_cast<int>(bit_cast<unsigned long long>(x) >> 52 & 0x7ff) - 1023;
  const int binade = exponent < 1 - layout.bias ? 1 - layout.bias : exponent;
  const double noise = rounding.seed * power_of_two(binade - layout.fraction_bits - 32);
  return layout.round(__builtin_fabs(x) + noise, Rounding::toward_zero);
}

struct Format {
  int bits;
  NarrowFormat layout;
  unsigned overflow;  // the magnitude of infinity; failing that, of NaN; failing that, the largest

  // All ones is NaN, or where there is none the largest number.
  template <class Way>
  __COXA_ANYWHERE unsigned encode(float x, __amd_scale_t scale, Way rounding) const {
    const unsigned sign_bit = 1u << (bits - 1), sign = (bit_cast<unsigned>(x) >> 31) * sign_bit;
    if (is_nan(x) || scale == kNanScale) return sign | (sign_bit - 1);
    const unsigned magnitude = magnitude_of(x * power_of_two(-scale), layout, rounding);
    return sign | (magnitude < overflow ? magnitude : overflow);
  }
};

__COXA_ANYWHERE constexpr Format format_of(Element element) {
  return element == Element::e4m3   ? Format{8, {3, 7}, 0x7f}
         : element == Element::e5m2 ? Format{8, {2, 15}, 0x7c}
         : element == Element::e2m3 ? Format{6, {3, 1}, 0x1f}
         : element == Element::e3m2 ? Format{6, {2, 3}, 0x1f}
                                    : Format{4, {1, 1}, 0x7};
}

template <Element element>
__COXA_ANYWHERE double decode_one(unsigned code, __amd_scale_t scale) {
  if (scale == kNanScale) return __builtin_nan("");
  if (width(element) == 8)
    return Fp8Format{element == Element::e4m3 ? __HIP_E4M3 : __HIP_E5M2}.decode(code) * power_of_two(scale);
  constexpr unsigned kSign = 1u << (width(element) - 1);
  const double size = format_of(element).layout.value(code & (kSign - 1)) * power_of_two(scale);
  return code & kSign ? -size : size;
}

// The 16-bit types are handled as bits, so that a host program needs no support library for them.
template <class T>
struct Wide;
template <>
struct Wide<float> {
  using Bits = float;
  __COXA_ANYWHERE static float value(Bits x) { return x; }
  __COXA_ANYWHERE static Bits nearest(double x) { return static_cast<float>(x); }
};
template <>
struct Wide<_Float16> {
  using Bits = unsigned short;
  __COXA_ANYWHERE static float value(Bits x) { return __half2float(__ushort_as_half(x)); }
  __COXA_ANYWHERE static Bits nearest(double x) { return round_to_16_bits<10>(x, Rounding::nearest_even); }
  __COXA_ANYWHERE static constexpr Format format() { return {16, {10, 15}, 0x7c00}; }
};
template <>
struct Wide<__bf16> {
  using Bits = unsigned short;
  __COXA_ANYWHERE static float value(Bits x) { return bfloat16_to_float(x); }
  __COXA_ANYWHERE static Bits nearest(double x) { return round_to_16_bits<7>(x, Rounding::nearest_even); }
  __COXA_ANYWHERE static constexpr Format format() { return {16, {7, 127}, 0x7f80}; }
};

// Up to 32 numbers, and their codes. Both have room for as many as an instruction takes, and start as zeros.
template <class T>
struct Values {
  typename Wide<T>::Bits at[32] = {};
};
struct Codes {
  unsigned word[8] = {};
};

// The leading bytes of `from`, as a To.
template <class To, class From>
__COXA_ANYWHERE To prefix_of(const From& from) {
  To to{};
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

template <Element element>
struct Arithmetic {
  static constexpr int kBits = width(element);

  template <int count, class T, class Way>
  __COXA_ANYWHERE static Codes encode(const Values<T>& values, __amd_scale_t scale, Way rounding) {
    Codes codes;
    for (int i = 0; i < count; ++i) {
      const unsigned code = format_of(element).encode(Wide<T>::value(values.at[i]), scale, rounding);
      const int word = i * kBits / 32, shift = i * kBits % 32;
      codes.word[word] |= code << shift;
      if (shift + kBits > 32) codes.word[word + 1] |= code >> (32 - shift);
    }
    return codes;
  }

  template <int count, class T>
  __COXA_ANYWHERE static Values<T> decode(const Codes& codes, __amd_scale_t scale) {
    Values<T> values;
    for (int i = 0; i < count; ++i) {
      const int word = i * kBits / 32, shift = i * kBits % 32;
      const unsigned rest = shift + kBits > 32 ? codes.word[word + 1] << (32 - shift) : 0;
      const unsigned code = (codes.word[word] >> shift | rest) & ((1u << kBits) - 1);
      values.at[i] = Wide<T>::nearest(decode_one<element>(code, scale));
    }
    return values;
  }
};

}  // namespace ocp
}  // namespace __coxa

__COXA_ANYWHERE unsigned __amd_scale_e8m0(__amd_scale_t scale) { return static_cast<unsigned char>(scale + 127); }
__COXA_ANYWHERE float __amd_scale_to_float(__amd_scale_t scale) {
  return __coxa::from_e8m0(static_cast<unsigned char>(__amd_scale_e8m0(scale)));
}
