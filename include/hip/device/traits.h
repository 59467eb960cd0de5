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
__COXA_TRAIT(is_trivially_copyable)
__COXA_TRAIT(is_void)
#undef __COXA_TRAIT

template <class A, class B>
struct is_same : integral_constant<bool, __is_same(A, B)> {};
template <class From, class To>
struct is_convertible : integral_constant<bool, __is_convertible_to(From, To)> {};
template <class T>
struct alignment_of : integral_constant<size_t, alignof(T)> {};

#define __COXA_TRANSFORM(name, builtin) \
  template <class T>                    \
  struct name {                         \
    using type = builtin(T);            \
  };
__COXA_TRANSFORM(add_lvalue_reference, __add_lvalue_reference)
__COXA_TRANSFORM(add_rvalue_reference, __add_rvalue_reference)
__COXA_TRANSFORM(remove_cv, __remove_cv)
__COXA_TRANSFORM(remove_reference, __remove_reference_t)
#undef __COXA_TRANSFORM

#else

using std::add_lvalue_reference;
using std::add_rvalue_reference;
using std::alignment_of;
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
using std::is_trivially_copyable;
using std::is_void;
using std::remove_cv;
using std::remove_reference;
using std::true_type;

#endif

// The rest is newer than C++11, so the library may lack it.
template <bool constant>
using bool_constant = integral_constant<bool, constant>;

template <class...>
using void_t = void;

template <class T>
struct type_identity {
  using type = T;
};

template <class T>
struct remove_cvref : remove_cv<typename remove_reference<T>::type> {};

template <class T>
__host__ __device__ typename add_rvalue_reference<T>::type declval() noexcept;

template <class T, T... values>
struct integer_sequence {
  using value_type = T;
  static constexpr size_t size() noexcept { return sizeof...(values); }
};
template <size_t... indices>
using index_sequence = integer_sequence<size_t, indices...>;

#ifdef __clang__
template <size_t count>
using make_index_sequence = __make_integer_seq<integer_sequence, size_t, count>;
#else
template <size_t count>
using make_index_sequence = index_sequence<__integer_pack(count)...>;
#endif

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
