// The functions that half and bfloat16 have in common. There is no include guard: each type's header includes this
// once, after defining
//   __COXA_ONE, __COXA_TWO       the scalar type and the pair of them;
//   __COXA_NAMED(before, after)  a function name with the type's own name in the middle;
//   __COXA_FRACTION_BITS         the width of the scalar's fraction;
//   __COXA_HALF_YIELDS, __COXA_BFLOAT_YIELDS  for its own type __COXA_YIELDS, and for the other nothing;
//   __coxa::operand(scalar)      its value, in the type that arithmetic on it is done in.
// They are plain overloads, as in HIP, so that arguments convert implicitly.

// Bits.
__COXA_ANYWHERE short __COXA_NAMED(__, _as_short)(__COXA_ONE a) { return __coxa::bit_cast<short>(a); }
__COXA_ANYWHERE unsigned short __COXA_NAMED(__, _as_ushort)(__COXA_ONE a) {
  return __coxa::bit_cast<unsigned short>(a);
}
__COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__short_as_, )(short bits) { return __coxa::bit_cast<__COXA_ONE>(bits); }
__COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__ushort_as_, )(unsigned short bits) {
  return __coxa::bit_cast<__COXA_ONE>(bits);
}
#define __COXA_BITS __COXA_NAMED(__, _as_ushort)
#define __COXA_FROM_BITS(bits) __COXA_NAMED(__ushort_as_, )(static_cast<unsigned short>(bits))
#define __COXA_FLOAT(a) static_cast<float>(__coxa::operand(a))

// Conversions.
#define __COXA_ROUNDED(x, rounding) \
  __COXA_FROM_BITS(__coxa::round_to_16_bits<__COXA_FRACTION_BITS>(x, __coxa::Rounding::rounding))
__COXA_ANYWHERE float __COXA_NAMED(__, 2float)(__COXA_ONE a) { return __COXA_FLOAT(a); }
__COXA_HALF_YIELDS __COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__double2, )(double x) { return __COXA_ONE(x); }
__COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__float2, )(float x) { return __COXA_ONE(x); }
__COXA_BFLOAT_YIELDS __COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__float2, _rn)(float x) { return __COXA_ONE(x); }
__COXA_BFLOAT_YIELDS __COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__float2, _rd)(float x) { return __COXA_ROUNDED(x, down); }
__COXA_BFLOAT_YIELDS __COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__float2, _ru)(float x) { return __COXA_ROUNDED(x, up); }
__COXA_BFLOAT_YIELDS __COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__float2, _rz)(float x) {
  return __COXA_ROUNDED(x, toward_zero);
}

#define __COXA_INTEGER_CONVERSION(yields, name, Integer, suffix, rounding)                       \
  __COXA_BFLOAT_YIELDS __COXA_ANYWHERE Integer __COXA_NAMED(__, 2##name##suffix)(__COXA_ONE a) { \
    return __coxa::round_to_integer<Integer>(__COXA_FLOAT(a), __coxa::Rounding::rounding);       \
  }                                                                                              \
  yields __COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__##name##2, suffix)(Integer x) {               \
    return __COXA_ROUNDED(__coxa::integer_to_double(x), rounding);                               \
  }
#define __COXA_INTEGER_CONVERSIONS(nearest_yields, name, Integer)             \
  __COXA_INTEGER_CONVERSION(nearest_yields, name, Integer, _rn, nearest_even) \
  __COXA_INTEGER_CONVERSION(__COXA_BFLOAT_YIELDS, name, Integer, _rd, down)   \
  __COXA_INTEGER_CONVERSION(__COXA_BFLOAT_YIELDS, name, Integer, _ru, up)     \
  __COXA_INTEGER_CONVERSION(__COXA_BFLOAT_YIELDS, name, Integer, _rz, toward_zero)
__COXA_INTEGER_CONVERSIONS(__COXA_BFLOAT_YIELDS, short, short)
__COXA_INTEGER_CONVERSIONS(__COXA_BFLOAT_YIELDS, ushort, unsigned short)
__COXA_INTEGER_CONVERSIONS(, int, int)
__COXA_INTEGER_CONVERSIONS(__COXA_BFLOAT_YIELDS, uint, unsigned)
__COXA_INTEGER_CONVERSIONS(__COXA_BFLOAT_YIELDS, ll, long long)
__COXA_INTEGER_CONVERSIONS(__COXA_BFLOAT_YIELDS, ull, unsigned long long)

