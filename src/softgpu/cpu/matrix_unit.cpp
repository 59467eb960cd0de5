// Unpacks the matrices from their lanes, multiplies, and packs the result. Each sum takes its products in order of k,
// with one rounding each.
#include "softgpu/cpu/matrix_unit.h"

#include <algorithm>
#include <utility>

#include "softgpu/cpu/lanes.h"
#include "softgpu/cpu/matrix_items.h"
#include "softgpu/cpu/matrix_tiles.h"
#include "softgpu/cpu/wave.h"

namespace coxa::cpu {
namespace {

using Number = MatrixProduct::Number;
using Operand = MatrixProduct::Operand;
using Position = MatrixPosition;

// `Sum` is float, double or int64_t.
template <class Sum>
class Multiplier {
 public:
  Multiplier(const PlacedProduct& placed, std::byte* base) : placed_(placed), p_(placed.product), base_(base) {}

  // D may overlap the inputs, so nothing is written until every block is done.
  void run() {
    const uint32_t area = p_.size * p_.size;
    for (uint32_t block = 0; block < p_.blocks; ++block) {
      unpack_inputs(block);
      for (uint32_t i = 0; i < p_.size; ++i) multiply_row(block, i, &sums_[block * area + i * p_.size]);
    }
    for (uint32_t number = 0; item_bits(p_.c.number) < 32 && number < p_.c.count; ++number)
      std::copy_n(row(p_.d + number), kMaxLanes, results_[number]);
    const Sum* sum = sums_;
    for (uint32_t block = 0; block < p_.blocks; ++block) {
      for (uint32_t i = 0; i < p_.size; ++i) {
        const Position first = output_row(p_, placed_.lanes, block, i);
        if (holds_sums()) std::memcpy(&results_[first.item][first.lane], sum, 4 * p_.size);
        for (uint32_t j = 0; !holds_sums() && j < p_.size; ++j) write({first.lane + j, first.item}, sum[j]);
        sum += p_.size;
      }
    }
    for (uint32_t number = 0; number < p_.c.count; ++number)
      std::memcpy(base_ + placed_.results[number], results_[number], 4 * placed_.lanes);
  }

 private:
  static constexpr uint32_t kLargestSize = 32;

  const uint32_t* row(uint32_t operand) const {
    return reinterpret_cast<const uint32_t*>(base_ + placed_.operands[operand]);
  }

  // Whether C and D are plain floats, as the sums are.
  bool holds_sums() const {
    return std::is_same_v<Sum, float> && p_.c.number == Number::f32 && !p_.absolute_c && !p_.c.negate;
  }

  Sum decode(const Operand& operand, Position position) const {
    const uint32_t first_bit = position.item * item_bits(operand.number);
    const uint32_t number = operand.first + first_bit / 32;
    const bool straddles = first_bit % 32 + item_bits(operand.number) > 32;
    const uint64_t bits = primitive::pack(row(number)[position.lane], straddles ? row(number + 1)[position.lane] : 0);
    return operand.number == Number::f64 ? from_bits<double>(bits)
                                         : decode_item<Sum>(operand.number, bits >> first_bit % 32);
  }

  Sum read(const Operand& operand, Position position) const {
    const Sum value = decode(operand, position);
    return operand.negate >> position.item % 2 & 1 ? -value : value;
  }

  void write(Position position, Sum sum) {
    const Number number = p_.c.number;
    uint32_t* lanes = results_[position.item * item_bits(number) / 32];
    if constexpr (std::is_integral_v<Sum>) {
      lanes[position.lane] = p_.saturate ? std::clamp<Sum>(sum, INT32_MIN, INT32_MAX) : sum;
    } else if (item_bits(number) == 64) {
      store_lane(lanes, position.lane, sum);
    } else if (item_bits(number) == 32) {
      store_lane<float>(lanes, position.lane, sum);
    } else {
      const uint32_t shift = position.item % 2 * 16;
      const uint32_t half = number == Number::f16 ? primitive::to_half(sum) : to_bfloat(sum);
      lanes[position.lane] = (lanes[position.lane] & ~(0xffffu << shift)) | half << shift;
    }
  }

  // Of each four items along k, a sparse A keeps two, and a 2-bit index for each says which.
  void unpack_sparse_a() {
    std::fill_n(a_, p_.size * p_.depth, 0);
    for_each_depth(p_, p_.a, [&](uint32_t first_lane, uint32_t item, uint32_t k) {
      const uint32_t shift = p_.index_set * p_.a.items(p_.depth) + item;
      for (uint32_t i = 0; item % 2 == 0 && i < p_.size; ++i) {
        const uint32_t index = row(p_.extra.first)[first_lane + i] >> shift & 3;
        a_[i * p_.depth + k / 4 * 4 + index] += read(p_.a, {first_lane + i, item / 2});
      }
    });
  }

