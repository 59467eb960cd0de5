// The __amd_ functions of hip_ext_ocp.h. Going to a narrow format divides by the scale, and coming back multiplies.
#pragma once

#include <hip/device/ocp_format.h>

#if HIP_ENABLE_GFX950_OCP_BUILTINS
#include <hip/device/ocp_instructions.h>
#endif

namespace __coxa {
namespace ocp {

#if HIP_ENABLE_GFX950_OCP_BUILTINS
template <Element element>
using Converter = Instructions<element>;
#else
template <Element element>
using Converter = Arithmetic<element>;
#endif

// An interpretation chooses between the two formats of one width.
template <class Interpretation>
struct Choice;
template <>
struct Choice<__amd_fp8_interpretation_t> {
  using First = Converter<Element::e4m3>;
  using Second = Converter<Element::e5m2>;
};
template <>
struct Choice<__amd_fp6_interpretation_t> {
  using First = Converter<Element::e2m3>;
  using Second = Converter<Element::e3m2>;
};
template <>
struct Choice<__amd_fp4_interpretation_t> {
  using First = Converter<Element::e2m1>;
  using Second = First;
};

// `Numbers` is a T or a vector of them.
template <class T, class Numbers, class Kind, class Way>
__COXA_ANYWHERE Codes encode(const Numbers& numbers, Kind kind, __amd_scale_t scale, Way rounding) {
  constexpr int kCount = sizeof(Numbers) / (sizeof(T));
  const auto values = prefix_of<Values<T>>(numbers);
  return kind == 0 ? Choice<Kind>::First::template encode<kCount>(values, scale, rounding)
                   : Choice<Kind>::Second::template encode<kCount>(values, scale, rounding);
}

template <class T, class Numbers, class Pack, class Kind>
__COXA_ANYWHERE Numbers decode(const Pack& pack, Kind kind, __amd_scale_t scale) {
  constexpr int kCount = sizeof(Numbers) / (sizeof(T));
  const auto codes = prefix_of<Codes>(pack);
  return prefix_of<Numbers>(kind == 0 ? Choice<Kind>::First::template decode<kCount, T>(codes, scale)
                                      : Choice<Kind>::Second::template decode<kCount, T>(codes, scale));
}

}  // namespace ocp
}  // namespace __coxa

// Making packs and taking them apart.
__COXA_ANYWHERE __amd_fp8x2_storage_t __amd_create_fp8x2(__amd_fp8_storage_t x, __amd_fp8_storage_t y) {
  return static_cast<__amd_fp8x2_storage_t>(x | y << 8);
}
__COXA_ANYWHERE __amd_fp4x2_storage_t __amd_create_fp4x2(unsigned char x, unsigned char y) {
  return static_cast<__amd_fp4x2_storage_t>(x | y << 4);
}
#define __COXA_EIGHT_FROM_PAIRS(fp)                                                              \
  __COXA_ANYWHERE __amd_##fp##x8_storage_t __amd_create_##fp##x8(                                \
      __amd_##fp##x2_storage_t x, __amd_##fp##x2_storage_t y, __amd_##fp##x2_storage_t z,        \
      __amd_##fp##x2_storage_t w) {                                                              \
    const __amd_##fp##x2_storage_t pairs[] = {x, y, z, w};                                       \
    return __coxa::bit_cast<__amd_##fp##x8_storage_t>(pairs);                                    \
  }                                                                                              \
  __COXA_ANYWHERE __amd_##fp##x2_storage_t __amd_extract_##fp##x2(__amd_##fp##x8_storage_t pack, \
                                                                  __SIZE_TYPE__ index) {         \
    const auto bits = __coxa::ocp::prefix_of<unsigned long long>(pack);                          \
    return static_cast<__amd_##fp##x2_storage_t>(bits >> index * 2 * sizeof pack);               \
  }
