// The meaning of the abstract machine's lane-by-lane operations, as functions of one lane. They have no branches, so
// that loops over them vectorise.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "softgpu/isa/ir.h"

namespace coxa::isa {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
constexpr Type type_of() {
  if (std::is_same_v<T, bool>) return Type::b1;
  if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? Type::f64 : Type::f32;
  if (std::is_signed_v<T>) return sizeof(T) == 8 ? Type::i64 : Type::i32;
  return sizeof(T) == 8 ? Type::u64 : Type::u32;
}

// Truth is all ones, so that a uniform condition is also a mask of lanes.
template <class T>
constexpr BitsOf<std::conditional_t<std::is_same_v<T, bool>, uint64_t, T>> to_bits(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return -uint64_t{value};
  } else {
    return __builtin_bit_cast(BitsOf<T>, value);
  }
}

template <class T>
constexpr T from_bits(uint64_t bits) {
  if constexpr (std::is_same_v<T, bool>) {
    return bits != 0;
  } else {
    return __builtin_bit_cast(T, static_cast<BitsOf<T>>(bits));
  }
}

// The layout of an IEEE number.
template <class T>
struct Ieee {
  using Bits = BitsOf<T>;
  static constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  static constexpr Bits kExponent = Bits{2 * kBias + 1} << kFraction;
  static constexpr Bits kQuiet = Bits{1} << (kFraction - 1);

  static constexpr T power_of_two(int64_t exponent) { return from_bits<T>(Bits(exponent + kBias) << kFraction); }
  static constexpr int32_t biased_exponent(T x) { return (to_bits(x) & kExponent) >> kFraction; }
  static constexpr T quiet(T x) { return from_bits<T>(to_bits(x) | kQuiet); }
  static constexpr bool is_signalling(T x) { return (x != x) & !(to_bits(x) & kQuiet); }
};

namespace primitive {

// clang-format off
template <class T> T add(T a, T b) { return a + b; }
template <class T> T sub(T a, T b) { return a - b; }
template <class T> T mul(T a, T b) { return a * b; }
template <class T> T divide(T a, T b) { return a / b; }
template <class T> T bit_and(T a, T b) { return a & b; }
template <class T> T bit_or(T a, T b) { return a | b; }
template <class T> T bit_xor(T a, T b) { return a ^ b; }
template <class T> T shift_left(T a, uint32_t count) { return a << (count & (8 * sizeof(T) - 1)); }
template <class T> T shift_right(T a, uint32_t count) { return a >> (count & (8 * sizeof(T) - 1)); }
template <class T> T fma(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
template <class T> T sqrt(T a) { return __builtin_elementwise_sqrt(a); }
template <class T> T trunc(T a) { return __builtin_elementwise_trunc(a); }
template <class T> T floor(T a) { return __builtin_elementwise_floor(a); }
template <class T> T ceil(T a) { return __builtin_elementwise_ceil(a); }
template <class T> T round_even(T a) { return __builtin_elementwise_roundeven(a); }
template <class T> bool equal(T a, T b) { return a == b; }
template <class T> bool not_equal(T a, T b) { return a != b; }
template <class T> bool less(T a, T b) { return a < b; }
template <class T> bool less_equal(T a, T b) { return a <= b; }
template <class T> T select(bool condition, T a, T b) { return condition ? a : b; }
// clang-format on

inline uint32_t popcount(uint32_t a) { return std::popcount(a); }
inline uint32_t leading_zeros(uint32_t a) { return std::countl_zero(a); }
inline uint32_t trailing_zeros(uint32_t a) { return std::countr_zero(a); }
inline uint32_t reverse_bits(uint32_t a) { return __builtin_bitreverse32(a); }
inline uint32_t low(uint64_t a) { return a; }
inline uint32_t high(uint64_t a) { return a >> 32; }
inline uint64_t pack(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

// A half is the low 16 bits; to_half clears the rest.
inline float from_half(uint32_t a) { return __builtin_bit_cast(_Float16, static_cast<uint16_t>(a)); }
inline uint32_t to_half(float a) { return __builtin_bit_cast(uint16_t, static_cast<_Float16>(a)); }

template <class T>
T mul_high(T a, T b) {
  return std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{a} * b >> 32;
}

// IEEE 754-2008's minNum and maxNum: a quiet NaN loses, a signalling one wins, and -0 is less than +0.
template <class T, bool kGreatest>
T extreme(T a, T b) {
  T result = (kGreatest ? a > b : a < b) ? a : b;
  if constexpr (std::is_floating_point_v<T>) {
    result = a == b ? from_bits<T>(kGreatest ? to_bits(a) & to_bits(b) : to_bits(a) | to_bits(b)) : result;
    result = b != b ? (Ieee<T>::is_signalling(b) ? Ieee<T>::quiet(b) : a) : result;
    result = Ieee<T>::is_signalling(a) ? Ieee<T>::quiet(a) : result;
  }
  return result;
}

template <class T>
T flush_denormal(T a) {
  return from_bits<T>((to_bits(a) & Ieee<T>::kExponent) != 0 ? to_bits(a) : to_bits(a) & Ieee<T>::kSign);
}

// To an integer, a float truncates and saturates, and NaN gives zero.
template <class From, class To>
To convert(From a) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    constexpr From kLeast = std::numeric_limits<To>::min();
    constexpr From kBeyond = std::numeric_limits<To>::max() + 1.0;
    const To within = static_cast<To>(((a > kLeast) & (a < kBeyond)) ? a : 0);
    return a >= kBeyond ? std::numeric_limits<To>::max() : a <= kLeast ? std::numeric_limits<To>::min() : within;
  } else {
    return static_cast<To>(a);
  }
}

}  // namespace primitive

