// The __hipext_ocp_ classes of hip_ext_ocp.h: codes that know their format. The scale is the caller's to keep.
#pragma once

#include <hip/device/ocp_functions.h>

// The members that convert from and to one wider type. A constructor with a seed rounds stochastically.
#define __COXA_SEEDED(Class, qualifier, Numbers, wide, narrow)                   \
  __COXA_ANYWHERE qualifier Class(Numbers x, unsigned seed, __amd_scale_t scale) \
      : __x(__amd_cvt_##wide##_to_##narrow##_sr_scale(x, __default_interpret, seed, scale)) {}
#define __COXA_GETTER(Numbers, wide, narrow)                                        \
  __COXA_ANYWHERE Numbers get_scaled_##wide(__amd_scale_t scale) const {            \
    return __amd_cvt_##narrow##_to_##wide##_scale(__x, __default_interpret, scale); \
  }
#define __COXA_SCALAR_MEMBERS(Class, T, wide)  \
  __COXA_SEEDED(Class, explicit, T, wide, fp8) \
  __COXA_GETTER(T, wide, fp8)
#define __COXA_PACK_MEMBERS(Class, wide, narrow)                                      \
  __COXA_ANYWHERE Class(__amd_##wide##_storage_t x, __amd_scale_t scale)              \
      : __x(__amd_cvt_##wide##_to_##narrow##_scale(x, __default_interpret, scale)) {} \
  __COXA_SEEDED(Class, , __amd_##wide##_storage_t, wide, narrow)                      \
  __COXA_GETTER(__amd_##wide##_storage_t, wide, narrow)

#define __COXA_STORAGE(Class, fp, count, kind)                               \
  static constexpr __amd_##fp##_interpretation_t __default_interpret = kind; \
  __amd_##fp##count##_storage_t __x;                                         \
  Class() = default;
#define __COXA_PACK(Class, fp, count, kind)           \
  __COXA_STORAGE(Class, fp, count, kind)              \
  __COXA_PACK_MEMBERS(Class, float##count, fp##count) \
  __COXA_PACK_MEMBERS(Class, fp16##count, fp##count)  \
  __COXA_PACK_MEMBERS(Class, bf16##count, fp##count)
#define __COXA_PAIR(Class, fp, kind) \
  __COXA_PACK(Class, fp, x2, kind)   \
  __COXA_ANYWHERE Class(float x, float y, __amd_scale_t scale) : Class(__amd_floatx2_storage_t{x, y}, scale) {}

#define __COXA_FP8(Class, kind)                                                                \
  struct Class {                                                                               \
    __COXA_STORAGE(Class, fp8, , kind)                                                         \
    __COXA_SCALAR_MEMBERS(Class, float, float)                                                 \
    __COXA_SCALAR_MEMBERS(Class, _Float16, fp16)                                               \
    __COXA_SCALAR_MEMBERS(Class, __bf16, bf16)                                                 \
    __COXA_ANYWHERE explicit Class(float x) : __x(__amd_cvt_float_to_fp8_scale(x, kind, 0)) {} \
    __COXA_ANYWHERE explicit Class(float x, unsigned seed) : Class(x, seed, 0) {}              \
    __COXA_ANYWHERE operator float() const { return get_scaled_float(0); }                     \
  };
#define __COXA_FP8X2(Class, kind)                                                              \
  struct Class {                                                                               \
    __COXA_PAIR(Class, fp8, kind)                                                              \
    __COXA_ANYWHERE Class(float x, float y) : Class(x, y, 0) {}                                \
    __COXA_ANYWHERE Class(__amd_floatx2_storage_t x) : Class(x[0], x[1]) {}                    \
    __COXA_ANYWHERE operator __amd_floatx2_storage_t() const { return get_scaled_floatx2(0); } \
  };
#define __COXA_FP6X32(Class, kind)                                                                          \
  struct Class {                                                                                            \
    __COXA_PACK(Class, fp6, x32, kind)                                                                      \
    __COXA_ANYWHERE Class(__amd_floatx16_storage_t low, __amd_floatx16_storage_t high, __amd_scale_t scale) \
        : __x(__amd_cvt_floatx16_floatx16_to_fp6x32_scale(low, high, kind, scale)) {}                       \
  };

__COXA_FP8(__hipext_ocp_fp8_e4m3, __AMD_OCP_E4M3)
__COXA_FP8(__hipext_ocp_fp8_e5m2, __AMD_OCP_E5M2)
__COXA_FP8X2(__hipext_ocp_fp8x2_e4m3, __AMD_OCP_E4M3)
__COXA_FP8X2(__hipext_ocp_fp8x2_e5m2, __AMD_OCP_E5M2)
__COXA_FP6X32(__hipext_ocp_fp6x32_e2m3, __AMD_OCP_E2M3)
__COXA_FP6X32(__hipext_ocp_fp6x32_e3m2, __AMD_OCP_E3M2)
struct __hipext_ocp_fp4x2_e2m1 {
  __COXA_PAIR(__hipext_ocp_fp4x2_e2m1, fp4, __AMD_OCP_E2M1)
};

#undef __COXA_FP6X32
#undef __COXA_FP8X2
#undef __COXA_FP8
#undef __COXA_PAIR
#undef __COXA_PACK
#undef __COXA_STORAGE
#undef __COXA_PACK_MEMBERS
#undef __COXA_SCALAR_MEMBERS
#undef __COXA_GETTER
#undef __COXA_SEEDED
