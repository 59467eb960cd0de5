// Matrix products: on the tensor cores if their inputs are halves, bfloats or bytes, and otherwise a term at a time.
#include <bit>

#include "softgpu/isa/matrix_layout.h"
#include "softgpu/isa/small_floats.h"
#include "softgpu/nvidia/ptx/emitter.h"

namespace coxa::ptx {
namespace {

using isa::MatrixPosition;
using isa::MatrixProduct;
using Number = MatrixProduct::Number;

// Earlier cards lack some of the shapes.
constexpr uint32_t kOldestTensorCard = 80;

class Product {
 public:
  Product(Emitter& e, Id id) : e_(e), id_(id), p_(e.g.products[e.g[id].immediate]) {
    for (MatrixProduct::Operand* operand : {&p_.a, &p_.b, &p_.c, &p_.extra})
      operand->first = std::exchange(old_results_, old_results_ + operand->count);
    // Scales can take an input beyond the range of floats, and its product back within it.
    sum_ = p_.c.number == Number::f64 || is_scaled() ? Type::f64 : p_.c.number == Number::i32 ? Type::i32 : Type::f32;
    for_each_depth(p_, p_.a, [&](uint32_t lane, uint32_t item, uint32_t) { a_depths_.push_back({lane, item}); });
    for_each_depth(p_, p_.b, [&](uint32_t lane, uint32_t item, uint32_t) { b_depths_.push_back({lane, item}); });
    for (uint32_t block = 0; block < p_.blocks; ++block)
      for (uint32_t i = 0; i < p_.size; ++i)
        for (uint32_t j = 0; j < p_.size; ++j)
          cells_[output({block, i, j}).item][output({block, i, j}).lane] = {block, i, j};
  }

  void write() {
    const bool on_tensor_cores = suits_tensor_cores(p_, e_.source.card);
    if (on_tensor_cores) multiply_tiles();
    for (uint32_t part = 0; part < e_.lanes.parts(); ++part) {
      std::vector<Operand>& results = e_.values(id_, part);
      for (uint32_t number = 0; number < p_.c.count; ++number)
        results.push_back(item_bits(p_.c.number) < 32 ? word(old_results_ + number, part) : "");
      for (const auto& [item, cells] : cells_) {
        const auto cell = [&](uint32_t thread) { return cells[e_.lanes.lane(thread, part)]; };
        store(results, item, on_tensor_cores ? from_tiles(cell) : sum_terms(item, part, cell));
      }
    }
  }

 private:
  struct Cell {
    uint32_t block, i, j;
  };
  using CellOf = std::function<Cell(uint32_t thread)>;

  bool is_scaled() const { return !p_.sparse && p_.extra.count != 0; }
  Operand word(uint32_t index, uint32_t part) { return e_.argument(id_, index, part, Type::u32); }
  Operand apply(std::string_view instruction, const std::vector<Operand>& operands, Type type = Type::u32) {
    return e_.out.compute(type, instruction, operands);
  }
  Operand on_sums(std::string_view instruction, std::vector<Operand> operands) {
    for (Operand& operand : operands) operand = is_float(sum_) ? as_float(operand, sum_) : operand;
    return apply(format("{}.{}", instruction, suffix(sum_)), operands, sum_);
  }

  MatrixPosition output(Cell cell) const {
    const MatrixPosition row = output_row(p_, e_.lanes.lanes, cell.block, cell.i);
    return {row.lane + cell.j, row.item};
  }
  MatrixPosition in_a(Cell cell, uint32_t k) const {
    return {a_depths_[k].lane + (p_.sparse ? 0 : block_of_a(p_, cell.block)) * p_.size + cell.i, a_depths_[k].item};
  }
  MatrixPosition in_b(Cell cell, uint32_t k) const {
    return {lane_of_b(p_, b_depths_[k].lane + cell.block * p_.size + cell.j), b_depths_[k].item};
  }

