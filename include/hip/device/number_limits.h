// The ends of a number type's range, for code that has no <limits>.
#pragma once

#include <hip/device/traits.h>

namespace __hip_internal {

template <class T, bool = is_integral<T>::value>
struct numeric_limits {
  static constexpr bool is_specialized = false;
};

// The parentheses keep a program's min and max macros out.
template <class T>
struct numeric_limits<T, true> {
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = __hip_internal::is_signed<T>::value;
  static constexpr T(max)() noexcept { return static_cast<T>(~0ull >> (64 - 8 * sizeof(T) + is_signed)); }
  static constexpr T(min)() noexcept { return static_cast<T>(is_signed ? ~(max)() : 0); }
  static constexpr T lowest() noexcept { return (min)(); }
};

// What nothing exceeds, and what exceeds nothing. For floating point they are the infinities.
template <class T, bool = is_integral<T>::value>
struct NumericLimits {
  __host__ __device__ static constexpr T maximum() { return static_cast<T>(__builtin_inff()); }
  __host__ __device__ static constexpr T minimum() { return static_cast<T>(-__builtin_inff()); }
};
template <class T>
struct NumericLimits<T, true> {
  __host__ __device__ static constexpr T maximum() { return (numeric_limits<T>::max)(); }
  __host__ __device__ static constexpr T minimum() { return numeric_limits<T>::lowest(); }
};

}  // namespace __hip_internal
