#include "softgpu/cpu/matrix_tiles.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "softgpu/cpu/host_vectors.h"
#include "softgpu/cpu/matrix_items.h"

namespace coxa::cpu {
namespace {

using Number = MatrixProduct::Number;
using Operand = MatrixProduct::Operand;

template <class T, uint32_t kCount>
using Vector [[gnu::vector_size(kCount * sizeof(T)), gnu::aligned(4), gnu::may_alias]] = T;

template <class T>
[[gnu::always_inline]] inline T* at(std::byte* base, uint32_t offset) {
  return reinterpret_cast<T*>(base + offset);
}

// Row n of `items` gets item n of each lane. Doubles take two rows.
template <Number kNumber, uint32_t kVectorBytes>
[[gnu::always_inline]] inline void unpack_as(const PlacedProduct& placed, const Operand& operand, std::byte* base,
                                             float* __restrict items) {
  constexpr uint32_t kBits = item_bits(kNumber), kRun = kVectorBytes / 4;
  const uint32_t lanes = placed.tiles.input_lanes;
  for (uint32_t number = 0; number < operand.count;
       number += kBits == 64 ? 2 : 1, items += std::max(32 / kBits, kBits / 32) * kMaxLanes) {
    const uint32_t* words = at<uint32_t>(base, placed.operands[operand.first + number]);
#pragma nounroll
    for (uint32_t first = 0; first < lanes; first += kRun) {
      if constexpr (kBits == 64) {
        const uint32_t* upper = at<uint32_t>(base, placed.operands[operand.first + number + 1]);
        for (size_t lane = first; lane < size_t{first} + kRun; ++lane)
          reinterpret_cast<Vector<uint64_t, 1>*>(items)[lane][0] = primitive::pack(words[lane], upper[lane]);
      } else if constexpr (kNumber == Number::f16) {
        using Halves = Vector<uint16_t, kRun>;
        for (uint32_t item = 0; item < 2; ++item) {
          const auto bits = __builtin_convertvector(
              *reinterpret_cast<const Vector<uint32_t, kRun>*>(words + first) >> 16 * item, Halves);
          *reinterpret_cast<Vector<float, kRun>*>(items + item * kMaxLanes + first) =
              __builtin_convertvector(__builtin_bit_cast(Vector<_Float16, kRun>, bits), Vector<float, kRun>);
        }
      } else {
#pragma unroll
        for (uint32_t item = 0; item < 32 / kBits; ++item) {
#pragma clang loop vectorize_width(kRun) unroll(disable)
          for (size_t lane = first; lane < size_t{first} + kRun; ++lane)
            items[item * kMaxLanes + lane] = decode_item<float>(kNumber, words[lane] >> item * kBits);
        }
      }
    }
  }
}

template <uint32_t kVectorBytes, size_t... kNumber>
[[gnu::always_inline]] inline void unpack(std::index_sequence<kNumber...>, const PlacedProduct& placed,
                                          const Operand& operand, std::byte* base, float* items) {
  (void)((operand.number == Number(kNumber) &&
          (unpack_as<Number(kNumber), kVectorBytes>(placed, operand, base, items), true)) ||
         ...);
}

// Integers are multiplied as floats, which hold their sums exactly, and C is added last.
template <Number kSum, uint32_t kSize, uint32_t kVectorBytes>
class Tile {
  using T = std::conditional_t<kSum == Number::f64, double, float>;
  static constexpr uint32_t kCount = kVectorBytes / sizeof(T);
  static constexpr uint32_t kVectors = kSize / kCount;            // in a row
  static constexpr uint32_t kRows = kVectorBytes / 4 / kVectors;  // that fill half of the host's registers
  using Sums = Vector<T, kCount>;
  using Words = Vector<int32_t, kCount>;
  using Pairs = Vector<uint64_t, kCount>;