  // `own(item, part)` gives what a lane holds, and each thread gets that of the position that it names.
  template <class Where, class Own>
  Operand fetch(Type type, Where where, Own own) {
    std::map<std::pair<uint32_t, uint32_t>, Operand> held;
    return e_.fetch(type, [&](uint32_t thread) {
      const auto [lane, item] = where(thread);
      Operand& operand = held[{item, e_.lanes.part_of(lane)}];
      if (operand.empty()) operand = own(item, e_.lanes.part_of(lane));
      return Emitter::Wanted{e_.lanes.thread_of(lane), operand};
    });
  }

  Operand as_single(Number kind, const Operand& bits) {
    constexpr isa::SmallFloat kSmall[] = {isa::kFnuzFp8, isa::kFnuzBf8, isa::kFp8, isa::kBf8,
                                          isa::kFp6,     isa::kBf6,     isa::kFp4};
    if (kind == Number::f32) return bits;
    if (kind == Number::xf32) return apply("and.b32", {bits, number(~0x1fffu)});
    if (kind == Number::f16) return from_half(e_.out, bits);
    if (kind == Number::bf16) return apply("shl.b32", {bits, "16"});
    const uint32_t format =
        kSmall[static_cast<int>(kind) - static_cast<int>(Number::fnuz_fp8)].word | isa::SmallFloat::kUnscaled;
    return run_routine(e_, isa::Routine::from_small_float, {e_.out.pack(bits, number(0)), number(format)});
  }

  Operand decode(const MatrixProduct::Operand& operand, uint32_t item, uint32_t part) {
    const uint32_t width = item_bits(operand.number), index = operand.first + item * width / 32,
                   first = item * width % 32;
    Operand bits = word(index, part);
    if (width == 64) return e_.out.pack(bits, word(index + 1, part));
    if (sum_ == Type::i32 && width == 32) return bits;
    if (sum_ == Type::i32)
      return apply(operand.number == Number::u8 || operand.number == Number::u4 ? "bfe.u32" : "bfe.s32",
                   {bits, number(first), number(width)});
    if (first != 0)
      bits = apply("shf.r.wrap.b32", {bits, first + width > 32 ? word(index + 1, part) : "0", number(first)});
    const Operand single = as_single(operand.number, bits);
    return sum_ == Type::f32 ? single : apply("cvt.f64.f32", {as_float(single, Type::f32)}, Type::f64);
  }

  Operand input(const MatrixProduct::Operand& operand, uint32_t item, uint32_t part) {
    const Operand value = decode(operand, item, part);
    return operand.negate >> item % 2 & 1 ? on_sums("neg", {value}) : value;
  }

  // Of each four items along k, a sparse A keeps two, and a 2-bit index for each says which.
  Operand sparse_input(uint32_t item, uint32_t part) {
    std::vector<Operand> terms;
    for (const uint32_t kept : {item & ~3u, (item & ~3u) + 2}) {
      const Operand index =
          apply("bfe.u32", {word(p_.extra.first, part), number(p_.index_set * p_.a.items(p_.depth) + kept), "2"});
      const Operand is_here = apply("setp.eq.u32", {index, number(item % 4)}, Type::b1);
      terms.push_back(e_.out.select(sum_, is_here, input(p_.a, kept / 2, part), number(0)));
    }
    return on_sums(sum_ == Type::i32 ? "add" : "add.rn", terms);
  }

  // The largest exponent stands for NaN.
  Operand scale(uint32_t matrix, uint32_t part) {
    using Double = isa::Ieee<double>;
    const Operand exponent = apply("and.b32", {word(p_.extra.first + matrix, part), "0xff"});
    const Operand biased = apply("add.u32", {exponent, number(Double::kBias - isa::Ieee<float>::kBias)});
    const Operand power = e_.out.pack(number(0), apply("shl.b32", {biased, number(Double::kFraction - 32)}));
    return e_.out.select(Type::f64, apply("setp.eq.u32", {exponent, "0xff"}, Type::b1),
                         number(Double::kExponent | Double::kQuiet, Type::u64), power);
  }

  Operand addend(uint32_t item, uint32_t part) {
    const Operand value = decode(p_.c, item, part), magnitude = p_.absolute_c ? on_sums("abs", {value}) : value;
    return p_.c.negate ? on_sums("neg", {magnitude}) : magnitude;
  }

