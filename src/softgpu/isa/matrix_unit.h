// Carries out the abstract machine's matrix products. All engines call this.
#pragma once

#include <cstdint>

#include "softgpu/isa/ir.h"

namespace coxa::isa {

struct Wave;

constexpr uint32_t item_bits(MatrixProduct::Number number) {
  constexpr uint32_t kBits[] = {64, 32, 32, 16, 16, 8, 8, 32, 8, 8, 4, 4};
  return kBits[static_cast<int>(number)];
}

void multiply(Wave& wave, const MatrixProduct& product);

}  // namespace coxa::isa
