// The meaning of the routines, as functions of one lane. Most have no branches, so that their loops vectorise. An
// engine includes this in one file, which compiles a private copy for that engine's processor.
#pragma once

#include <array>
#include <iterator>

#include "softgpu/isa/routines.h"
#include "softgpu/isa/small_floats.h"

namespace coxa::isa::routine {
namespace {

using primitive::fma;

template <class T>
T magnitude(T x) {
  return __builtin_elementwise_abs(x);
}

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
constexpr T kLeastNormal = std::numeric_limits<T>::min();
template <class T>
constexpr T kInvalid = from_bits<T>(Ieee<T>::kSign | Ieee<T>::kExponent | Ieee<T>::kQuiet);

// Why a division needs scaling, tested in the manual's order.
template <class T>
struct Division {
  using F = Ieee<T>;
  static constexpr int kShift = sizeof(T) == 8 ? 128 : 64;
  static constexpr T kUp = F::power_of_two(kShift);
  static constexpr T kDown = F::power_of_two(-kShift);

  bool has_zero, huge_quotient, tiny_denominator, huge_denominator, tiny_quotient, tiny_numerator;

  Division(T denominator, T numerator)
      : has_zero((denominator == 0) | (numerator == 0)),
        huge_quotient(F::biased_exponent(numerator) - F::biased_exponent(denominator) >= (sizeof(T) == 8 ? 768 : 96)),
        tiny_denominator(magnitude(denominator) < kLeastNormal<T>),
        huge_denominator(magnitude(denominator) > 1 / kLeastNormal<T>),
        tiny_quotient(magnitude(numerator) * (1 / kLeastNormal<T>) < magnitude(denominator)),
        tiny_numerator(F::biased_exponent(numerator) <= (sizeof(T) == 8 ? 53 : 23)) {}
};

template <class T>
T divide_scale(T x, T denominator, T numerator) {
  using D = Division<T>;
  const D division(denominator, numerator);
  T factor = division.tiny_numerator ? D::kUp : 1;
  factor = division.tiny_quotient ? (x == numerator ? D::kUp : 1) : factor;
  factor = division.huge_denominator ? (division.tiny_quotient && x != denominator ? 1 : D::kDown) : factor;
  factor = division.tiny_denominator ? D::kUp : factor;
  factor = division.huge_quotient ? (x == denominator ? D::kUp : 1) : factor;
  return division.has_zero ? kInvalid<T> : x * factor;
}

template <class T>
uint32_t divide_rescales(T denominator, T numerator) {
  const Division<T> division(denominator, numerator);
  return !division.has_zero & (division.huge_quotient | division.tiny_quotient);
}

// Scaling down rounds a second time if the result is denormal. That errs only where the first rounding made a tie.
template <class T>
T divide_rescale_fma(T a, T b, T c) {
  using D = Division<T>;
  constexpr T kStep = std::numeric_limits<T>::denorm_min();
  const T sum = fma(a, b, c);
  const T first_error = fma(a, b, c - sum);
  const T scaled = sum * D::kDown;
  const T second_error = sum - scaled * D::kUp;
  const bool false_tie =
      (magnitude(second_error) == kStep * D::kUp / 2) & (first_error != 0) & ((first_error > 0) == (second_error > 0));
  const T down = false_tie ? scaled + __builtin_elementwise_copysign(kStep, second_error) : scaled;
  return magnitude(c) >= 2 ? sum * D::kUp : down;
}

template <class T>
T divide_fixup(T quotient, T denominator, T numerator) {
  using F = Ieee<T>;
  const T d = magnitude(denominator);
  const T n = magnitude(numerator);
  const bool underflows = F::biased_exponent(n) - F::biased_exponent(d) < -(F::kBias + F::kFraction);
  T result = quotient != quotient ? kInfinity<T> : magnitude(quotient);
  result = (underflows | (d == kInfinity<T>) | (n == 0)) ? 0 : result;
  result = ((d == 0) | (n == kInfinity<T>)) ? kInfinity<T> : result;
  result = from_bits<T>(to_bits(result) | ((to_bits(denominator) ^ to_bits(numerator)) & F::kSign));
  result = ((d == n) & ((d == 0) | (d == kInfinity<T>))) ? kInvalid<T> : result;
  result = d != d ? F::quiet(denominator) : result;
  return n != n ? F::quiet(numerator) : result;
}

// Large steps come last, and stop short of the denormals, so that only the final product rounds.
template <class T>
T ldexp(T x, int32_t exponent) {
  using F = Ieee<T>;
  constexpr int32_t kStepDown = 2 - F::kBias + F::kFraction;
  for (int step = 0; step < 2; ++step) {
    const int32_t part = exponent > F::kBias ? F::kBias : exponent < 1 - F::kBias ? kStepDown : 0;
    x *= F::power_of_two(part);
    exponent -= part;
  }
  return x * F::power_of_two(__builtin_elementwise_min(__builtin_elementwise_max(exponent, 1 - F::kBias), F::kBias));
}

template <class T>
bool has_mantissa(T x) {
  return (x != 0) & (magnitude(x) < kInfinity<T>);
}

constexpr int kNormalisingShift = 64;

template <class T>
T normalised(T x) {
  return x * (magnitude(x) < kLeastNormal<T> ? Ieee<T>::power_of_two(kNormalisingShift) : 1);
}

template <class T>
T mantissa(T x) {
  return has_mantissa(x) ? from_bits<T>((to_bits(normalised(x)) & ~Ieee<T>::kExponent) | to_bits(T{0.5})) : x;
}

template <class T>
int32_t exponent(T x) {
  const int32_t shift = magnitude(x) < kLeastNormal<T> ? kNormalisingShift : 0;
  return has_mantissa(x) ? Ieee<T>::biased_exponent(normalised(x)) - shift - Ieee<T>::kBias + 1 : 0;
}

// The ten classes: signalling NaN, quiet NaN, then from negative infinity through the two zeros to positive infinity.
template <class Bits, int kWidth, int kFraction>
uint32_t class_bit(Bits bits) {
  constexpr Bits kMagnitude = (Bits{1} << (kWidth - 1)) - 1;
  constexpr Bits kInfinite = kMagnitude >> kFraction << kFraction;
  const std::make_signed_t<Bits> size = bits & kMagnitude;
  const auto reaches = [&](Bits bound) -> uint32_t { return size >= static_cast<decltype(size)>(bound); };
  const uint32_t rank = reaches(1) + reaches(Bits{1} << kFraction) + reaches(kInfinite);
  const uint32_t ordered = bits >> (kWidth - 1) & 1 ? 5 - rank : 6 + rank;
  return 1u << (reaches(kInfinite + 1) ? static_cast<uint32_t>(bits >> (kFraction - 1) & 1) : ordered);
}

// The transcendental functions sum Taylor series in doubles: the floats are within the hardware's 1 ulp, and the same
// on every host.
template <int kTerms, class Coefficient>
[[gnu::always_inline]] inline double series(double x, Coefficient coefficient) {
  double sum = coefficient(kTerms - 1);
#pragma unroll
  for (int term = kTerms - 2; term >= 0; --term) sum = fma(sum, x, coefficient(term));
  return sum;
}

constexpr std::array<double, 16> kInverseFactorials = [] {
  std::array<double, 16> values = {1};
  for (size_t n = 1; n < values.size(); ++n) values[n] = values[n - 1] / static_cast<double>(n);
  return values;
}();
constexpr double kLn2 = 0.6931471805599453;
constexpr double kTurn = 6.283185307179586;

float exp2(float x) {
  const float bounded = x > 200 ? 200 : x > -200 ? x : -200;
  const float whole = primitive::round_even(bounded);
  const double fraction = series<10>((bounded - whole) * kLn2, [](int n) { return kInverseFactorials[n]; });
  return x != x ? Ieee<float>::quiet(x)
                : static_cast<float>(fraction * Ieee<double>::power_of_two(static_cast<int32_t>(whole)));
}

float log2(float x) {
  const bool small = mantissa(x) < 0.70710678F;
  const double centred = mantissa(x) * (small ? 2.0F : 1.0F);
  const double ratio = (centred - 1) / (centred + 1);
  const double logarithm = ratio * series<7>(ratio * ratio, [](int n) { return 2 / kLn2 / (2 * n + 1); });
  float result = static_cast<float>(logarithm + (exponent(x) - small));
  result = x == kInfinity<float> ? x : result;
  result = x == 0 ? -kInfinity<float> : result;
  result = x < 0 ? kInvalid<float> : result;
  return x != x ? Ieee<float>::quiet(x) : result;
}

// For at most a quarter turn either way.
[[gnu::always_inline]] inline float small_sine(double turns) {
  const double angle = turns * kTurn;
  return static_cast<float>(angle * series<8>(-angle * angle, [](int n) { return kInverseFactorials[2 * n + 1]; }));
}

float sin(float turns) {
  const float reduced = turns - primitive::round_even(turns);
  const float folded = magnitude(reduced) > 0.25F ? __builtin_copysignf(0.5F, reduced) - reduced : reduced;
  return turns == 0 ? turns : small_sine(folded);
}

float cos(float turns) { return small_sine(0.25 - magnitude(turns - primitive::round_even(turns))); }

double two_over_pi_segment(double x, uint32_t segment) {
  // The first 1201 bits of the fraction of 2 / pi.
  static constexpr uint64_t kBits[] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                                       0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                                       0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                                       0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                                       0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const auto word = [](uint32_t index) { return index < std::size(kBits) ? kBits[index] : 0; };
  const int32_t biased = Ieee<double>::biased_exponent(x);
  const uint32_t shift = segment % 32 * 53 + (biased > 1077 ? biased - 1077 : 0);
  const __uint128_t window = __uint128_t{word(shift / 64)} << 64 | word(shift / 64 + 1);
  const auto digits = static_cast<uint64_t>(window << shift % 64 >> (128 - 53));
  return ldexp(static_cast<double>(digits), (biased >= 1968 ? 128 : 0) - 53 - static_cast<int32_t>(shift));
}

// The product of two halves is exact in a float, and the sum's error follows from Knuth's two-sum.
float fma_to_odd(float a, float b, float c) {
  const float product = a * b;
  const float sum = product + c;
  const float part = sum - product;
  const float error = (product - (sum - part)) + (c - part);
  const bool inexact = magnitude(error) > 0;
  return from_bits<float>(inexact ? (to_bits(sum) - ((error > 0) != (sum > 0))) | 1 : to_bits(sum));
}

uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors) {
  uint32_t result = 0;
#pragma unroll
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    const uint32_t selector = selectors >> shift & 0xff;
    const uint32_t plain = (selector & 4 ? high : low) >> (selector & 3) * 8;
    const uint32_t sign = -((selector & 2 ? high : low) >> (selector & 1 ? 31 : 15) & 1);
    result |= ((selector < 8 ? plain : selector < 12 ? sign : selector == 12 ? 0 : 0xff) & 0xff) << shift;
  }
  return result;
}