  Operand sum_terms(uint32_t item, uint32_t part, const CellOf& cell) {
    Operand sum = p_.saturate ? number(0) : addend(item, part);
    for (uint32_t k = 0; k < p_.depth; ++k) {
      std::array<Operand, 2> factors = {fetch(
                                            sum_, [&](uint32_t thread) { return in_a(cell(thread), k); },
                                            [&](uint32_t item, uint32_t part) {
                                              return p_.sparse ? sparse_input(item, part) : input(p_.a, item, part);
                                            }),
                                        fetch(
                                            sum_, [&](uint32_t thread) { return in_b(cell(thread), k); },
                                            [&](uint32_t item, uint32_t part) { return input(p_.b, item, part); })};
      for (uint32_t matrix = 0; is_scaled() && matrix < factors.size(); ++matrix) {
        const auto where = [&](uint32_t thread) {
          return MatrixPosition{k / isa::kItemsPerScale * p_.size + (matrix == 0 ? cell(thread).i : cell(thread).j), 0};
        };
        factors[matrix] = on_sums(
            "mul.rn",
            {factors[matrix], fetch(sum_, where, [&](uint32_t, uint32_t part) { return scale(matrix, part); })});
      }
      sum = on_sums(sum_ == Type::i32 ? "mad.lo" : "fma.rn", {factors[0], factors[1], sum});
    }
    return p_.saturate ? on_sums("add.sat", {sum, addend(item, part)}) : sum;
  }

  void store(std::vector<Operand>& results, uint32_t item, Operand sum) {
    const uint32_t width = item_bits(p_.c.number);
    Operand& target = results[item * width / 32];
    if (sum_ == Type::f64 && width < 64) sum = apply("cvt.rn.f32.f64", {sum});
    if (width == 32) target = sum;
    if (width == 64)
      std::tie(target, results[2 * item + 1]) = std::pair(e_.out.half(sum, false), e_.out.half(sum, true));
    if (width != 16) return;
    const Operand half = p_.c.number == Number::f16 ? to_half(e_.out, sum) : to_bfloat(sum);
    target = apply("bfi.b32", {half, target, number(item % 2 * 16), "16"});
  }

  Operand to_bfloat(const Operand& value) {
    const Operand rounded =
        apply("add.u32", {apply("add.u32", {value, "0x7fff"}), apply("bfe.u32", {value, "16", "1"})});
    const Operand is_nan = apply("setp.nan.f32", {value, value}, Type::b1);
    return apply("shr.u32", {e_.out.select(Type::u32, is_nan, number(INT32_MAX), rounded), "16"});
  }

  // The tensor cores work out the transpose, in tiles of 16 columns by 8 rows. A thread of group g and place q in its
  // quad holds their rows g and g + 8, and their columns 2 q and 2 q + 1. These are dealt out so that with the tensor
  // map each thread finds its own lanes' numbers there.
  static uint32_t dealt(uint32_t index) { return index % 8 / 2 * 4 + index % 2 + index / 8 * 2; }

  Operand input_word(const MatrixProduct::Operand& operand, uint32_t item, uint32_t part) {
    const Operand bits = word(operand.first + item * item_bits(operand.number) / 32, part);
    const uint32_t signs = (operand.negate & 1) << 15 | (operand.negate >> 1) << 31;
    return signs == 0 ? bits : apply("xor.b32", {bits, number(signs)});
  }

