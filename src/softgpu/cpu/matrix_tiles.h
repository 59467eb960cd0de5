// The products that kernels spend their time in: one dense block of 16 or 32 rows, with sums of 32 or 64 bits and no
// modifiers. A row of C lies in neighbouring lanes, so several stay in the host's registers while k runs.
#pragma once

#include "softgpu/cpu/matrix_unit.h"

namespace coxa::cpu {

// Of A or of B: its registers, and the items that they hold for each lane.
constexpr uint32_t kMostTileRegisters = 16, kMostTileItems = 32;

bool has_tiles(const MatrixProduct& product);
PlacedProduct::Tiles find_tiles(const PlacedProduct& placed);

// If its tiles are usable.
void multiply_tiles(const PlacedProduct& placed, std::byte* base);

}  // namespace coxa::cpu
