// The class behind float4 and its kin, and its component-wise operators. The template's name and parameters appear
// in the symbols of kernels, so they are HIP's.
#pragma once

#include <hip/device/traits.h>

// Libraries specialise this for longer vectors, and for elements such as __half.
template <class T, unsigned n>
struct HIP_vector_base;

#if defined(__COXA_KERNEL_LANGUAGE)
// `data` was a member until HIP 6. A property serves its sources, and leaves the class as HIP 7 has it.
#define __COXA_NATIVE_VECTOR(n)                                                                             \
  typedef T Native_vec_ __attribute__((ext_vector_type(n)));                                                \
  __declspec(property(get = __data, put = __data)) Native_vec_ data;                                        \
  __COXA_ANYWHERE Native_vec_& __data() { return *reinterpret_cast<Native_vec_*>(this); }                   \
  __COXA_ANYWHERE const Native_vec_& __data() const { return *reinterpret_cast<const Native_vec_*>(this); } \
  __COXA_ANYWHERE void __data(Native_vec_ value) { __data() = value; }
#elif defined(__clang__)
#define __COXA_NATIVE_VECTOR(n) typedef T Native_vec_ __attribute__((ext_vector_type(n)));
#else
#define __COXA_NATIVE_VECTOR(n) typedef T Native_vec_[n];
#endif

template <class T>
struct HIP_vector_base<T, 1> {
  T x;
  __COXA_NATIVE_VECTOR(1)
};
template <class T>
struct alignas(2 * sizeof(T)) HIP_vector_base<T, 2> {
  T x, y;
  __COXA_NATIVE_VECTOR(2)
};
template <class T>
struct HIP_vector_base<T, 3> {
  T x, y, z;
  typedef T Native_vec_[3];  // clang's vector of three has the size of four
};
template <class T>
struct alignas(4 * sizeof(T)) HIP_vector_base<T, 4> {
  T x, y, z, w;
  __COXA_NATIVE_VECTOR(4)
};
#undef __COXA_NATIVE_VECTOR

template <class T, unsigned n>
struct HIP_vector_type : HIP_vector_base<T, n> {
  using value_type = T;
  using typename HIP_vector_base<T, n>::Native_vec_;

  HIP_vector_type() = default;

  // As in HIP 7, a single value sets x and leaves the other components zero.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
  template <class U, __coxa::require<__hip_internal::is_convertible<U, T>::value> = 0>
  __COXA_ANYWHERE explicit constexpr HIP_vector_type(U first) noexcept : HIP_vector_base<T, n>{static_cast<T>(first)} {}
#pragma GCC diagnostic pop

  // With a pack alone this would count as a default constructor, and the class would not be trivial.
  template <class U, class... Us, __coxa::require<(n > 1 && sizeof...(Us) == n - 1)> = 0>
  __COXA_ANYWHERE constexpr HIP_vector_type(U first, Us... rest) noexcept
      : HIP_vector_base<T, n>{static_cast<T>(first), static_cast<T>(rest)...} {}

  __COXA_ANYWHERE T& operator[](__SIZE_TYPE__ index) noexcept { return reinterpret_cast<T*>(this)[index]; }
  __COXA_ANYWHERE const T& operator[](__SIZE_TYPE__ index) const noexcept {
    return reinterpret_cast<const T*>(this)[index];
  }

  // Members, because libraries specialise them.
  __COXA_ANYWHERE HIP_vector_type& operator++() noexcept { return *this += 1; }
  __COXA_ANYWHERE HIP_vector_type& operator--() noexcept { return *this -= 1; }
  __COXA_ANYWHERE HIP_vector_type operator++(int) noexcept {
    const HIP_vector_type before = *this;
    ++*this;
    return before;
  }
  __COXA_ANYWHERE HIP_vector_type operator--(int) noexcept {
    const HIP_vector_type before = *this;
    --*this;
    return before;
  }
};

