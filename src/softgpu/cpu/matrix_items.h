// The numbers in a matrix product's registers.
#pragma once

#include "softgpu/cpu/isa_names.h"
#include "softgpu/isa/small_floats.h"

namespace coxa::cpu {

// The value of the item in the low bits of `bits`. Not for doubles.
template <class T>
[[gnu::always_inline]] inline T decode_item(MatrixProduct::Number number, uint32_t bits) {
  using enum MatrixProduct::Number;
  constexpr SmallFloat kSmall[] = {kFnuzFp8, kFnuzBf8, kFp8, kBf8, kFp6, kBf6, kFp4};
  const uint32_t spare_bits = 32 - item_bits(number);
  if (number == f32) return from_bits<float>(bits);
  if (number == xf32) return from_bits<float>(bits & ~0x1fffu);  // 10 bits of fraction
  if (number == f16) return primitive::from_half(bits);
  if (number == bf16) return from_bfloat(bits);
  if (number <= fp4)
    return from_small_float(bits,
                            kSmall[static_cast<int>(number) - static_cast<int>(fnuz_fp8)].word | SmallFloat::kUnscaled);
  if (number == u8 || number == u4) return static_cast<int32_t>(bits << spare_bits >> spare_bits);
  return static_cast<int32_t>(bits << spare_bits) >> spare_bits;
}

}  // namespace coxa::cpu