// Making pairs and taking them apart.
__COXA_BFLOAT_YIELDS __COXA_ANYWHERE __COXA_TWO __COXA_NAMED(make_, 2)(__COXA_ONE low, __COXA_ONE high) {
  return {low, high};
}
__COXA_ANYWHERE __COXA_TWO __COXA_NAMED(__halves2, 2)(__COXA_ONE low, __COXA_ONE high) { return {low, high}; }
__COXA_BFLOAT_YIELDS __COXA_ANYWHERE __COXA_TWO __COXA_NAMED(__floats2, 2_rn)(float low, float high) {
  return {__COXA_ONE(low), __COXA_ONE(high)};
}
__COXA_BFLOAT_YIELDS __COXA_ANYWHERE __COXA_TWO __COXA_NAMED(__float2, 2_rn)(float x) {
  return {__COXA_ONE(x), __COXA_ONE(x)};
}
__COXA_ANYWHERE __COXA_TWO __COXA_NAMED(__float22, 2_rn)(float2 v) { return {__COXA_ONE(v.x), __COXA_ONE(v.y)}; }
__COXA_ANYWHERE float2 __COXA_NAMED(__, 22float2)(__COXA_TWO a) { return {__COXA_FLOAT(a.x), __COXA_FLOAT(a.y)}; }
__COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__low2, )(__COXA_TWO a) { return a.x; }
__COXA_ANYWHERE __COXA_ONE __COXA_NAMED(__high2, )(__COXA_TWO a) { return a.y; }
__COXA_ANYWHERE __COXA_TWO __COXA_NAMED(__low2, 2)(__COXA_TWO a) { return {a.x, a.x}; }
__COXA_ANYWHERE __COXA_TWO __COXA_NAMED(__high2, 2)(__COXA_TWO a) { return {a.y, a.y}; }
__COXA_ANYWHERE __COXA_TWO __COXA_NAMED(__lows2, 2)(__COXA_TWO a, __COXA_TWO b) { return {a.x, b.x}; }
__COXA_ANYWHERE __COXA_TWO __COXA_NAMED(__highs2, 2)(__COXA_TWO a, __COXA_TWO b) { return {a.y, b.y}; }
__COXA_ANYWHERE __COXA_TWO __lowhigh2highlow(__COXA_TWO a) { return {a.y, a.x}; }
__COXA_ANYWHERE float __low2float(__COXA_TWO a) { return __COXA_FLOAT(a.x); }
__COXA_ANYWHERE float __high2float(__COXA_TWO a) { return __COXA_FLOAT(a.y); }

// Comparisons. The `u` forms are also true if either side is NaN. A pair gives 1.0 or 0.0 for each half, or with the
// `b` forms whether both halves hold.
#define __COXA_TRUTH(condition) __COXA_ONE((condition) ? 1.0f : 0.0f)
#define __COXA_COMPARISON(pair_yields, name, condition)                                   \
  __COXA_ANYWHERE bool __h##name(__COXA_ONE left, __COXA_ONE right) {                     \
    const auto a = __coxa::operand(left), b = __coxa::operand(right);                     \
    return condition;                                                                     \
  }                                                                                       \
  __COXA_ANYWHERE bool __hb##name##2(__COXA_TWO a, __COXA_TWO b) {                        \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                    \
  }                                                                                       \
  pair_yields __COXA_ANYWHERE __COXA_TWO __h##name##2(__COXA_TWO a, __COXA_TWO b) {       \
    return {__COXA_TRUTH(__h##name(a.x, b.x)), __COXA_TRUTH(__h##name(a.y, b.y))};        \
  }                                                                                       \
  __COXA_YIELDS __COXA_ANYWHERE unsigned __h##name##2_mask(__COXA_TWO a, __COXA_TWO b) {  \
    return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0); \
  }
__COXA_COMPARISON(, eq, a == b)
__COXA_COMPARISON(, ne, (a < b) || (a > b))
__COXA_COMPARISON(, lt, a < b)
__COXA_COMPARISON(, le, a <= b)
__COXA_COMPARISON(, gt, a > b)
__COXA_COMPARISON(, ge, a >= b)
__COXA_COMPARISON(__COXA_BFLOAT_YIELDS, equ, !(a < b) && !(a > b))
__COXA_COMPARISON(__COXA_BFLOAT_YIELDS, neu, a != b)
__COXA_COMPARISON(__COXA_BFLOAT_YIELDS, ltu, !(a >= b))
__COXA_COMPARISON(__COXA_BFLOAT_YIELDS, leu, !(a > b))
__COXA_COMPARISON(__COXA_BFLOAT_YIELDS, gtu, !(a <= b))
__COXA_COMPARISON(__COXA_BFLOAT_YIELDS, geu, !(a < b))

