// Unpacks the matrices from their lanes, multiplies, and packs the result. Each sum takes its products in order of k,
// with one rounding each.
#include "softgpu/cpu/matrix_unit.h"

#include <algorithm>

#include "softgpu/cpu/lanes.h"
#include "softgpu/cpu/wave.h"
#include "softgpu/isa/small_floats.h"

namespace coxa::cpu {
namespace {

using Form = MatrixProduct::Form;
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
  Multiplier(Wave& wave, const MatrixProduct& product)
      : wave_(wave),
        p_(product),
        share_(product.form == Form::wmma ? product.depth : product.size * product.depth * product.blocks / kMaxLanes) {
  }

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
  static constexpr uint32_t kLargestInput = 1024;

  Sum decode(const Operand& operand, Position position) const {
    const uint32_t first_bit = position.item * item_bits(operand.number);
    const uint32_t* lanes = wave_.vgpr[operand.first + first_bit / 32];
    const uint32_t bits = lanes[position.lane] >> first_bit % 32;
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
      case Number::fp8:
        return from_float8(bits, kFp8ExponentBits);
      case Number::bf8:
        return from_float8(bits, kBf8ExponentBits);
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
    } else if (item_bits(number) != 16) {
      store_lane(lanes, position.lane, sum);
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
    if (p_.form == Form::wmma) {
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

  // Of each four items along k, a sparse A keeps two, and a 2-bit index for each says which.
  void unpack_sparse(uint32_t lane, Sum* row) const {
    const uint32_t set = p_.broadcast_size == 0 ? p_.broadcast_block % (32 / share_) : 0;
    const uint32_t indices = wave_.vgpr[p_.indices][lane] >> set * share_;
    std::fill_n(row, share_, 0);
    for (uint32_t item = 0; item < share_ / 2; ++item)
      row[item / 2 * 4 + (indices >> 2 * item & 3)] += read(p_.a, {lane, item});
  }

  // Each lane holds `share_` consecutive items along k, of one row of A and one column of B.
  void unpack_inputs(uint32_t block) {
    const uint32_t group = 1u << p_.broadcast_size;
    const uint32_t a_block =
        p_.form == Form::dense ? (block / group * group + p_.broadcast_block % group) % p_.blocks : block;
    for (uint32_t k = 0; k < p_.depth; k += share_) {
      const uint32_t first_lane = k / share_ * p_.blocks * p_.size;
      for (uint32_t i = 0; i < p_.size; ++i) {
        Sum* row = &a_[i * p_.depth + k];
        const uint32_t a_lane = first_lane + a_block * p_.size + i;
        const uint32_t b_lane = lane_of_b(first_lane + block * p_.size + i);
        if (p_.form == Form::sparse) unpack_sparse(a_lane, row);
        for (uint32_t item = 0; item < share_; ++item) {
          if (p_.form != Form::sparse) row[item] = read(p_.a, {a_lane, item});
          b_[(k + item) * p_.size + i] = read(p_.b, {b_lane, item});
        }
      }
    }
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
  uint32_t share_;
  Sum a_[kLargestInput];
  Sum b_[kLargestInput];
  Sum sums_[2 * kLargestSize * kLargestSize];
};

}  // namespace

void multiply(Wave& wave, const MatrixProduct& product) {
  if (product.c.number == Number::f64) return Multiplier<double>(wave, product).run();
  if (product.c.number == Number::i32) return Multiplier<int64_t>(wave, product).run();
  Multiplier<float>(wave, product).run();
}

}  // namespace coxa::cpu
