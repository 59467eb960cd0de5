// Carries out the abstract machine's matrix products. The interpreter and the JIT both call this.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "softgpu/cpu/isa_names.h"
#include "softgpu/isa/matrix_layout.h"

namespace coxa::cpu {

struct Wave;

// The most numbers in one block of A or of B.
constexpr uint32_t kLargestInput = 2048;

// A product whose registers lie at known offsets, in bytes from some base. It is plain data.
struct PlacedProduct {
  // For the common products, where the matrices lie as rows of numbers. See matrix_tiles.h.
  struct Tiles {
    bool usable = false;
    bool inputs_in_place = false;                 // otherwise their offsets are from the start of their unpacked items
    bool results_in_place = true;                 // otherwise their offsets are from the start of a copy
    uint8_t input_lanes = 0;                      // that hold anything needed
    std::array<uint32_t, 128> a_columns, b_rows;  // by k
    std::array<uint32_t, 32> c_rows, d_rows;      // for doubles, the lower words and then the upper
  };

  PlacedProduct() = default;

  // The operands are in the order of for_each_operand_register(). Results may lie anywhere among them.
  PlacedProduct(const MatrixProduct& product, uint32_t lanes, std::span<const uint32_t> operands,
                std::span<const uint32_t> results);

  MatrixProduct product;  // whose operands' `first` index `operands`, as `d` does for what D held before
  uint32_t lanes;
  std::array<uint32_t, 64> operands;
  std::array<uint32_t, 32> results;
  Tiles tiles;
};

void multiply(const PlacedProduct& placed, std::byte* base);

// On the wave's own registers.
void multiply(Wave& wave, const MatrixProduct& product);

}  // namespace coxa::cpu
