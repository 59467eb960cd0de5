// Unpacks the matrices from their lanes, multiplies, and packs the result. Each sum takes its products in order of k,
// with one rounding each.
#include "softgpu/cpu/matrix_unit.h"

#include <algorithm>

#include "softgpu/cpu/lanes.h"
#include "softgpu/cpu/wave.h"
#include "softgpu/isa/small_floats.h"

namespace coxa::cpu {
namespace {

using Number = MatrixProduct::Number;
using Operand = MatrixProduct::Operand;

// A lane, and which of the numbers in its share of the registers.
struct Position {
  uint32_t lane, item;
};

// `Sum` is float, double or int64_t.
template <class Sum>
class Multiplier {
 public:
  Multiplier(Wave& wave, const MatrixProduct& product) : wave_(wave), p_(product) {}

  // D may overlap the inputs, so nothing is written until every block is done.
  void run() {
    const uint32_t area = p_.size * p_.size;
    for (uint32_t block = 0; block < p_.blocks; ++block) {
      unpack_inputs(block);
      for (uint32_t i = 0; i < p_.size; ++i) multiply_row(block, i, &sums_[block * area + i * p_.size]);
    }
    const Sum* sum = sums_;
    for (uint32_t block = 0; block < p_.blocks; ++block) {
      for (uint32_t i = 0; i < p_.size; ++i) {
        const Position row = output_row(block, i);
        for (uint32_t j = 0; j < p_.size; ++j) write({row.lane + j, row.item}, *sum++);
      }
    }
  }

 private:
  static constexpr uint32_t kLargestSize = 32;
  static constexpr uint32_t kLargestInput = 2048;
  static constexpr uint32_t kItemsPerScale = 32;

  Sum decode(const Operand& operand, Position position) const {
    const uint32_t first_bit = position.item * item_bits(operand.number);
    const uint32_t* lanes = wave_.vgpr[operand.first + first_bit / 32];
    const uint32_t bits = lanes[position.lane] >> first_bit % 32;
    const auto small = [&](SmallFloat format) {
      const bool straddles = first_bit % 32 + format.width() > 32;
      const uint32_t rest = straddles ? lanes[kMaxLanes + position.lane] << (32 - first_bit % 32) : 0;
      return from_small_float(bits | rest, format.word | SmallFloat::kUnscaled);
    };
    switch (operand.number) {
      case Number::f64:
        return load_lane<double>(lanes, position.lane);
      case Number::f32:
        return from_bits<float>(bits);
      case Number::xf32:  // 10 bits of fraction
        return from_bits<float>(bits & ~0x1fffu);
      case Number::f16:
        return primitive::from_half(bits);
      case Number::bf16:
        return from_bfloat(bits);
      case Number::fnuz_fp8:
        return small(kFnuzFp8);
      case Number::fnuz_bf8:
        return small(kFnuzBf8);
      case Number::fp8:
        return small(kFp8);
      case Number::bf8:
        return small(kBf8);
      case Number::fp6:
        return small(kFp6);
      case Number::bf6:
        return small(kBf6);
      case Number::fp4:
        return small(kFp4);
      case Number::u8:
      case Number::u4:
        return bits & ((1u << item_bits(operand.number)) - 1);
      default:
        return static_cast<int32_t>(bits << (32 - item_bits(operand.number))) >> (32 - item_bits(operand.number));
    }
  }

  Sum read(const Operand& operand, Position position) const {
    const Sum value = decode(operand, position);
    return operand.negate >> position.item % 2 & 1 ? -value : value;
  }