// A function of one lane, as a type.
template <auto kFunction>
struct LaneFunction;

template <class Result, class First, class... Rest, Result (*kFunction)(First, Rest...)>
struct LaneFunction<kFunction> {
  static constexpr Type kType = type_of<Result>();
  static constexpr Type kOn = type_of<First>();
  static constexpr int kArity = 1 + sizeof...(Rest);

  static uint64_t on_bits(uint64_t a, [[maybe_unused]] uint64_t b, [[maybe_unused]] uint64_t c) {
    if constexpr (kArity == 1) {
      return to_bits(kFunction(from_bits<First>(a)));
    } else if constexpr (kArity == 2) {
      return to_bits(kFunction(from_bits<First>(a), from_bits<Rest>(b)...));
    } else {
      return [&]<class B, class C>(Result (*)(First, B, C)) {
        return to_bits(kFunction(from_bits<First>(a), from_bits<B>(b), from_bits<C>(c)));
      }(kFunction);
    }
  }
};

// Calls visit(op, LaneFunction<f>{}) for every form that a node with no float in it can take. Where signedness makes
// no difference, nodes are unsigned. Besides these, bit_and, bit_or and bit_xor take b1.
template <class Visit>
void for_each_integer_primitive(Visit&& visit) {
  const auto by_width = [&]<class T>(T) {
    visit(Op::add, LaneFunction<primitive::add<T>>{});
    visit(Op::sub, LaneFunction<primitive::sub<T>>{});
    visit(Op::mul, LaneFunction<primitive::mul<T>>{});
    visit(Op::bit_and, LaneFunction<primitive::bit_and<T>>{});
    visit(Op::bit_or, LaneFunction<primitive::bit_or<T>>{});
    visit(Op::bit_xor, LaneFunction<primitive::bit_xor<T>>{});
    visit(Op::shift_left, LaneFunction<primitive::shift_left<T>>{});
    visit(Op::equal, LaneFunction<primitive::equal<T>>{});
    visit(Op::not_equal, LaneFunction<primitive::not_equal<T>>{});
    visit(Op::select, LaneFunction<primitive::select<T>>{});
  };
  const auto by_sign = [&]<class T>(T) {
    visit(Op::shift_right, LaneFunction<primitive::shift_right<T>>{});
    visit(Op::less, LaneFunction<primitive::less<T>>{});
    visit(Op::less_equal, LaneFunction<primitive::less_equal<T>>{});
    visit(Op::min, LaneFunction<primitive::extreme<T, false>>{});
    visit(Op::max, LaneFunction<primitive::extreme<T, true>>{});
  };
  by_width(uint32_t{});
  by_width(uint64_t{});
  by_sign(uint32_t{});
  by_sign(int32_t{});
  by_sign(uint64_t{});
  by_sign(int64_t{});
  visit(Op::mul_high, LaneFunction<primitive::mul_high<uint32_t>>{});
  visit(Op::mul_high, LaneFunction<primitive::mul_high<int32_t>>{});
  visit(Op::popcount, LaneFunction<primitive::popcount>{});
  visit(Op::leading_zeros, LaneFunction<primitive::leading_zeros>{});
  visit(Op::trailing_zeros, LaneFunction<primitive::trailing_zeros>{});
  visit(Op::reverse_bits, LaneFunction<primitive::reverse_bits>{});
  visit(Op::low, LaneFunction<primitive::low>{});
  visit(Op::high, LaneFunction<primitive::high>{});
  visit(Op::pack, LaneFunction<primitive::pack>{});
}