namespace __coxa {

// Applies Operation::apply to each pair of components. Naming the members keeps this a constant expression.
template <class Operation, class T>
__COXA_ANYWHERE constexpr HIP_vector_type<T, 1> zip(const HIP_vector_type<T, 1>& a, const HIP_vector_type<T, 1>& b) {
  return HIP_vector_type<T, 1>(Operation::apply(a.x, b.x));
}
template <class Operation, class T>
__COXA_ANYWHERE constexpr HIP_vector_type<T, 2> zip(const HIP_vector_type<T, 2>& a, const HIP_vector_type<T, 2>& b) {
  return {Operation::apply(a.x, b.x), Operation::apply(a.y, b.y)};
}
template <class Operation, class T>
__COXA_ANYWHERE constexpr HIP_vector_type<T, 3> zip(const HIP_vector_type<T, 3>& a, const HIP_vector_type<T, 3>& b) {
  return {Operation::apply(a.x, b.x), Operation::apply(a.y, b.y), Operation::apply(a.z, b.z)};
}
template <class Operation, class T>
__COXA_ANYWHERE constexpr HIP_vector_type<T, 4> zip(const HIP_vector_type<T, 4>& a, const HIP_vector_type<T, 4>& b) {
  return {Operation::apply(a.x, b.x), Operation::apply(a.y, b.y), Operation::apply(a.z, b.z),
          Operation::apply(a.w, b.w)};
}
template <class Operation, class T, unsigned n, require<(n > 4)> = 0>
__COXA_ANYWHERE HIP_vector_type<T, n> zip(HIP_vector_type<T, n> a, const HIP_vector_type<T, n>& b) {
  for (unsigned i = 0; i < n; ++i) a[i] = Operation::apply(a[i], b[i]);
  return a;
}

// Repeats a value until there is one for each component.
template <class T, unsigned n, unsigned missing = n - 1>
struct Splat {
  template <class... Ts>
  __COXA_ANYWHERE static constexpr HIP_vector_type<T, n> of(T value, Ts... copies) {
    return Splat<T, n, missing - 1>::of(value, value, copies...);
  }
};
template <class T, unsigned n>
struct Splat<T, n, 0> {
  template <class... Ts>
  __COXA_ANYWHERE static constexpr HIP_vector_type<T, n> of(Ts... copies) {
    return HIP_vector_type<T, n>(copies...);
  }
};

template <class U, class T, bool allowed = true>
using require_scalar_for = require<allowed && __hip_internal::is_convertible<U, T>::value>;

}  // namespace __coxa

// A vector with `value` in every component.
template <class T, unsigned n>
__COXA_ANYWHERE constexpr HIP_vector_type<T, n> make_vector_type(T value) {
  return __coxa::Splat<T, n>::of(value);
}

template <class T, unsigned n>
__COXA_ANYWHERE typename HIP_vector_base<T, n>::Native_vec_& get_native_vector(HIP_vector_base<T, n>& vector) {
  return reinterpret_cast<typename HIP_vector_base<T, n>::Native_vec_&>(vector);
}
template <class T, unsigned n>
__COXA_ANYWHERE const typename HIP_vector_base<T, n>::Native_vec_& get_native_vector(
    const HIP_vector_base<T, n>& vector) {
  return reinterpret_cast<const typename HIP_vector_base<T, n>::Native_vec_&>(vector);
}

// The operators are free templates, so a program's own overloads for one type take precedence without ambiguity.
#define __COXA_VECTOR HIP_vector_type<T, n>

#define __COXA_VECTOR_OPERATOR(op, Name, allowed)                                                                \
  namespace __coxa {                                                                                             \
  struct Name {                                                                                                  \
    template <class T>                                                                                           \
    __COXA_ANYWHERE static constexpr T apply(T a, T b) {                                                         \
      return static_cast<T>(a op b);                                                                             \
    }                                                                                                            \
  };                                                                                                             \
  }                                                                                                              \
  template <class T, unsigned n, __coxa::require<allowed> = 0>                                                   \
  __COXA_ANYWHERE constexpr __COXA_VECTOR operator op(const __COXA_VECTOR& a, const __COXA_VECTOR& b) noexcept { \
    return __coxa::zip<__coxa::Name>(a, b);                                                                      \
  }                                                                                                              \
  template <class T, unsigned n, class U, __coxa::require_scalar_for<U, T, allowed> = 0>                         \
  __COXA_ANYWHERE constexpr __COXA_VECTOR operator op(const __COXA_VECTOR& a, U b) noexcept {                    \
    return __coxa::zip<__coxa::Name>(a, make_vector_type<T, n>(static_cast<T>(b)));                              \
  }                                                                                                              \
  template <class T, unsigned n, class U, __coxa::require_scalar_for<U, T, allowed> = 0>                         \
  __COXA_ANYWHERE constexpr __COXA_VECTOR operator op(U a, const __COXA_VECTOR& b) noexcept {                    \
    return __coxa::zip<__coxa::Name>(make_vector_type<T, n>(static_cast<T>(a)), b);                              \
  }                                                                                                              \
  template <class T, unsigned n, __coxa::require<allowed> = 0>                                                   \
  __COXA_ANYWHERE __COXA_VECTOR& operator op## = (__COXA_VECTOR & a, const __COXA_VECTOR& b) noexcept {          \
    return a = __coxa::zip<__coxa::Name>(a, b);                                                                  \
  }