 public:
  [[gnu::always_inline]] static void multiply(const PlacedProduct& placed, std::byte* base, std::byte* a, std::byte* b,
                                              std::byte* d) {
    const PlacedProduct::Tiles& tiles = placed.tiles;
    const uint32_t depth = placed.product.depth;
#pragma nounroll
    for (size_t top = 0; top < kSize; top += kRows) {
      Sums sums[kRows][kVectors];
      for_each_sum([&](size_t i, size_t j) { sums[i][j] = first_sums(base, &tiles.c_rows[top + i], j); });
      size_t k = 0;
#pragma nounroll
      do {
        const T* column = at<T>(a, tiles.a_columns[k]) + top;
        const Sums* row = at<Sums>(b, tiles.b_rows[k]);
        for_each_sum([&](size_t i, size_t j) {
          sums[i][j] = __builtin_elementwise_fma(column[i] - Sums{}, row[j], sums[i][j]);
        });
      } while (++k < depth);
      for_each_sum([&](size_t i, size_t j) { finish(placed, base, d, top + i, j, sums[i][j]); });
    }
  }

 private:
  template <class Visit>
  [[gnu::always_inline]] static void for_each_sum(Visit visit) {
#pragma unroll
    for (size_t index = 0; index < kRows * kVectors; ++index) [[clang::always_inline]]
      visit(index / kVectors, index % kVectors);
  }

  [[gnu::always_inline]] static Sums first_sums(std::byte* base, const uint32_t* row, size_t j) {
    if constexpr (kSum == Number::f64) {
      const auto words = [&](uint32_t offset) {
        return __builtin_convertvector(at<Vector<uint32_t, kCount>>(base, offset)[j], Pairs);
      };
      return __builtin_bit_cast(Sums, words(row[0]) | words(row[kSize]) << 32);
    }
    return kSum == Number::i32 ? Sums{} : at<Sums>(base, *row)[j];
  }