  void multiply_tile(Cell corner, uint32_t half) {
    const auto sum_at = [&](uint32_t thread, uint32_t index) {
      return Cell{corner.block, corner.i + dealt(thread % 4 * 2 + index % 2 + 8 * half),
                  corner.j + dealt(thread / 4 + index / 2 * 8)};
    };
    std::vector<Operand> sums;
    for (uint32_t index = 0; index < 4; ++index) {
      const Operand sum = fetch(
          sum_, [&](uint32_t thread) { return output(sum_at(thread, index)); },
          [&](uint32_t item, uint32_t part) { return addend(item, part); });
      sums.push_back(e_.out.in_register(Type::u32, sum));
    }

    const uint32_t per_word = 32 / item_bits(p_.a.number), words = p_.depth / per_word / 4, step = std::min(words, 2u);
    for (uint32_t first = 0; first < words; first += step) {
      std::vector<Operand> rows, columns;
      for (uint32_t at = first; at < first + step; ++at) {
        const auto gather = [&](const MatrixProduct::Operand& operand, auto position) {
          const auto where = [&](uint32_t thread) {
            return position(thread / 4, (thread % 4 * words + at) * per_word);
          };
          return e_.out.in_register(Type::u32, fetch(Type::u32, where, [&](uint32_t item, uint32_t part) {
                                      return input_word(operand, item, part);
                                    }));
        };
        for (const uint32_t lower : {0, 8})
          rows.push_back(gather(
              p_.b, [&](uint32_t g, uint32_t k) { return in_b({corner.block, 0, corner.j + dealt(g + lower)}, k); }));
        columns.push_back(gather(
            p_.a, [&](uint32_t g, uint32_t k) { return in_a({corner.block, corner.i + dealt(g + 8 * half), 0}, k); }));
      }
      const auto name = [](Number kind) {
        return kind == Number::f16 ? "f16" : kind == Number::bf16 ? "bf16" : kind == Number::i8 ? "s8" : "u8";
      };
      const std::string addends = join(sums, ", ");
      for (Operand& sum : sums) sum = e_.out.fresh(Type::u32);
      e_.out.line("mma.sync.aligned.m16n8k{}.row.col.{}.{}.{}.{} {{{}}}, {{{}}}, {{{}}}, {{{}}}", 4 * step * per_word,
                  suffix(sum_), name(p_.b.number), name(p_.a.number), suffix(sum_), join(sums, ", "), join(rows, ", "),
                  join(columns, ", "), addends);
    }
    for (uint32_t thread = 0; thread < kWarp; ++thread)
      for (uint32_t index = 0; index < 4; ++index) tiles_[key(sum_at(thread, index))] = {thread, sums[index]};
  }

  uint32_t key(Cell cell) const { return (cell.block * p_.size + cell.i) * p_.size + cell.j; }

  void multiply_tiles() {
    constexpr uint32_t kTile = 16;
    tiles_.resize(key({p_.blocks, 0, 0}));
    for (uint32_t block = 0; block < p_.blocks; ++block)
      for (uint32_t i = 0; i < p_.size; i += kTile)
        for (uint32_t j = 0; j < p_.size; j += kTile)
          for (const uint32_t half : {0, 1}) multiply_tile({block, i, j}, half);
  }

  Operand from_tiles(const CellOf& cell) {
    return e_.fetch(sum_, [&](uint32_t thread) { return tiles_[key(cell(thread))]; });
  }

  Emitter& e_;
  const Id id_;
  MatrixProduct p_;           // whose operands' `first` index the node's arguments
  uint32_t old_results_ = 0;  // likewise
  Type sum_;
  std::vector<MatrixPosition> a_depths_, b_depths_;             // by k
  std::map<uint32_t, std::array<Cell, isa::kMaxLanes>> cells_;  // of C and D, by item and lane
  std::vector<Emitter::Wanted> tiles_;                          // where the tensor cores left each sum
};

}  // namespace

bool suits_tensor_cores(const MatrixProduct& p, uint32_t card) {
  const auto is_byte = [](Number number) { return number == Number::i8 || number == Number::u8; };
  const bool has_halves = p.a.number == Number::f16 || p.a.number == Number::bf16;
  const uint32_t row_bits = p.depth * item_bits(p.a.number);
  return card >= kOldestTensorCard && (has_halves || (is_byte(p.a.number) && is_byte(p.b.number))) && !p.sparse &&
         p.extra.count == 0 && p.size >= 16 && row_bits % 128 == 0 && !p.saturate;
}

bool suits_tensor_map(const MatrixProduct& product, uint32_t card) {
  return product.layout == MatrixLayout::mfma && product.size == 16 && suits_tensor_cores(product, card);
}

void write_product(Emitter& e, Id id) { Product(e, id).write(); }

}  // namespace coxa::ptx