// HIP gives only these four a compound assignment from a scalar.
#define __COXA_VECTOR_ARITHMETIC(op, Name)                                              \
  __COXA_VECTOR_OPERATOR(op, Name, (n > 0))                                             \
  template <class T, unsigned n, class U, __coxa::require_scalar_for<U, T> = 0>         \
  __COXA_ANYWHERE __COXA_VECTOR& operator op## = (__COXA_VECTOR & a, U b) noexcept {    \
    return a = __coxa::zip<__coxa::Name>(a, make_vector_type<T, n>(static_cast<T>(b))); \
  }

__COXA_VECTOR_ARITHMETIC(+, Add)
__COXA_VECTOR_ARITHMETIC(-, Subtract)
__COXA_VECTOR_ARITHMETIC(*, Multiply)
__COXA_VECTOR_ARITHMETIC(/, Divide)
__COXA_VECTOR_OPERATOR(%, Remainder, __hip_internal::is_integral<T>::value)
__COXA_VECTOR_OPERATOR(&, And, __hip_internal::is_integral<T>::value)
__COXA_VECTOR_OPERATOR(|, Or, __hip_internal::is_integral<T>::value)
__COXA_VECTOR_OPERATOR(^, Xor, __hip_internal::is_integral<T>::value)
__COXA_VECTOR_OPERATOR(<<, ShiftLeft, __hip_internal::is_integral<T>::value)
__COXA_VECTOR_OPERATOR(>>, ShiftRight, __hip_internal::is_integral<T>::value)

template <class T, unsigned n, __coxa::require<__hip_internal::is_signed<T>::value> = 0>
__COXA_ANYWHERE __COXA_VECTOR operator-(__COXA_VECTOR a) noexcept {
  for (unsigned i = 0; i < n; ++i) a[i] = static_cast<T>(-a[i]);
  return a;
}

template <class T, unsigned n, __coxa::require<__hip_internal::is_integral<T>::value> = 0>
__COXA_ANYWHERE constexpr __COXA_VECTOR operator~(const __COXA_VECTOR& a) noexcept {
  return a ^ static_cast<T>(-1);
}

template <class T>
__COXA_ANYWHERE constexpr bool operator==(const HIP_vector_type<T, 1>& a, const HIP_vector_type<T, 1>& b) noexcept {
  return a.x == b.x;
}
template <class T>
__COXA_ANYWHERE constexpr bool operator==(const HIP_vector_type<T, 2>& a, const HIP_vector_type<T, 2>& b) noexcept {
  return a.x == b.x && a.y == b.y;
}
template <class T>
__COXA_ANYWHERE constexpr bool operator==(const HIP_vector_type<T, 3>& a, const HIP_vector_type<T, 3>& b) noexcept {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}
template <class T>
__COXA_ANYWHERE constexpr bool operator==(const HIP_vector_type<T, 4>& a, const HIP_vector_type<T, 4>& b) noexcept {
  return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}
template <class T, unsigned n, __coxa::require<(n > 4)> = 0>
__COXA_ANYWHERE bool operator==(const __COXA_VECTOR& a, const __COXA_VECTOR& b) noexcept {
  unsigned i = 0;
  while (i < n && a[i] == b[i]) ++i;
  return i == n;
}
template <class T, unsigned n, class U, __coxa::require_scalar_for<U, T> = 0>
__COXA_ANYWHERE constexpr bool operator==(const __COXA_VECTOR& a, U b) noexcept {
  return a == make_vector_type<T, n>(static_cast<T>(b));
}
template <class T, unsigned n, class U, __coxa::require_scalar_for<U, T> = 0>
__COXA_ANYWHERE constexpr bool operator==(U a, const __COXA_VECTOR& b) noexcept {
  return b == a;
}
template <class T, unsigned n>
__COXA_ANYWHERE constexpr bool operator!=(const __COXA_VECTOR& a, const __COXA_VECTOR& b) noexcept {
  return !(a == b);
}
template <class T, unsigned n, class U, __coxa::require_scalar_for<U, T> = 0>
__COXA_ANYWHERE constexpr bool operator!=(const __COXA_VECTOR& a, U b) noexcept {
  return !(a == b);
}
template <class T, unsigned n, class U, __coxa::require_scalar_for<U, T> = 0>
__COXA_ANYWHERE constexpr bool operator!=(U a, const __COXA_VECTOR& b) noexcept {
  return !(b == a);
}

#undef __COXA_VECTOR_ARITHMETIC
#undef __COXA_VECTOR_OPERATOR
#undef __COXA_VECTOR
