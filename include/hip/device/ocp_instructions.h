// The conversions of ocp_format.h by gfx950's instructions, which take one, two or 32 elements at a time.
#pragma once

#include <hip/device/ocp_format.h>

namespace __coxa {
namespace ocp {

// One instruction's worth. `encode` gives codes in its result's low bits, and `decode` takes them there.
template <Element element, class T>
struct Step;

#define __COXA_CVT(name) __builtin_amdgcn_cvt_scalef32_##name
#define __COXA_WHOLE(vector) vector
#define __COXA_APART(vector) vector[0], vector[1]

// `spread` passes a pair as its instruction wants it.
#define __COXA_FP8_STEP(element, narrow, T, name, wide, spread)                                                     \
  template <>                                                                                                       \
  struct Step<Element::element, T> {                                                                                \
    using Numbers = __amd_##name##x2_storage_t;                                                                     \
    using Pack = unsigned short;                                                                                    \
    __COXA_DEVICE static Pack encode(Numbers x, float scale, Nearest) {                                             \
      return prefix_of<Pack>(__COXA_CVT(pk_##narrow##_##wide)(__amd_shortx2_storage_t{}, spread(x), scale, false)); \
    }                                                                                                               \
    __COXA_DEVICE static Pack encode(Numbers x, float scale, Stochastic rounding) {                                 \
      const int low = __COXA_CVT(sr_##narrow##_##wide)(0, x[0], rounding.seed, scale, 0);                           \
      return static_cast<Pack>(__COXA_CVT(sr_##narrow##_##wide)(low, x[1], rounding.seed, scale, 1));               \
    }                                                                                                               \
    __COXA_DEVICE static Numbers decode(Pack codes, float scale) {                                                  \
      return __COXA_CVT(pk_##wide##_##narrow)(codes, scale, false);                                                 \
    }                                                                                                               \
  };

#define __COXA_FP4_STEP(T, name, wide, spread)                                               \
  template <>                                                                                \
  struct Step<Element::e2m1, T> {                                                            \
    using Numbers = __amd_##name##x2_storage_t;                                              \
    using Pack = unsigned char;                                                              \
    __COXA_DEVICE static Pack encode(Numbers x, float scale, Nearest) {                      \
      return static_cast<Pack>(__COXA_CVT(pk_fp4_##wide)(0, spread(x), scale, 0));           \
    }                                                                                        \
    __COXA_DEVICE static Pack encode(Numbers x, float scale, Stochastic rounding) {          \
      return static_cast<Pack>(__COXA_CVT(sr_pk_fp4_##wide)(0, x, rounding.seed, scale, 0)); \
    }                                                                                        \
    __COXA_DEVICE static Numbers decode(Pack codes, float scale) {                           \
      return __COXA_CVT(pk_##wide##_fp4)(codes, scale, 0);                                   \
    }                                                                                        \
  };

#define __COXA_FP6_STEP(element, narrow, T, name, wide, nearest)                                                  \
  template <>                                                                                                     \
  struct Step<Element::element, T> {                                                                              \
    using Numbers = __amd_##name##x32_storage_t;                                                                  \
    using Pack = __amd_fp6x32_storage_t;                                                                          \
    __COXA_DEVICE static Pack encode(Numbers x, float scale, Nearest) { return nearest(narrow, wide, x, scale); } \
    __COXA_DEVICE static Pack encode(Numbers x, float scale, Stochastic rounding) {                               \
      return __COXA_CVT(sr_pk32_##narrow##_##wide)(x, rounding.seed, scale);                                      \
    }                                                                                                             \
    __COXA_DEVICE static Numbers decode(Pack codes, float scale) {                                                \
      return __COXA_CVT(pk32_##wide##_##narrow)(codes, scale);                                                    \
    }                                                                                                             \
  };
#define __COXA_IN_ORDER(narrow, wide, x, scale) __COXA_CVT(pk32_##narrow##_##wide)(x, scale)
// The instruction for floats takes two vectors, and interleaves them.
#define __COXA_INTERLEAVED(narrow, wide, x, scale) __COXA_CVT(2xpk16_##narrow##_##wide)(x.even, x.odd, scale)

#define __COXA_STEPS(T, name, wide, spread, nearest) \
  __COXA_FP8_STEP(e4m3, fp8, T, name, wide, spread)  \
  __COXA_FP8_STEP(e5m2, bf8, T, name, wide, spread)  \
  __COXA_FP6_STEP(e2m3, fp6, T, name, wide, nearest) \
  __COXA_FP6_STEP(e3m2, bf6, T, name, wide, nearest) \
  __COXA_FP4_STEP(T, name, wide, spread)
__COXA_STEPS(float, float, f32, __COXA_APART, __COXA_INTERLEAVED)
__COXA_STEPS(_Float16, fp16, f16, __COXA_WHOLE, __COXA_IN_ORDER)
__COXA_STEPS(__bf16, bf16, bf16, __COXA_WHOLE, __COXA_IN_ORDER)

#undef __COXA_STEPS
#undef __COXA_INTERLEAVED
#undef __COXA_IN_ORDER
#undef __COXA_FP6_STEP
#undef __COXA_FP4_STEP
#undef __COXA_FP8_STEP
#undef __COXA_APART
#undef __COXA_WHOLE
#undef __COXA_CVT

// The same interface as Arithmetic.
template <Element element>
struct Instructions {
  static constexpr int kStride = width(element) == 6 ? 32 : 2;

  template <int count, class T, class Way>
  __COXA_DEVICE static Codes encode(const Values<T>& values, __amd_scale_t scale, Way rounding) {
    using One = Step<element, T>;
    typename One::Numbers numbers[32 / kStride];
    typename One::Pack packs[32 / kStride] = {};
    __builtin_memcpy(numbers, values.at, sizeof numbers);
    for (int i = 0; i * kStride < count; ++i) packs[i] = One::encode(numbers[i], __amd_scale_to_float(scale), rounding);
    return prefix_of<Codes>(packs);
  }

  template <int count, class T>
  __COXA_DEVICE static Values<T> decode(const Codes& codes, __amd_scale_t scale) {
    using One = Step<element, T>;
    typename One::Numbers numbers[32 / kStride] = {};
    typename One::Pack packs[32 / kStride];
    __builtin_memcpy(packs, codes.word, sizeof packs);
    for (int i = 0; i * kStride < count; ++i) numbers[i] = One::decode(packs[i], __amd_scale_to_float(scale));
    return prefix_of<Values<T>>(numbers);
  }
};

}  // namespace ocp
}  // namespace __coxa
