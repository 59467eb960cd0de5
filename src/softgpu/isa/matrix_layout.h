// Where the numbers of a matrix product lie in a wave's registers.
#pragma once

#include <algorithm>

#include "softgpu/isa/ir.h"

namespace coxa::isa {

// Along k. The scale of row or column i is the low byte in lane k / kItemsPerScale * size + i.
constexpr uint32_t kItemsPerScale = 32;

// A lane, and which of the numbers in its share of the registers.
struct MatrixPosition {
  uint32_t lane, item;
};

// Where column 0 of row i of C and D lies; the other columns are in the lanes that follow.
inline MatrixPosition output_row(const MatrixProduct& product, uint32_t lanes, uint32_t block, uint32_t i) {
  const uint32_t n = product.size;
  const uint32_t rows_per_register = lanes / n;
  if (product.layout == MatrixLayout::wmma_half_rows)
    return lanes == 32 ? MatrixPosition{i / 8 * n, i % 8} : MatrixPosition{i / 8 * n + i / 4 % 2 * 32, i % 4};
  if (product.layout == MatrixLayout::wmma_whole_rows) {
    const uint32_t item = i / rows_per_register;
    return {i % rows_per_register * n, item_bits(product.c.number) == 16 ? 2 * item + product.upper_halves : item};
  }
  const uint32_t height = product.c.number == MatrixProduct::Number::f64 ? 1 : 4;  // rows that stay together in a lane
  const uint32_t blocks_per_register = std::max(1u, kMaxLanes * height / (n * n));
  return {(block % blocks_per_register + i / height % rows_per_register * blocks_per_register) * n,
          block * (n * n / kMaxLanes) + i / (height * rows_per_register) * height + i % height};
}

// Calls visit(first_lane, item, k) for each k. Row or column i of block 0 is i lanes further on.
template <class Visit>
void for_each_depth(const MatrixProduct& product, const MatrixProduct::Operand& operand, Visit visit) {
  const auto [first_step, second_step] = operand.lane_steps;
  std::array<uint32_t, 4> items{};
  for (uint32_t k = 0; k < product.depth; ++k) {
    const uint32_t place = ((k & first_step) != 0) + 2 * ((k & second_step) != 0);
    visit(place * product.blocks * product.size, items[place]++, k);
  }
}

// By CBSZ and ABID: the block whose A this block takes.
inline uint32_t block_of_a(const MatrixProduct& product, uint32_t block) {
  const uint32_t group = 1u << product.broadcast_size;
  return (block / group * group + product.broadcast_block % group) % product.blocks;
}

// By BLGP: the lane whose B this lane takes.
inline uint32_t lane_of_b(const MatrixProduct& product, uint32_t lane) {
  if (product.b_lanes >= 4) return lane % 16 + 16 * (product.b_lanes - 4);
  if (product.b_lanes == 3) return (lane + 16) % kMaxLanes;
  return product.b_lanes == 0 ? lane : lane % 32 + 32 * (product.b_lanes - 1);
}

}  // namespace coxa::isa
