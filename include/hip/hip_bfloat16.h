// hip_bfloat16, the bfloat16 type of ROCm's mathematical libraries. C sees only its bits.
#pragma once
#define _HIP_BFLOAT16_H_
#define _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BFLOAT16_H_

#ifndef __cplusplus

typedef struct {
  unsigned short data;
} hip_bfloat16;

#else

#include <hip/device/narrow_format.h>
#include <hip/device_functions.h>

#ifndef __HIPCC_RTC__
#include <ostream>
#endif

struct hip_bfloat16 {
  enum truncate_t { truncate };

  unsigned short data;

  hip_bfloat16() = default;
  __COXA_ANYWHERE explicit hip_bfloat16(float x) : data(__coxa::float_to_bfloat16(x)) {}
  __COXA_ANYWHERE explicit hip_bfloat16(float x, truncate_t) : data(__coxa::float_to_bfloat16(x, true)) {}
  __COXA_ANYWHERE hip_bfloat16& operator=(const float& x) { return *this = hip_bfloat16(x); }
  __COXA_ANYWHERE operator float() const { return __coxa::bfloat16_to_float(data); }

  __COXA_ANYWHERE static hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
  __COXA_ANYWHERE static hip_bfloat16 round_to_bfloat16(float x, truncate_t) { return hip_bfloat16(x, truncate); }
};

#define __COXA_BFLOAT16_COMPARISON(op)                               \
  __COXA_ANYWHERE bool operator op(hip_bfloat16 a, hip_bfloat16 b) { \
    return static_cast<float>(a) op static_cast<float>(b);           \
  }
#define __COXA_BFLOAT16_OPERATOR(op)                                         \
  __COXA_ANYWHERE hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { \
    return hip_bfloat16(static_cast<float>(a) op static_cast<float>(b));     \
  }                                                                          \
  __COXA_ANYWHERE hip_bfloat16& operator op## = (hip_bfloat16 & a, hip_bfloat16 b) { return a = a op b; }
#define __COXA_BFLOAT16_STEP(op, step)                                                             \
  __COXA_ANYWHERE hip_bfloat16& operator op(hip_bfloat16& a) { return a step hip_bfloat16(1.0f); } \
  __COXA_ANYWHERE hip_bfloat16 operator op(hip_bfloat16& a, int) {                                 \
    const hip_bfloat16 before = a;                                                                 \
    op a;                                                                                          \
    return before;                                                                                 \
  }
__COXA_BFLOAT16_OPERATOR(+)
__COXA_BFLOAT16_OPERATOR(-)
__COXA_BFLOAT16_OPERATOR(*)
__COXA_BFLOAT16_OPERATOR(/)
__COXA_BFLOAT16_STEP(++, +=)
__COXA_BFLOAT16_STEP(--, -=)
__COXA_BFLOAT16_COMPARISON(==)
__COXA_BFLOAT16_COMPARISON(!=)
__COXA_BFLOAT16_COMPARISON(<)
__COXA_BFLOAT16_COMPARISON(<=)
__COXA_BFLOAT16_COMPARISON(>)
__COXA_BFLOAT16_COMPARISON(>=)
#undef __COXA_BFLOAT16_COMPARISON
#undef __COXA_BFLOAT16_STEP
#undef __COXA_BFLOAT16_OPERATOR

__COXA_ANYWHERE hip_bfloat16 operator+(hip_bfloat16 a) { return a; }
__COXA_ANYWHERE hip_bfloat16 operator-(hip_bfloat16 a) {
  a.data ^= 0x8000;
  return a;
}

#ifndef __HIPCC_RTC__
inline std::ostream& operator<<(std::ostream& stream, const hip_bfloat16& a) { return stream << static_cast<float>(a); }
#endif

// HIP puts these in std.
namespace std {
__COXA_ANYWHERE constexpr bool isinf(hip_bfloat16 a) { return (a.data & 0x7fff) == 0x7f80; }
__COXA_ANYWHERE constexpr bool isnan(hip_bfloat16 a) { return (a.data & 0x7fff) > 0x7f80; }
__COXA_ANYWHERE constexpr bool iszero(hip_bfloat16 a) { return (a.data & 0x7fff) == 0; }
}  // namespace std

#endif
