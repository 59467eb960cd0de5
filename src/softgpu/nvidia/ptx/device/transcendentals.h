// exp2 and log2 to the ulp that AMD's hardware promises, in floats. The card's own instructions are less exact, and
// most cards are slow with the doubles that isa/routine_functions.h uses. Each polynomial interpolates at Chebyshev's
// nodes.
#pragma once

#include "softgpu/isa/primitives.h"

namespace coxa::ptx {

template <class... Rest>
float polynomial(float x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return __builtin_fmaf(polynomial(x, rest...), x, first);
  }
}

inline float exp2_in_floats(float x) {
  using F = isa::Ieee<float>;
  constexpr float kFarthest = 160, kRounder = 0x1.8p23F;
  const float bounded = __builtin_fminf(__builtin_fmaxf(x, -kFarthest), kFarthest), shifted = bounded + kRounder;
  const auto whole = static_cast<int32_t>(isa::to_bits(shifted) - isa::to_bits(kRounder));
  const float fraction = polynomial(bounded - (shifted - kRounder), 1, 0x1.62e430p-1F, 0x1.ebfbe0p-3F, 0x1.c6af6cp-5F,
                                    0x1.3b2a54p-7F, 0x1.5f0890p-10F, 0x1.44138ap-13F);
  return x != x ? F::quiet(x) : fraction * F::power_of_two(whole >> 1) * F::power_of_two(whole - (whole >> 1));
}

// Its argument is no denormal.
inline float log2_in_floats(float x) {
  using F = isa::Ieee<float>;
  constexpr float kInfinity = __builtin_inff();
  constexpr uint32_t kRootOfHalf = 0x3f3504f3;
  constexpr float kSlope = 0x1.715476p+0F, kRestOfSlope = 0x1.4ae0c0p-26F;
  const int32_t exponent = static_cast<int32_t>(isa::to_bits(x) - kRootOfHalf) >> F::kFraction;
  const float f = isa::from_bits<float>(isa::to_bits(x) - (exponent << F::kFraction)) - 1;
  const float curve =
      f * polynomial(f, kRestOfSlope, -0x1.715476p-1F, 0x1.ec7094p-2F, -0x1.715480p-2F, 0x1.277c3ep-2F, -0x1.ec7732p-3F,
                     0x1.a48380p-3F, -0x1.6efd84p-3F, 0x1.5d018cp-3F, -0x1.5579e8p-3F, 0x1.900022p-4F);
  const float result = __builtin_fmaf(f, kSlope, curve) + static_cast<float>(exponent);
  const float special = x == 0 ? -kInfinity : x < 0 ? F::quiet(-kInfinity) : x != x ? F::quiet(x) : x;
  return x > 0 && x < kInfinity ? result : special;
}

}  // namespace coxa::ptx
