// Rounding to, and reading of, floating-point formats narrower than float. Integer arithmetic only, so the host and
// every device agree, and a host program needs no support library for _Float16.
#pragma once

#include <hip/device/number_limits.h>

namespace __coxa {

// C++'s own integer and floating-point types, and not the compiler's 16-bit floats. The standard traits are never asked
// about a class, because libraries go on to specialise them for their own number types.
template <class T, bool = __is_class(T)>
struct IsNumber : __hip_internal::false_type {};
template <class T>
struct IsNumber<T, false>
    : __hip_internal::bool_constant<__hip_internal::is_integral<T>::value ||
                                    (__hip_internal::is_floating_point<T>::value && sizeof(T) > 2)> {};
template <class T>
using require_number = require<IsNumber<T>::value>;

__COXA_ANYWHERE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

// The operators of half and bfloat16 live in this namespace, where only operands derived from Operand find them. At
// global scope they would make arithmetic ambiguous for any class that converts to both half and float.
namespace narrow {
template <class Derived>
struct Operand {};
}  // namespace narrow

// Whether T is the struct Raw, however qualified.
template <class T, class Raw>
using is_raw = __hip_internal::is_convertible<T*, const volatile Raw*>;

// The bits of such a struct, or of what converts to one.
template <class Raw, class T, require<is_raw<T, Raw>::value> = 0>
__COXA_ANYWHERE unsigned short raw_bits(const T& raw) {
  return raw.x;
}
template <class Raw, class T, require<!is_raw<T, Raw>::value && __hip_internal::is_convertible<T, Raw>::value> = 0>
__COXA_ANYWHERE unsigned short raw_bits(const T& value) {
  const Raw raw = value;
  return raw.x;
}

enum class Rounding { nearest_even, down, up, toward_zero };

// A "magnitude" is a number's code without its sign bit. Magnitudes rise with the values that they stand for.
struct NarrowFormat {
  int fraction_bits;
  int bias;

  // The magnitude of x, as if the exponent field had no upper limit. Infinity and NaN give huge results.
  __COXA_ANYWHERE unsigned round(double x, Rounding rounding) const {
    using Bits = unsigned long long;
    const Bits bits = bit_cast<Bits>(x);
    const int field = static_cast<int>(bits >> 52 & 0x7ff);
    const Bits significand = (bits & ((Bits{1} << 52) - 1)) | Bits{field != 0} << 52;
    const int exponent = field - 1023 + bias;
    const int wanted_shift = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    const int shift = wanted_shift < 63 ? wanted_shift : 63;
    const Bits kept = significand >> shift, lost = significand - (kept << shift);
    const bool increment = rounding == Rounding::nearest_even
                               ? lost + (kept & 1) > Bits{1} << (shift - 1)
                               : lost != 0 && rounding == (bits >> 63 ? Rounding::down : Rounding::up);
    // The significand's leading bit carries into the exponent field, and so may the increment.
    return (static_cast<unsigned>(exponent < 1 ? 0 : exponent - 1) << fraction_bits) + static_cast<unsigned>(kept) +
           increment;
  }

  // The value of a finite magnitude. The format's smallest number must be a normal float.
  __COXA_ANYWHERE float value(unsigned magnitude) const {
    const int field = static_cast<int>(magnitude >> fraction_bits), exponent = field ? field : 1;
    const float unit = bit_cast<float>((exponent - bias - fraction_bits + 127) << 23);
    return static_cast<float>(static_cast<int>(magnitude) - ((exponent - 1) << fraction_bits)) * unit;
  }
};

__COXA_ANYWHERE unsigned sign_of(double x) { return static_cast<unsigned>(bit_cast<unsigned long long>(x) >> 63); }

// These test the bits, so that -ffast-math cannot fold them away.
__COXA_ANYWHERE bool is_finite(double x) { return bit_cast<unsigned long long>(x) << 1 < 0x7ffull << 53; }
__COXA_ANYWHERE bool is_nan(double x) { return bit_cast<unsigned long long>(x) << 1 > 0x7ffull << 53; }

// Rounds to a 16-bit format with IEEE's layout. A NaN turns quiet, and keeps its sign and its payload's first bits.
template <int fraction_bits>
__COXA_ANYWHERE unsigned short round_to_16_bits(double x, Rounding rounding) {
  constexpr unsigned kInfinity = 0x7fffu >> fraction_bits << fraction_bits;
  const unsigned sign = sign_of(x);
  if (is_nan(x)) {
    const auto payload = static_cast<unsigned>(bit_cast<unsigned long long>(x) << 12 >> (64 - fraction_bits));
    return static_cast<unsigned short>(sign << 15 | kInfinity | 1u << (fraction_bits - 1) | payload);
  }
  const bool may_be_infinite =
      rounding == Rounding::nearest_even || rounding == (sign ? Rounding::down : Rounding::up) || !is_finite(x);
  const unsigned limit = may_be_infinite ? kInfinity : kInfinity - 1;
  const unsigned magnitude = NarrowFormat{fraction_bits, (1 << (14 - fraction_bits)) - 1}.round(x, rounding);
  return static_cast<unsigned short>(sign << 15 | (magnitude < limit ? magnitude : limit));
}

// A double that every narrow format rounds just as it would round `x` itself. Low bits that a double cannot hold are
// gathered into one that it can.
template <class Integer>
__COXA_ANYWHERE double integer_to_double(Integer x) {
  const auto bits = static_cast<unsigned long long>(x);
  const bool negative = __hip_internal::is_signed<Integer>::value && bits >> 63;
  unsigned long long magnitude = negative ? 0 - bits : bits;
  if (magnitude >> 53 && magnitude & 0x7ff) magnitude = (magnitude & ~0x7ffull) | 0x800;
  return negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

// Rounds to an integer, saturating at the type's limits. NaN gives 0.
template <class Integer>
__COXA_ANYWHERE Integer round_to_integer(float x, Rounding rounding) {
  constexpr Integer kMost = __hip_internal::NumericLimits<Integer>::maximum();
  constexpr Integer kLeast = __hip_internal::NumericLimits<Integer>::minimum();
  const float whole = rounding == Rounding::nearest_even ? __builtin_rintf(x)
                      : rounding == Rounding::down       ? __builtin_floorf(x)
                      : rounding == Rounding::up         ? __builtin_ceilf(x)
                                                         : x;
  if (whole >= static_cast<float>(kMost)) return kMost;
  if (whole <= static_cast<float>(kLeast)) return kLeast;
  return whole == whole ? static_cast<Integer>(whole) : Integer{0};
}

// bfloat16 is the upper half of a float.
__COXA_ANYWHERE float bfloat16_to_float(unsigned short bits) { return bit_cast<float>(unsigned{bits} << 16); }

__COXA_ANYWHERE unsigned short float_to_bfloat16(float x, bool truncate = false) {
  const unsigned bits = bit_cast<unsigned>(x), upper = bits >> 16;
  if (bits << 1 > 0xffu << 24) return static_cast<unsigned short>(upper | 0x40);  // NaN
  return static_cast<unsigned short>(truncate ? upper : (bits + 0x7fff + (upper & 1)) >> 16);
}

}  // namespace __coxa