#define __COXA_INFINITY (0x7fff >> __COXA_FRACTION_BITS << __COXA_FRACTION_BITS)
__COXA_ANYWHERE bool __hisnan(__COXA_ONE a) { return (__COXA_BITS(a) & 0x7fff) > __COXA_INFINITY; }
__COXA_ANYWHERE bool __hisinf(__COXA_ONE a) { return (__COXA_BITS(a) & 0x7fff) == __COXA_INFINITY; }
__COXA_ANYWHERE __COXA_TWO __hisnan2(__COXA_TWO a) {
  return {__COXA_TRUTH(__hisnan(a.x)), __COXA_TRUTH(__hisnan(a.y))};
}
__COXA_BFLOAT_YIELDS __COXA_ANYWHERE __COXA_TWO __hisinf2(__COXA_TWO a) {
  return {__COXA_TRUTH(__hisinf(a.x)), __COXA_TRUTH(__hisinf(a.y))};
}

// Arithmetic. The _sat forms clamp to [0, 1] and keep a NaN. The _rn forms are never fused with a neighbour.
#define __COXA_UNARY(where, one, two, result)           \
  where __COXA_ONE one(__COXA_ONE a) { return result; } \
  where __COXA_TWO two(__COXA_TWO a) { return {one(a.x), one(a.y)}; }