  // The largest exponent stands for NaN.
  void apply_scales() {
    const auto scale = [&](uint32_t matrix, uint32_t i, uint32_t k) {
      const int32_t exponent = row(p_.extra.first + matrix)[k / kItemsPerScale * p_.size + i] & 0xff;
      return exponent == 0xff ? __builtin_nan("") : Ieee<double>::power_of_two(exponent - Ieee<float>::kBias);
    };
    for (uint32_t k = 0; k < p_.depth; ++k) {
      for (uint32_t i = 0; i < p_.size; ++i) {
        a_[i * p_.depth + k] *= scale(0, i, k);
        b_[k * p_.size + i] *= scale(1, i, k);
      }
    }
  }

  void unpack_inputs(uint32_t block) {
    for_each_depth(p_, p_.b, [&](uint32_t first_lane, uint32_t item, uint32_t k) {
      for (uint32_t j = 0; j < p_.size; ++j)
        b_[k * p_.size + j] = read(p_.b, {lane_of_b(p_, first_lane + block * p_.size + j), item});
    });
    if (p_.sparse) return unpack_sparse_a();
    const uint32_t a_block = block_of_a(p_, block);
    for_each_depth(p_, p_.a, [&](uint32_t first_lane, uint32_t item, uint32_t k) {
      for (uint32_t i = 0; i < p_.size; ++i)
        a_[i * p_.depth + k] = read(p_.a, {first_lane + a_block * p_.size + i, item});
    });
    if (p_.extra.count != 0) apply_scales();
  }

  void multiply_row(uint32_t block, uint32_t i, Sum* __restrict sums) const {
    const Position first = output_row(p_, placed_.lanes, block, i);
    const uint32_t size = p_.size;
    if (holds_sums()) std::memcpy(sums, row(p_.c.first + first.item) + first.lane, 4 * size);
    for (uint32_t j = 0; !holds_sums() && j < size; ++j) {
      const Sum addend = decode(p_.c, {first.lane + j, first.item});
      const Sum unsigned_addend = p_.absolute_c ? __builtin_elementwise_abs(addend) : addend;
      sums[j] = p_.c.negate ? -unsigned_addend : unsigned_addend;
    }
    for (uint32_t k = 0; k < p_.depth; ++k) {
      const Sum a = a_[i * p_.depth + k];
      const Sum* b = &b_[k * size];
#pragma clang loop interleave_count(1)
      for (uint32_t j = 0; j < size; ++j) {
        if constexpr (std::is_integral_v<Sum>) {
          sums[j] += a * b[j];
        } else {
          sums[j] = primitive::fma(a, b[j], sums[j]);
        }
      }
    }
  }

  const PlacedProduct& placed_;
  const MatrixProduct& p_;
  std::byte* const base_;
  uint32_t results_[kLargestSize][kMaxLanes];
  Sum a_[kLargestInput];
  Sum b_[kLargestInput];
  Sum sums_[2 * kLargestSize * kLargestSize];
};

template <class Sum>
[[gnu::noinline]] void run(const PlacedProduct& placed, std::byte* base) {
  Multiplier<Sum>(placed, base).run();
}

}  // namespace

PlacedProduct::PlacedProduct(const MatrixProduct& original, uint32_t lanes, std::span<const uint32_t> operand_offsets,
                             std::span<const uint32_t> result_offsets)
    : product(original), lanes(lanes), operands(), results() {
  product.d = 0;
  for (Operand* operand : {&product.a, &product.b, &product.c, &product.extra})
    operand->first = std::exchange(product.d, product.d + operand->count);
  std::ranges::copy(operand_offsets, operands.begin());
  std::ranges::copy(result_offsets, results.begin());
  tiles = find_tiles(*this);
}

void multiply(const PlacedProduct& placed, std::byte* base) {
  const MatrixProduct& product = placed.product;
  if (placed.tiles.usable) return multiply_tiles(placed, base);
  // Scales can take an input beyond the range of floats, and its product back within it.
  const bool is_scaled = !product.sparse && product.extra.count != 0;
  if (product.c.number == Number::f64 || is_scaled) return run<double>(placed, base);
  product.c.number == Number::i32 ? run<int64_t>(placed, base) : run<float>(placed, base);
}

void multiply(Wave& wave, const MatrixProduct& product) {
  decltype(PlacedProduct::operands) operands;
  decltype(PlacedProduct::results) results;
  size_t count = 0;
  for_each_operand_register(product, [&](uint32_t number) { operands[count++] = number * sizeof wave.vgpr[0]; });
  for (uint32_t number = 0; number < product.c.count; ++number)
    results[number] = (product.d + number) * sizeof wave.vgpr[0];
  multiply(PlacedProduct(product, wave.lanes, {operands.data(), count}, {results.data(), product.c.count}),
           reinterpret_cast<std::byte*>(wave.vgpr));
}

}  // namespace coxa::cpu