__COXA_EIGHT_FROM_PAIRS(fp8)
__COXA_EIGHT_FROM_PAIRS(fp4)
#undef __COXA_EIGHT_FROM_PAIRS
__COXA_ANYWHERE __amd_fp8_storage_t __amd_extract_fp8(__amd_fp8x2_storage_t pair, __SIZE_TYPE__ index) {
  return static_cast<__amd_fp8_storage_t>(index ? pair >> 8 : pair);
}
__COXA_ANYWHERE unsigned char __amd_extract_fp4(__amd_fp4x2_storage_t pair, __SIZE_TYPE__ index) {
  return static_cast<unsigned char>(index ? pair >> 4 : pair & 0xf);
}

// The scaled conversions. `name` is float, fp16 or bf16, `fp` is fp8, fp6 or fp4, and `count` is x2, x8, x16, x32 or
// nothing.
#define __COXA_SCALED(T, name, Numbers, fp, count, to_yields, stochastic_yields, back_yields)                          \
  to_yields __COXA_ANYWHERE __amd_##fp##count##_storage_t __amd_cvt_##name##count##_to_##fp##count##_scale(            \
      Numbers x, __amd_##fp##_interpretation_t kind, __amd_scale_t scale) {                                            \
    return __coxa::ocp::prefix_of<__amd_##fp##count##_storage_t>(                                                      \
        __coxa::ocp::encode<T>(x, kind, scale, __coxa::ocp::Nearest{}));                                               \
  }                                                                                                                    \
  stochastic_yields __COXA_ANYWHERE __amd_##fp##count##_storage_t __amd_cvt_##name##count##_to_##fp##count##_sr_scale( \
      Numbers x, __amd_##fp##_interpretation_t kind, unsigned seed, __amd_scale_t scale) {                             \
    return __coxa::ocp::prefix_of<__amd_##fp##count##_storage_t>(                                                      \
        __coxa::ocp::encode<T>(x, kind, scale, __coxa::ocp::Stochastic{seed}));                                        \
  }                                                                                                                    \
  back_yields __COXA_ANYWHERE Numbers __amd_cvt_##fp##count##_to_##name##count##_scale(                                \
      __amd_##fp##count##_storage_t pack, __amd_##fp##_interpretation_t kind, __amd_scale_t scale) {                   \
    return __coxa::ocp::decode<T, Numbers>(pack, kind, scale);                                                         \
  }
#define __COXA_SCALED_PACK(T, name, fp, count, ...) \
  __COXA_SCALED(T, name, __amd_##name##count##_storage_t, fp, count, __VA_ARGS__)
#define __COXA_ALL_SCALED(T, name, narrow_yields)                       \
  __COXA_SCALED(T, name, T, fp8, , __COXA_YIELDS, , )                   \
  __COXA_SCALED_PACK(T, name, fp8, x2, , __COXA_YIELDS, )               \
  __COXA_SCALED_PACK(T, name, fp8, x8, , , )                            \
  __COXA_SCALED_PACK(T, name, fp6, x16, , narrow_yields, narrow_yields) \
  __COXA_SCALED_PACK(T, name, fp6, x32, , , )                           \
  __COXA_SCALED_PACK(T, name, fp4, x2, , , )                            \
  __COXA_SCALED_PACK(T, name, fp4, x8, , , )
__COXA_ALL_SCALED(float, float, )
__COXA_ALL_SCALED(_Float16, fp16, __COXA_YIELDS)
__COXA_ALL_SCALED(__bf16, bf16, __COXA_YIELDS)
#undef __COXA_ALL_SCALED
#undef __COXA_SCALED_PACK
#undef __COXA_SCALED

__COXA_ANYWHERE __amd_fp6x32_storage_t __amd_cvt_floatx16_floatx16_to_fp6x32_scale(__amd_floatx16_storage_t low,
                                                                                   __amd_floatx16_storage_t high,
                                                                                   __amd_fp6_interpretation_t kind,
                                                                                   __amd_scale_t scale) {
  const __amd_floatx16_storage_t halves[] = {low, high};
  return __coxa::ocp::prefix_of<__amd_fp6x32_storage_t>(
      __coxa::ocp::encode<float>(halves, kind, scale, __coxa::ocp::Nearest{}));
}

// fp8 also converts without a scale.
#define __COXA_UNSCALED(T, name)                                                                              \
  __COXA_ANYWHERE T __amd_cvt_fp8_to_##name(__amd_fp8_storage_t code, __amd_fp8_interpretation_t kind) {      \
    return __amd_cvt_fp8_to_##name##_scale(code, kind, 0);                                                    \
  }                                                                                                           \
  __COXA_ANYWHERE __amd_##name##x2_storage_t __amd_cvt_fp8x2_to_##name##x2(__amd_fp8x2_storage_t pair,        \
                                                                           __amd_fp8_interpretation_t kind) { \
    return __amd_cvt_fp8x2_to_##name##x2_scale(pair, kind, 0);                                                \
  }                                                                                                           \
  __COXA_ANYWHERE __amd_fp8x2_storage_t __amd_cvt_##name##x2_to_fp8x2(__amd_##name##x2_storage_t x,           \
                                                                      __amd_fp8_interpretation_t kind) {      \
    return __amd_cvt_##name##x2_to_fp8x2_scale(x, kind, 0);                                                   \
  }