// Likewise for the rest.
template <class Visit>
void for_each_float_primitive(Visit&& visit) {
  const auto by_width = [&]<class T>(T) {
    visit(Op::add, LaneFunction<primitive::add<T>>{});
    visit(Op::sub, LaneFunction<primitive::sub<T>>{});
    visit(Op::mul, LaneFunction<primitive::mul<T>>{});
    visit(Op::divide, LaneFunction<primitive::divide<T>>{});
    visit(Op::fma, LaneFunction<primitive::fma<T>>{});
    visit(Op::min, LaneFunction<primitive::extreme<T, false>>{});
    visit(Op::max, LaneFunction<primitive::extreme<T, true>>{});
    visit(Op::sqrt, LaneFunction<primitive::sqrt<T>>{});
    visit(Op::trunc, LaneFunction<primitive::trunc<T>>{});
    visit(Op::floor, LaneFunction<primitive::floor<T>>{});
    visit(Op::ceil, LaneFunction<primitive::ceil<T>>{});
    visit(Op::round_even, LaneFunction<primitive::round_even<T>>{});
    visit(Op::flush_denormal, LaneFunction<primitive::flush_denormal<T>>{});
    visit(Op::equal, LaneFunction<primitive::equal<T>>{});
    visit(Op::not_equal, LaneFunction<primitive::not_equal<T>>{});
    visit(Op::less, LaneFunction<primitive::less<T>>{});
    visit(Op::less_equal, LaneFunction<primitive::less_equal<T>>{});
    visit(Op::convert, LaneFunction<primitive::convert<T, int32_t>>{});
    visit(Op::convert, LaneFunction<primitive::convert<T, uint32_t>>{});
    visit(Op::convert, LaneFunction<primitive::convert<int32_t, T>>{});
    visit(Op::convert, LaneFunction<primitive::convert<uint32_t, T>>{});
  };
  by_width(float{});
  by_width(double{});
  visit(Op::convert, LaneFunction<primitive::convert<float, double>>{});
  visit(Op::convert, LaneFunction<primitive::convert<double, float>>{});
  visit(Op::from_half, LaneFunction<primitive::from_half>{});
  visit(Op::to_half, LaneFunction<primitive::to_half>{});
}

// What a primitive gives for the bits of its arguments.
using Evaluate = uint64_t (*)(uint64_t a, uint64_t b, uint64_t c);

// Null for a primitive on floats, whose result depends on the rounding mode.
Evaluate integer_function(Op op, Type on, Type type);

}  // namespace coxa::isa