uint32_t byte_distance(uint32_t a, uint32_t b, uint32_t masked) {
  uint32_t sum = 0;
#pragma unroll
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    const int32_t reference = b >> shift & 0xff;
    sum += masked != 0 && reference == 0 ? 0 : magnitude(static_cast<int32_t>(a >> shift & 0xff) - reference);
  }
  return sum;
}

// Calls visit.template operator()<routine, function>() for every routine.
template <class Visit>
constexpr void for_each(Visit&& visit) {
  visit.template operator()<Routine::divide_scale_f32, divide_scale<float>>();
  visit.template operator()<Routine::divide_scale_f64, divide_scale<double>>();
  visit.template operator()<Routine::divide_rescales_f32, divide_rescales<float>>();
  visit.template operator()<Routine::divide_rescales_f64, divide_rescales<double>>();
  visit.template operator()<Routine::divide_rescale_fma_f32, divide_rescale_fma<float>>();
  visit.template operator()<Routine::divide_rescale_fma_f64, divide_rescale_fma<double>>();
  visit.template operator()<Routine::divide_fixup_f32, divide_fixup<float>>();
  visit.template operator()<Routine::divide_fixup_f64, divide_fixup<double>>();
  visit.template operator()<Routine::ldexp_f32, ldexp<float>>();
  visit.template operator()<Routine::ldexp_f64, ldexp<double>>();
  visit.template operator()<Routine::mantissa_f32, mantissa<float>>();
  visit.template operator()<Routine::mantissa_f64, mantissa<double>>();
  visit.template operator()<Routine::exponent_f32, exponent<float>>();
  visit.template operator()<Routine::exponent_f64, exponent<double>>();
  visit.template operator()<Routine::class_f32, class_bit<uint32_t, 32, 23>>();
  visit.template operator()<Routine::class_f64, class_bit<uint64_t, 64, 52>>();
  visit.template operator()<Routine::half_class, class_bit<uint32_t, 16, 10>>();
  visit.template operator()<Routine::exp2, exp2>();
  visit.template operator()<Routine::log2, log2>();
  visit.template operator()<Routine::sin, sin>();
  visit.template operator()<Routine::cos, cos>();
  visit.template operator()<Routine::two_over_pi_segment, two_over_pi_segment>();
  visit.template operator()<Routine::fma_to_odd, fma_to_odd>();
  visit.template operator()<Routine::from_small_float, from_small_float>();
  visit.template operator()<Routine::to_small_float, to_small_float>();
  visit.template operator()<Routine::permute_bytes, permute_bytes>();
  visit.template operator()<Routine::byte_distance, byte_distance>();
}

}  // namespace
}  // namespace coxa::isa::routine
