// The type traits and sized integers that device headers need. Run-time compilation has no C++ library, so HIP
// keeps them in __hip_internal.
#pragma once

#include <hip/device/qualifiers.h>

#ifndef __HIPCC_RTC__
#include <type_traits>
#endif

namespace __hip_internal {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;
using size_t = __SIZE_TYPE__;

#ifdef __HIPCC_RTC__

template <class T, T constant>
struct integral_constant {
  using value_type = T;
  using type = integral_constant;
  static constexpr T value = constant;
  constexpr operator T() const { return constant; }
  constexpr T operator()() const { return constant; }
};
using true_type = integral_constant<bool, true>;
using false_type = integral_constant<bool, false>;

template <bool, class = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};

template <bool, class Then, class>
struct conditional {
  using type = Then;
};
template <class Then, class Else>
struct conditional<false, Then, Else> {
  using type = Else;
};

#define __COXA_TRAIT(name) \
  template <class T>       \
  struct name : integral_constant<bool, __##name(T)> {};
__COXA_TRAIT(is_arithmetic)
__COXA_TRAIT(is_floating_point)
__COXA_TRAIT(is_integral)
__COXA_TRAIT(is_scalar)
__COXA_TRAIT(is_signed)
__COXA_TRAIT(is_standard_layout)
__COXA_TRAIT(is_trivial)
#undef __COXA_TRAIT

template <class A, class B>
struct is_same : integral_constant<bool, __is_same(A, B)> {};
template <class From, class To>
struct is_convertible : integral_constant<bool, __is_convertible_to(From, To)> {};

#else

using std::conditional;
using std::enable_if;
using std::false_type;
using std::integral_constant;
using std::is_arithmetic;
using std::is_convertible;
using std::is_floating_point;
using std::is_integral;
using std::is_same;
using std::is_scalar;
using std::is_signed;
using std::is_standard_layout;
using std::is_trivial;
using std::true_type;

#endif

template <bool constant>
using bool_constant = integral_constant<bool, constant>;

}  // namespace __hip_internal

using __hip_int8_t = __hip_internal::int8_t;
using __hip_int16_t = __hip_internal::int16_t;
using __hip_int32_t = __hip_internal::int32_t;
using __hip_int64_t = __hip_internal::int64_t;
using __hip_uint8_t = __hip_internal::uint8_t;
using __hip_uint16_t = __hip_internal::uint16_t;
using __hip_uint32_t = __hip_internal::uint32_t;
using __hip_uint64_t = __hip_internal::uint64_t;

namespace __coxa {

// As a template parameter, `require<condition> = 0` removes an overload unless the condition holds.
template <bool condition>
using require = typename __hip_internal::enable_if<condition, int>::type;

template <class To, class From>
__COXA_ANYWHERE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes differ");
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

}  // namespace __coxa