  [[gnu::always_inline]] static void finish(const PlacedProduct& placed, std::byte* base, std::byte* d, size_t i,
                                            size_t j, Sums sums) {
    const auto words = [&](uint32_t offset) -> Words& { return at<Words>(d, offset)[j]; };
    const PlacedProduct::Tiles& tiles = placed.tiles;
    if constexpr (kSum == Number::f64) {
      words(tiles.d_rows[i]) = __builtin_convertvector(__builtin_bit_cast(Pairs, sums), Words);
      words(tiles.d_rows[kSize + i]) = __builtin_convertvector(__builtin_bit_cast(Pairs, sums) >> 32, Words);
    } else if constexpr (kSum == Number::i32) {
      const Words products = __builtin_convertvector(sums, Words), addends = at<Words>(base, tiles.c_rows[i])[j];
      words(tiles.d_rows[i]) =
          placed.product.saturate ? __builtin_elementwise_add_sat(products, addends) : products + addends;
    } else {
      at<Sums>(d, tiles.d_rows[i])[j] = sums;
    }
  }
};

template <uint32_t kVectorBytes>
[[gnu::always_inline]] inline void unpack_inputs(const PlacedProduct& placed, std::byte* base, float* a, float* b) {
#pragma nounroll
  for (int side = 0; side < 2; ++side) {
    unpack<kVectorBytes>(std::make_index_sequence<static_cast<size_t>(Number::u4) + 1>(), placed,
                         side == 0 ? placed.product.a : placed.product.b, base, side == 0 ? a : b);
  }
}

// The functions for one width of vector.
#define COXA_MATRIX_FUNCTIONS(Name, kVectorBytes, attributes)                                                 \
  struct Name {                                                                                               \
    attributes static void unpack(const PlacedProduct& placed, std::byte* base, float* a, float* b) {         \
      unpack_inputs<kVectorBytes>(placed, base, a, b);                                                        \
    }                                                                                                         \
    template <Number kSum, uint32_t kSize>                                                                    \
    attributes static void multiply(const PlacedProduct& placed, std::byte* base, std::byte* a, std::byte* b, \
                                    std::byte* d) {                                                           \
      Tile<kSum, kSize, kVectorBytes>::multiply(placed, base, a, b, d);                                       \
    }                                                                                                         \
  }
COXA_MATRIX_FUNCTIONS(Narrow, 32, [[gnu::noinline]]);
COXA_MATRIX_FUNCTIONS(Wide, 64, COXA_AVX512);
#undef COXA_MATRIX_FUNCTIONS

template <class Host>
void multiply_inputs(const PlacedProduct& placed, std::byte* base, std::byte* a, std::byte* b, std::byte* d) {
  using enum Number;
  const MatrixProduct& p = placed.product;
  if (p.c.number == f32)
    return (p.size == 16 ? Host::template multiply<f32, 16> : Host::template multiply<f32, 32>)(placed, base, a, b, d);
  if (p.c.number == f64) return Host::template multiply<f64, 16>(placed, base, a, b, d);
  return (p.size == 16 ? Host::template multiply<i32, 16> : Host::template multiply<i32, 32>)(placed, base, a, b, d);
}

template <class Host>
[[gnu::noinline]] void multiply_unpacked(const PlacedProduct& placed, std::byte* base, std::byte* d) {
  alignas(64) float items[2][kMostTileItems * kMaxLanes];
  Host::unpack(placed, base, items[0], items[1]);
  multiply_inputs<Host>(placed, base, reinterpret_cast<std::byte*>(items[0]), reinterpret_cast<std::byte*>(items[1]),
                        d);
}

template <class Host>
void multiply_on(const PlacedProduct& placed, std::byte* base, std::byte* d) {
  placed.tiles.inputs_in_place ? multiply_inputs<Host>(placed, base, base, base, d)
                               : multiply_unpacked<Host>(placed, base, d);
}

void multiply_into(const PlacedProduct& placed, std::byte* base, std::byte* d) {
  has_avx512() ? multiply_on<Wide>(placed, base, d) : multiply_on<Narrow>(placed, base, d);
}

[[gnu::noinline]] void multiply_aside(const PlacedProduct& placed, std::byte* base) {
  alignas(64) uint32_t results[std::size(decltype(placed.results){})][kMaxLanes];
  multiply_into(placed, base, reinterpret_cast<std::byte*>(results));
  for (uint32_t number = 0; number < placed.product.c.count; ++number)
    std::memcpy(base + placed.results[number], results[number], 4 * placed.lanes);
}

}  // namespace

bool has_tiles(const MatrixProduct& p) {
  const auto is_plain = [](const Operand& operand) {
    return operand.negate == 0 && 32 % std::min(item_bits(operand.number), 32u) == 0;
  };
  return p.blocks == 1 && p.size >= 16 && !p.sparse && p.extra.count == 0 && p.b_lanes == 0 && !p.absolute_c &&
         item_bits(p.c.number) >= 32 && is_plain(p.a) && is_plain(p.b) && is_plain(p.c);
}

// Rows of D are written while others of C and the inputs are still to be read.
PlacedProduct::Tiles find_tiles(const PlacedProduct& placed) {
  const MatrixProduct& p = placed.product;
  PlacedProduct::Tiles tiles = {.usable = has_tiles(p), .inputs_in_place = p.a.number == Number::f32};
  for (uint32_t number = 0; tiles.usable && number < p.c.count; ++number) {
    for (uint32_t operand = 0; operand < p.extra.first; ++operand) {
      if (placed.operands[operand] != placed.results[number] || operand == p.c.first + number) continue;
      (operand < p.c.first ? tiles.inputs_in_place : tiles.results_in_place) = false;
    }
  }
  if (!tiles.usable) return tiles;

  const uint32_t words = item_bits(p.c.number) / 32;
  for (const auto& [operand, offsets] : {std::pair(p.a, tiles.a_columns.data()), std::pair(p.b, tiles.b_rows.data())}) {
    for_each_depth(placed.product, operand, [&](uint32_t first_lane, uint32_t item, uint32_t k) {
      const uint32_t row = tiles.inputs_in_place ? placed.operands[operand.first + item] : item * kMaxLanes * 4 * words;
      offsets[k] = row + first_lane * 4 * words;
      tiles.input_lanes = std::max<uint32_t>(tiles.input_lanes, first_lane + p.size);
    });
  }
  for (uint32_t i = 0; i < p.size; ++i) {
    const auto [lane, item] = output_row(placed.product, placed.lanes, 0, i);
    for (uint32_t word = 0; word < words; ++word) {
      tiles.c_rows[word * p.size + i] = placed.operands[p.c.first + words * item + word] + 4 * lane;
      const uint32_t number = words * item + word;
      tiles.d_rows[word * p.size + i] =
          (tiles.results_in_place ? placed.results[number] : number * 4 * kMaxLanes) + 4 * lane;
    }
  }
  return tiles;
}

void multiply_tiles(const PlacedProduct& placed, std::byte* base) {
  placed.tiles.results_in_place ? multiply_into(placed, base, base) : multiply_aside(placed, base);
}

}  // namespace coxa::cpu