#define __COXA_BINARY(one_yields, two_yields, one, two, ...)                             \
  one_yields __COXA_ANYWHERE __COXA_ONE one(__COXA_ONE a, __COXA_ONE b) { __VA_ARGS__; } \
  two_yields __COXA_ANYWHERE __COXA_TWO two(__COXA_TWO a, __COXA_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define __COXA_TERNARY(yields, one, two, result)                                                     \
  yields __COXA_ANYWHERE __COXA_ONE one(__COXA_ONE a, __COXA_ONE b, __COXA_ONE c) { return result; } \
  yields __COXA_ANYWHERE __COXA_TWO two(__COXA_TWO a, __COXA_TWO b, __COXA_TWO c) {                  \
    return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                                                 \
  }
#ifdef __clang__
#define __COXA_UNFUSED _Pragma("clang fp contract(off)")
#else
#define __COXA_UNFUSED
#endif
#define __COXA_APPLY(op) __COXA_ONE(__coxa::operand(a) op __coxa::operand(b))
#define __COXA_ARITHMETIC(name, op)                                                  \
  __COXA_BINARY(, , name, name##2, return __COXA_APPLY(op))                          \
  __COXA_BINARY(, , name##_rn, name##2_rn, __COXA_UNFUSED return __COXA_APPLY(op))   \
  __COXA_BINARY(__COXA_BFLOAT_YIELDS, __COXA_BFLOAT_YIELDS, name##_sat, name##2_sat, \
                return __coxa::saturate(__COXA_APPLY(op)))

namespace __coxa {
__COXA_ANYWHERE __COXA_ONE saturate(__COXA_ONE a) {
  return operand(a) > 1 ? __COXA_ONE(1.0f) : operand(a) < 0 ? __COXA_ONE(0.0f) : a;
}
}  // namespace __coxa

__COXA_ARITHMETIC(__hadd, +)
__COXA_ARITHMETIC(__hsub, -)
__COXA_ARITHMETIC(__hmul, *)
__COXA_BINARY(, , __hdiv, __h2div, return __COXA_APPLY(/))
__COXA_TERNARY(, __hfma, __hfma2,
               __COXA_ONE(__coxa::multiply_add(__coxa::operand(a), __coxa::operand(b), __coxa::operand(c))))
__COXA_TERNARY(__COXA_BFLOAT_YIELDS, __hfma_sat, __hfma2_sat, __coxa::saturate(__hfma(a, b, c)))
__COXA_UNARY(__COXA_ANYWHERE, __hneg, __hneg2, __COXA_FROM_BITS(__COXA_BITS(a) ^ 0x8000))
__COXA_UNARY(__COXA_ANYWHERE, __habs, __habs2, __COXA_FROM_BITS(__COXA_BITS(a) & 0x7fff))

// -0 counts as less than +0. The plain forms pass over a NaN; the _nan forms give one.
__COXA_BINARY(, __COXA_HALF_YIELDS, __hmax, __hmax2,
              return __heq(a, b)                  ? __COXA_FROM_BITS(__COXA_BITS(a) & __COXA_BITS(b))
                     : __hisnan(b) || __hgt(a, b) ? a
                                                  : b)
__COXA_BINARY(, __COXA_HALF_YIELDS, __hmin, __hmin2,
              return __heq(a, b)                  ? __COXA_FROM_BITS(__COXA_BITS(a) | __COXA_BITS(b))
                     : __hisnan(b) || __hlt(a, b) ? a
                                                  : b)
__COXA_BINARY(__COXA_BFLOAT_YIELDS, __COXA_YIELDS, __hmax_nan, __hmax2_nan,
              return __hisnan(a)   ? a
                     : __hisnan(b) ? b
                                   : __hmax(a, b))
__COXA_BINARY(__COXA_BFLOAT_YIELDS, __COXA_YIELDS, __hmin_nan, __hmin2_nan,
              return __hisnan(a)   ? a
                     : __hisnan(b) ? b
                                   : __hmin(a, b))

#ifndef __COXA_NO_OPERATORS
#define __COXA_OPERATOR(T, op, function)                                           \
  __COXA_ANYWHERE T operator op(const T& a, const T& b) { return function(a, b); } \
  __COXA_ANYWHERE T& operator op## = (T & a, const T& b) { return a = function(a, b); }
#define __COXA_STEP(T, op, step, one)                         \
  __COXA_ANYWHERE T& operator op(T& a) { return a step one; } \
  __COXA_ANYWHERE T operator op(T& a, int) {                  \
    const T before = a;                                       \
    a step one;                                               \
    return before;                                            \
  }
#define __COXA_OPERATORS(T, two, both, divide, one)                                             \
  __COXA_OPERATOR(T, +, __hadd##two)                                                            \
  __COXA_OPERATOR(T, -, __hsub##two)                                                            \
  __COXA_OPERATOR(T, *, __hmul##two)                                                            \
  __COXA_OPERATOR(T, /, divide)                                                                 \
  __COXA_STEP(T, ++, +=, one)                                                                   \
  __COXA_STEP(T, --, -=, one)                                                                   \
  __COXA_ANYWHERE T operator+(const T& a) { return a; }                                         \
  __COXA_ANYWHERE T operator-(const T& a) { return __hneg##two(a); }                            \
  __COXA_ANYWHERE bool operator==(const T& a, const T& b) { return __h##both##eq##two(a, b); }  \
  __COXA_ANYWHERE bool operator!=(const T& a, const T& b) { return !__h##both##eq##two(a, b); } \
  __COXA_ANYWHERE bool operator<(const T& a, const T& b) { return __h##both##lt##two(a, b); }   \
  __COXA_ANYWHERE bool operator<=(const T& a, const T& b) { return __h##both##le##two(a, b); }  \
  __COXA_ANYWHERE bool operator>(const T& a, const T& b) { return __h##both##gt##two(a, b); }   \
  __COXA_ANYWHERE bool operator>=(const T& a, const T& b) { return __h##both##ge##two(a, b); }
namespace __coxa {
namespace narrow {
__COXA_OPERATORS(__COXA_ONE, , , __hdiv, __COXA_ONE(1.0f))
__COXA_OPERATORS(__COXA_TWO, 2, b, __h2div, __COXA_NAMED(__float2, 2_rn)(1.0f))
}  // namespace narrow
}  // namespace __coxa
#endif

#ifdef __COXA_KERNEL_LANGUAGE

// Mathematics, done in float and then rounded.
#define __COXA_MATH(name, function) \
  __COXA_UNARY(__COXA_DEVICE, h##name, h2##name, __COXA_ONE(function(__COXA_FLOAT(a))))
__COXA_MATH(ceil, ceilf)
__COXA_MATH(floor, floorf)
__COXA_MATH(rint, rintf)
__COXA_MATH(trunc, truncf)
__COXA_MATH(sin, sinf)
__COXA_MATH(cos, cosf)
__COXA_MATH(exp, expf)
__COXA_MATH(exp2, exp2f)
__COXA_MATH(exp10, exp10f)
__COXA_MATH(log, logf)
__COXA_MATH(log2, log2f)
__COXA_MATH(log10, log10f)
__COXA_MATH(sqrt, sqrtf)
__COXA_MATH(rsqrt, rsqrtf)
__COXA_MATH(rcp, __frcp_rn)
__COXA_UNARY(__COXA_YIELDS __COXA_DEVICE, htanh, h2tanh, __COXA_ONE(tanhf(__COXA_FLOAT(a))))

__COXA_SHUFFLES(, __COXA_ONE)
__COXA_SHUFFLES(__COXA_BFLOAT_YIELDS, __COXA_TWO)

#define __COXA_MEMORY_FUNCTIONS(T, Bits, add)                                        \
  __COXA_BFLOAT_YIELDS __COXA_DEVICE T __ldcg(const T* address) { return *address; } \
  __COXA_BFLOAT_YIELDS __COXA_DEVICE T __ldca(const T* address) { return *address; } \
  __COXA_BFLOAT_YIELDS __COXA_DEVICE T __ldcs(const T* address) { return *address; } \
  namespace __coxa {                                                                 \
  __COXA_DEVICE T add_by_swapping(T* address, T value) {                             \
    return atomic_update<Bits>(address, [=](T old) { return add(old, value); });     \
  }                                                                                  \
  }                                                                                  \
  __COXA_YIELDS __COXA_DEVICE T atomicAdd(T* address, T value) { return __coxa::add_by_swapping(address, value); }
__COXA_MEMORY_FUNCTIONS(__COXA_ONE, unsigned short, __hadd)
__COXA_MEMORY_FUNCTIONS(__COXA_TWO, unsigned, __hadd2)

__COXA_DEVICE __COXA_ONE unsafeAtomicAdd(__COXA_ONE* address, __COXA_ONE value) {
  return __coxa::add_by_swapping(address, value);
}

// It uses the target's instruction, which may do nothing on fine-grained memory.
__COXA_DEVICE __COXA_TWO unsafeAtomicAdd(__COXA_TWO* address, __COXA_TWO value) {
#if (defined(__COXA_CDNA3) || defined(__GFX12__)) && __COXA_FRACTION_BITS == 7
  using Pair = short __attribute__((ext_vector_type(2)));
  return __coxa::bit_cast<__COXA_TWO>(
      __builtin_amdgcn_flat_atomic_fadd_v2bf16(reinterpret_cast<Pair*>(address), __coxa::bit_cast<Pair>(value)));
#elif defined(__COXA_CDNA3) || defined(__GFX12__)
  using Pair = _Float16 __attribute__((ext_vector_type(2)));
  return __coxa::bit_cast<__COXA_TWO>(
      __builtin_amdgcn_flat_atomic_fadd_v2f16(reinterpret_cast<Pair*>(address), __coxa::bit_cast<Pair>(value)));
#elif defined(__gfx90a__) && __COXA_FRACTION_BITS == 10
  // This target has the instruction only for addresses known to be global.
  if (__builtin_amdgcn_is_shared(address) || __builtin_amdgcn_is_private(address))
    return __coxa::add_by_swapping(address, value);
  using Pair = _Float16 __attribute__((ext_vector_type(2)));
  return __coxa::bit_cast<__COXA_TWO>(__builtin_amdgcn_global_atomic_fadd_v2f16(
      (__attribute__((address_space(1))) Pair*)address, __coxa::bit_cast<Pair>(value)));
#else
  return __coxa::add_by_swapping(address, value);
#endif
}

#endif

#undef __COXA_APPLY
#undef __COXA_ARITHMETIC
#undef __COXA_BINARY
#undef __COXA_BITS
#undef __COXA_COMPARISON
#undef __COXA_FLOAT
#undef __COXA_FROM_BITS
#undef __COXA_INFINITY
#undef __COXA_INTEGER_CONVERSION
#undef __COXA_INTEGER_CONVERSIONS
#undef __COXA_MATH
#undef __COXA_MEMORY_FUNCTIONS
#undef __COXA_OPERATOR
#undef __COXA_OPERATORS
#undef __COXA_ROUNDED
#undef __COXA_STEP
#undef __COXA_TERNARY
#undef __COXA_TRUTH
#undef __COXA_UNARY
#undef __COXA_UNFUSED
#undef __COXA_BFLOAT_YIELDS
#undef __COXA_FRACTION_BITS
#undef __COXA_HALF_YIELDS
#undef __COXA_NAMED
#undef __COXA_NO_OPERATORS
#undef __COXA_ONE
#undef __COXA_TWO
