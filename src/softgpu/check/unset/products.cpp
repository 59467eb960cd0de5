// The matrix unit itself says which results an item reaches: it multiplies matrices that are positive where the items
// are unset, and zero elsewhere.
#include "softgpu/check/unset/products.h"

#include <algorithm>
#include <utility>

#include "softgpu/cpu/lanes.h"
#include "softgpu/cpu/matrix_unit.h"

namespace coxa::check {
namespace {

using isa::MatrixProduct;

// Whichever type an operand has, these bytes make numbers that are not zero, and whose products neither vanish nor
// overflow.
constexpr uint32_t kPositive = 0x3333'3333;

Taint first_in(const TaintMap& taints, const MatrixProduct::Operand& operand) {
  for (uint32_t number = operand.first; number < operand.first + operand.count; ++number)
    if (const uint64_t lanes = taints.lanes_of(TaintMap::vector(number)))
      return taints.get(TaintMap::vector(number), std::countr_zero(lanes));
  return {};
}

// Fills the registers of `copy`: wherever `real` has an unset item, or everywhere if that is null.
void mark(cpu::Wave& stand_in, const MatrixProduct::Operand& copy, const TaintMap& taints,
          const MatrixProduct::Operand* real) {
  const uint32_t bits = isa::item_bits(copy.number), words = bits == 64 ? 2 : 1;
  const uint32_t piece = bits == 16 ? 16 : bits < 16 ? 8 : 32, mask = UINT32_MAX >> (32 - piece);
  for (uint32_t index = 0; index < copy.count; ++index) {
    for (uint32_t lane = 0; lane < stand_in.lanes; ++lane) {
      uint64_t unset = UINT32_MAX;
      if (real) {
        const uint32_t slot = TaintMap::vector(real->first + index / words * words);
        unset = taints.get(slot, lane).bits | taints.get(slot + words - 1, lane).bits;
      }
      uint32_t marks = 0;
      for (uint32_t shift = 0; shift < 32; shift += piece) marks |= (unset >> shift & mask) != 0 ? mask << shift : 0;
      stand_in.vgpr[copy.first + index][lane] = marks & kPositive;
    }
  }
}

}  // namespace

void follow_product(TaintMap& taints, const cpu::Wave& wave, const MatrixProduct& product) {
  const Taint in_a = first_in(taints, product.a), in_b = first_in(taints, product.b),
              in_c = first_in(taints, product.c);
  const bool halves = isa::item_bits(product.c.number) < 32;
  if ((in_a.bits | in_b.bits | in_c.bits) == 0) {
    for (uint32_t index = 0; index < product.c.count; ++index) taints.clear(TaintMap::vector(product.d + index), ~0ull);
    return;
  }

  thread_local const auto stand_in = std::make_unique<cpu::Wave>();
  stand_in->lanes = wave.lanes;
  MatrixProduct copy = product;
  copy.d = 0;
  for (MatrixProduct::Operand* operand : {&copy.a, &copy.b, &copy.c, &copy.extra}) {
    operand->first = std::exchange(copy.d, copy.d + operand->count);
    operand->negate = 0;
  }
  std::memcpy(stand_in->vgpr[copy.extra.first], wave.vgpr[product.extra.first], copy.extra.count * sizeof wave.vgpr[0]);
  std::memset(stand_in->vgpr[copy.d], 0, copy.c.count * sizeof wave.vgpr[0]);

  mark(*stand_in, copy.a, taints, &product.a);
  mark(*stand_in, copy.b, taints, nullptr);
  mark(*stand_in, copy.c, taints, &product.c);
  cpu::multiply(*stand_in, copy);
  mark(*stand_in, copy.a, taints, nullptr);
  mark(*stand_in, copy.b, taints, &product.b);
  copy.c.first = copy.d;
  cpu::multiply(*stand_in, copy);

  const Taint& cause = in_a.bits != 0 ? in_a : in_b.bits != 0 ? in_b : in_c;
  const uint32_t words = isa::item_bits(product.c.number) == 64 ? 2 : 1;
  for (uint32_t index = 0; index < product.c.count; ++index) {
    for (uint32_t lane = 0; lane < wave.lanes; ++lane) {
      const uint32_t result = stand_in->vgpr[copy.d + (index | (words - 1))][lane];
      const uint32_t low = (halves ? result & 0xffff : result) != 0, high = (halves ? result >> 16 : result) != 0;
      taints.set(TaintMap::vector(product.d + index), lane, cause.computed((low | high << 16) * 0xffff));
    }
  }
}

}  // namespace coxa::check