__COXA_UNSCALED(float, float)
__COXA_UNSCALED(_Float16, fp16)
#undef __COXA_UNSCALED

__COXA_ANYWHERE __amd_fp8_storage_t __amd_cvt_float_to_fp8_sr(float x, __amd_fp8_interpretation_t kind, unsigned seed) {
  return __amd_cvt_float_to_fp8_sr_scale(x, kind, seed, 0);
}
// It is a seed's high bits that count.
__COXA_ANYWHERE __amd_fp8_storage_t __amd_cvt_fp16_to_fp8_sr(_Float16 x, __amd_fp8_interpretation_t kind, short seed) {
  return __amd_cvt_fp16_to_fp8_sr_scale(x, kind, static_cast<unsigned>(seed) << 16, 0);
}

// Stochastic rounding to 16 bits.
#if HIP_ENABLE_GFX950_OCP_BUILTINS
#define __COXA_ROUNDED(T, name, wide) __builtin_amdgcn_cvt_sr_##wide##_f32(__amd_##name##x2_storage_t{}, x, seed, false)
#else
#define __COXA_ROUNDED(T, name, wide) __coxa::ocp::Wide<T>::format().encode(x, 0, __coxa::ocp::Stochastic{seed})
#endif
__COXA_ANYWHERE _Float16 __amd_cvt_float_to_fp16_sr(float x, unsigned seed) {
  return __coxa::ocp::prefix_of<_Float16>(__COXA_ROUNDED(_Float16, fp16, f16));
}
__COXA_ANYWHERE __bf16 __amd_cvt_float_to_bf16_sr(float x, unsigned seed) {
  return __coxa::ocp::prefix_of<__bf16>(__COXA_ROUNDED(__bf16, bf16, bf16));
}
#undef __COXA_ROUNDED
__COXA_ANYWHERE __amd_fp16x2_storage_t __amd_cvt_float_float_to_fp16x2_sr(float x, float y, unsigned seed) {
  return __amd_fp16x2_storage_t{__amd_cvt_float_to_fp16_sr(x, seed), __amd_cvt_float_to_fp16_sr(y, seed)};
}

// The same bits as one of HIP's classes, and back.
__COXA_ANYWHERE float2 __amd_cvt_floatx2_to_float2(__amd_floatx2_storage_t x) { return {x[0], x[1]}; }
#define __COXA_SAME_BITS(name, other, Class)                                        \
  __COXA_ANYWHERE Class __amd_cvt_##name##_to_##other(__amd_##name##_storage_t x) { \
    return __coxa::bit_cast<Class>(x);                                              \
  }                                                                                 \
  __COXA_ANYWHERE __amd_##name##_storage_t __amd_cvt_##other##_to_##name(Class x) { \
    return __coxa::bit_cast<__amd_##name##_storage_t>(x);                           \
  }
__COXA_SAME_BITS(fp16, half, __half)
__COXA_SAME_BITS(fp16x2, half2, __half2)
__COXA_SAME_BITS(bf16, hipbf16, __hip_bfloat16)
__COXA_SAME_BITS(bf16x2, hipbf162, __hip_bfloat162)
#undef __COXA_SAME_BITS