  void write(Position position, Sum sum) {
    const Number number = p_.c.number;
    uint32_t* lanes = wave_.vgpr[p_.d + position.item * item_bits(number) / 32];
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

  // Where column 0 of row i of C and D lies; the other columns are in the lanes that follow.
  Position output_row(uint32_t block, uint32_t i) const {
    const uint32_t n = p_.size;
    const uint32_t rows_per_register = wave_.lanes / n;
    if (p_.layout == MatrixLayout::wmma_half_rows)
      return wave_.lanes == 32 ? Position{i / 8 * n, i % 8} : Position{i / 8 * n + i / 4 % 2 * 32, i % 4};
    if (p_.layout == MatrixLayout::wmma_whole_rows) {
      const uint32_t item = i / rows_per_register;
      return {i % rows_per_register * n, item_bits(p_.c.number) == 16 ? 2 * item + p_.upper_halves : item};
    }
    const uint32_t height = p_.c.number == Number::f64 ? 1 : 4;  // rows that stay together in a lane
    const uint32_t blocks_per_register = std::max(1u, kMaxLanes * height / (n * n));
    return {(block % blocks_per_register + i / height % rows_per_register * blocks_per_register) * n,
            block * (n * n / kMaxLanes) + i / (height * rows_per_register) * height + i % height};
  }

  // BLGP
  uint32_t lane_of_b(uint32_t lane) const {
    if (p_.b_lanes >= 4) return lane % 16 + 16 * (p_.b_lanes - 4);
    if (p_.b_lanes == 3) return (lane + 16) % kMaxLanes;
    return p_.b_lanes == 0 ? lane : lane % 32 + 32 * (p_.b_lanes - 1);
  }

  // Calls visit(first_lane, item, k) for each k. Row or column i of block 0 is i lanes further on.
  template <class Visit>
  void for_each_depth(const Operand& operand, Visit visit) const {
    const auto [first_step, second_step] = operand.lane_steps;
    std::array<uint32_t, 4> items{};
    for (uint32_t k = 0; k < p_.depth; ++k) {
      const uint32_t place = ((k & first_step) != 0) + 2 * ((k & second_step) != 0);
      visit(place * p_.blocks * p_.size, items[place]++, k);
    }
  }

  // Of each four items along k, a sparse A keeps two, and a 2-bit index for each says which.
  void unpack_sparse_a() {
    std::fill_n(a_, p_.size * p_.depth, 0);
    for_each_depth(p_.a, [&](uint32_t first_lane, uint32_t item, uint32_t k) {
      const uint32_t shift = p_.index_set * p_.a.items(p_.depth) + item;
      for (uint32_t i = 0; item % 2 == 0 && i < p_.size; ++i) {
        const uint32_t index = wave_.vgpr[p_.extra.first][first_lane + i] >> shift & 3;
        a_[i * p_.depth + k / 4 * 4 + index] += read(p_.a, {first_lane + i, item / 2});
      }
    });
  }

  // The largest exponent stands for NaN.
  void apply_scales() {
    const auto scale = [&](uint32_t matrix, uint32_t i, uint32_t k) {
      const int32_t exponent = wave_.vgpr[p_.extra.first + matrix][k / kItemsPerScale * p_.size + i] & 0xff;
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
    for_each_depth(p_.b, [&](uint32_t first_lane, uint32_t item, uint32_t k) {
      for (uint32_t j = 0; j < p_.size; ++j)
        b_[k * p_.size + j] = read(p_.b, {lane_of_b(first_lane + block * p_.size + j), item});
    });
    if (p_.sparse) return unpack_sparse_a();
    const uint32_t group = 1u << p_.broadcast_size;
    const uint32_t a_block = (block / group * group + p_.broadcast_block % group) % p_.blocks;
    for_each_depth(p_.a, [&](uint32_t first_lane, uint32_t item, uint32_t k) {
      for (uint32_t i = 0; i < p_.size; ++i)
        a_[i * p_.depth + k] = read(p_.a, {first_lane + a_block * p_.size + i, item});
    });
    if (p_.extra.count != 0) apply_scales();
  }

  void multiply_row(uint32_t block, uint32_t i, Sum* __restrict sums) const {
    const Position row = output_row(block, i);
    const uint32_t size = p_.size;
    for (uint32_t j = 0; j < size; ++j) {
      const Sum addend = decode(p_.c, {row.lane + j, row.item});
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

  Wave& wave_;
  const MatrixProduct& p_;
  Sum a_[kLargestInput];
  Sum b_[kLargestInput];
  Sum sums_[2 * kLargestSize * kLargestSize];
};

}  // namespace

void multiply(Wave& wave, const MatrixProduct& product) {
  // Scales can take an input beyond the range of floats, and its product back within it.
  const bool is_scaled = !product.sparse && product.extra.count != 0;
  if (product.c.number == Number::f64 || is_scaled) return Multiplier<double>(wave, product).run();
  if (product.c.number == Number::i32) return Multiplier<int64_t>(wave, product).run();
  Multiplier<float>(wave, product).run();
}

}  // namespace coxa::cpu
