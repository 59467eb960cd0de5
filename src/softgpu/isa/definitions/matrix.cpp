// The matrix instructions, whose names give their shapes: v_mfma_RESULT_MxNxK[_BLOCKSb]_A[_B], and so on.
#include <charconv>

#include "base/text.h"
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/matrix_unit.h"

namespace coxa::isa {
namespace {

using Family = MatrixProduct::Family;
using Number = MatrixProduct::Number;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Zero if `text` does not begin with one.
uint8_t take_count(std::string_view& text) {
  uint8_t count = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), count).ptr - text.begin());
  return count;
}

std::optional<Number> take_number(std::string_view& text) {
  constexpr std::pair<std::string_view, Number> kNames[] = {
      {"f64", Number::f64},   {"f32", Number::f32}, {"xf32", Number::xf32}, {"f16", Number::f16},
      {"bf16", Number::bf16}, {"fp8", Number::fp8}, {"bf8", Number::bf8},   {"i32", Number::i32},
      {"i8", Number::i8},     {"iu8", Number::u8},  {"iu4", Number::u4}};
  take_prefix(text, "_");
  for (const auto& [name, number] : kNames)
    if (take_prefix(text, name)) return number;
  return std::nullopt;
}

// gfx90a's names leave out the number of blocks: there are as many as give each lane its share of A.
uint8_t implied_blocks(const MatrixProduct& product, bool four_bfloats) {
  const Number input = product.a.number;
  const int items = item_bits(input) >= 32 ? 1 : input == Number::bf16 && !four_bfloats ? 2 : 4;
  return 64 * items / (product.size * product.depth);
}

MatrixProduct parse_shape(const Instruction& in) {
  std::string_view text = in.name();
  MatrixProduct product{};
  product.family = take_prefix(text, "v_mfma")   ? Family::dense
                   : take_prefix(text, "v_wmma") ? Family::wmma
                                                 : Family::sparse;
  take_prefix(text, "v_smfmac");
  product.c.number = *take_number(text);
  take_prefix(text, "_");
  for (int side = 0; side < 2; ++side) {
    product.size = take_count(text);
    take_prefix(text, "x");
  }
  product.depth = take_count(text);
  const bool says_blocks = take_prefix(text, "_");
  const uint8_t blocks = take_count(text);
  if (blocks != 0) take_prefix(text, "b");
  product.a.number = *take_number(text);
  product.b.number = take_number(text).value_or(product.a.number);
  product.blocks = blocks != 0 ? blocks : says_blocks ? 1 : implied_blocks(product, text == "1k");
  return product;
}

void count_registers(MatrixProduct& product, uint32_t lanes) {
  // WMMA keeps a whole row of A, or column of B, in each lane.
  const uint32_t items =
      product.family == Family::wmma ? product.depth : product.size * product.depth * product.blocks / lanes;
  product.b.count = items * item_bits(product.b.number) / 32;
  product.a.count = product.family == Family::sparse ? product.b.count / 2 : product.b.count;
  product.c.count = product.size * product.size * product.blocks / lanes * (product.c.number == Number::f64 ? 2 : 1);
}

// A constant addend is spread over the spare registers first.
uint16_t place_addend(Context& c, const MatrixProduct& product, uint16_t file) {
  const uint16_t code = c.in.sources[2].code;
  if (code >= kFirstVector) return file + c.vector_number(code);
  const Number number = product.c.number;
  const Element element = number == Number::f64    ? Element::f64
                          : number == Number::f16  ? Element::f16
                          : number == Number::bf16 ? Element::bf16
                                                   : Element::f32;
  Value constant = c.operand(code, element);
  if (item_bits(number) == 16) constant = with_field(constant, 16, 16, constant);
  const Value exec = c.m.exec();
  c.m.set_scalar(kExec, c.m.constant(c.m.mask_type(), -1));
  for (int i = 0; i < product.c.count; i += number == Number::f64 ? 2 : 1) c.m.set_vector(kFirstSpare + i, constant);
  c.m.set_scalar(kExec, exec);
  return kFirstSpare;
}

void place_mfma(Context& c, MatrixProduct& product) {
  const Instruction& in = c.in;
  const auto file = [&](int bit) -> uint16_t { return in.field(bit, 1) ? kFirstAccumulator : 0; };
  product.a.first += file(59);
  product.b.first += file(60);
  product.d += file(15);
  product.broadcast_size = in.field(8, 3);
  product.broadcast_block = in.field(11, 4);
  if (product.family == Family::sparse) {
    product.c.first = product.d;
    product.indices = c.vector_number(in.sources[2].code);
    return;
  }
  product.c.first = place_addend(c, product, file(15));
  if (product.c.number != Number::f64) {
    product.b_lanes = in.field(61, 3);
    return;
  }
  product.broadcast_size = 0;
  if (in.opcode->target == Target::gfx90a) return;
  product.a.negate = 3 * in.sources[0].negate;
  product.b.negate = 3 * in.sources[1].negate;
  product.c.negate = 3 * in.sources[2].negate;
}

// NEG makes integer inputs signed, and with NEG_HI negates float ones.
void place_wmma(Context& c, MatrixProduct& product) {
  const auto& sources = c.in.sources;
  product.c.first = place_addend(c, product, 0);
  product.upper_halves = sources[2].upper;
  product.saturate = c.in.clamp;
  for (const int i : {0, 1}) {
    MatrixProduct::Operand& input = i == 0 ? product.a : product.b;
    if (product.c.number != Number::i32) {
      input.negate = sources[i].negate + 2 * sources[i].second_negate;
    } else if (sources[i].negate) {
      input.number = input.number == Number::u8 ? Number::i8 : Number::i4;
    }
  }
  if (product.c.number == Number::i32) return;
  product.c.negate = 3 * sources[2].negate;
  product.absolute_c = sources[2].second_negate;
}

void multiply_matrices(Context& c) {
  MatrixProduct product = parse_shape(c.in);
  count_registers(product, c.m.mode().lanes());
  product.a.first = c.vector_number(c.in.sources[0].code);
  product.b.first = c.vector_number(c.in.sources[1].code);
  product.d = c.vector_number(c.in.destination);
  (product.family == Family::wmma ? place_wmma : place_mfma)(c, product);
  c.m.matrix(product);
}

}  // namespace

void define_matrix(DefinitionTable& t) { t.define_family("v_mfma_ v_smfmac_ v_wmma_", multiply_matrices); }

}  // namespace coxa::isa
