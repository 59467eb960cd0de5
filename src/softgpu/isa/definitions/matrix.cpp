// The matrix instructions, whose names give their shapes: v_mfma_RESULT_MxNxK[_BLOCKSb]_A[_B], and so on.
#include <charconv>

#include "base/text.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using Form = MatrixProduct::Form;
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
  product.form = take_prefix(text, "v_mfma") ? Form::dense : take_prefix(text, "v_wmma") ? Form::wmma : Form::sparse;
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
      product.form == Form::wmma ? product.depth : product.size * product.depth * product.blocks / lanes;
  product.b.count = items * item_bits(product.b.number) / 32;
  product.a.count = product.form == Form::sparse ? product.b.count / 2 : product.b.count;
  product.c.count = product.size * product.size * product.blocks / lanes * (product.c.number == Number::f64 ? 2 : 1);
}

// A constant addend is spread over the spare registers first.
uint16_t addend_registers(Context& c, const MatrixProduct& product, uint16_t file) {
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

void read_mfma_fields(Context& c, MatrixProduct& product) {
  const Instruction& in = c.in;
  const auto file = [&](int bit) -> uint16_t { return in.field(bit, 1) ? kFirstAccumulator : 0; };
  product.a.first += file(59);
  product.b.first += file(60);
  product.d += file(15);
  product.broadcast_size = in.field(8, 3);
  product.broadcast_block = in.field(11, 4);
  if (product.form == Form::sparse) {
    product.c.first = product.d;
    product.indices = c.vector_number(in.sources[2].code);
    return;
  }
  product.c.first = addend_registers(c, product, file(15));
  if (product.c.number != Number::f64) {
    product.b_lanes = in.field(61, 3);
    return;
  }
  product.broadcast_size = 0;
}

// NEG makes integer inputs signed, and with NEG_HI negates float ones.
void read_wmma_fields(Context& c, MatrixProduct& product) {
  const auto& sources = c.in.sources;
  product.c.first = addend_registers(c, product, 0);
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

// From CDNA 3 on, the bits of BLGP negate the operands of a product of doubles.
void read_negating_mfma_fields(Context& c, MatrixProduct& product) {
  read_mfma_fields(c, product);
  product.a.negate = 3 * c.in.sources[0].negate;
  product.b.negate = 3 * c.in.sources[1].negate;
  product.c.negate = 3 * c.in.sources[2].negate;
}

// `shapes` are separated by spaces, and each follows `prefix` in a name.
void products(DefinitionTable t, std::string_view prefix, std::string_view shapes,
              void (*read_fields)(Context&, MatrixProduct&)) {
  const Definition definition = [=](Context& c) {
    MatrixProduct product = parse_shape(c.in);
    count_registers(product, c.m.mode().lanes());
    product.a.first = c.vector_number(c.in.sources[0].code);
    product.b.first = c.vector_number(c.in.sources[1].code);
    product.d = c.vector_number(c.in.destination);
    read_fields(c, product);
    c.m.matrix(product);
  };
  for (const std::string& shape : split(shapes, ' ')) t.define(format("{}{}", prefix, shape), definition);
}

void define_cdna2_products(const DefinitionTable& t) {
  products(t, "v_mfma_f32_",
           "32x32x1f32 16x16x1f32 4x4x1f32 32x32x2f32 16x16x4f32 "
           "32x32x4f16 16x16x4f16 4x4x4f16 32x32x8f16 16x16x16f16 "
           "32x32x2bf16 16x16x2bf16 4x4x2bf16 32x32x4bf16 16x16x8bf16 "
           "32x32x4bf16_1k 16x16x4bf16_1k 4x4x4bf16_1k 32x32x8bf16_1k 16x16x16bf16_1k",
           read_mfma_fields);
  products(t, "v_mfma_i32_", "32x32x4i8 16x16x4i8 4x4x4i8 32x32x8i8 16x16x16i8", read_mfma_fields);
  products(t, "v_mfma_f64_", "16x16x4f64 4x4x4f64", read_mfma_fields);
}

void define_cdna3_products(const DefinitionTable& t) {
  products(t, "v_mfma_f32_",
           "32x32x1_2b_f32 16x16x1_4b_f32 4x4x1_16b_f32 32x32x2_f32 16x16x4_f32 16x16x8_xf32 32x32x4_xf32 "
           "32x32x4_2b_f16 16x16x4_4b_f16 4x4x4_16b_f16 32x32x8_f16 16x16x16_f16 "
           "32x32x4_2b_bf16 16x16x4_4b_bf16 4x4x4_16b_bf16 32x32x8_bf16 16x16x16_bf16",
           read_mfma_fields);
  products(t, "v_mfma_i32_", "32x32x4_2b_i8 16x16x4_4b_i8 4x4x4_16b_i8 32x32x16_i8 16x16x32_i8", read_mfma_fields);
  products(t, "v_mfma_f64_", "16x16x4_f64 4x4x4_4b_f64", read_negating_mfma_fields);
  products(t, "v_smfmac_f32_", "16x16x32_f16 32x32x16_f16 16x16x32_bf16 32x32x16_bf16", read_mfma_fields);
  products(t, "v_smfmac_i32_", "16x16x64_i8 32x32x32_i8", read_mfma_fields);
  for (const char* shape :
       {"v_mfma_f32_16x16x32_", "v_mfma_f32_32x32x16_", "v_smfmac_f32_16x16x64_", "v_smfmac_f32_32x32x32_"})
    products(t.within(families_with(&TargetInfo::float8, Float8::fnuz)), shape, "fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8",
             read_mfma_fields);
}

}  // namespace

void define_matrix(DefinitionTable& t) {
  const auto laid_out = [&](MatrixLayout layout) { return t.within(families_with(&TargetInfo::matrices, layout)); };
  define_cdna2_products(laid_out(MatrixLayout::mfma).within(only(Family::cdna2)));
  define_cdna3_products(laid_out(MatrixLayout::mfma).within(only(Family::cdna3)));
  products(laid_out(MatrixLayout::wmma_whole_rows), "v_wmma_",
           "f32_16x16x16_f16 f32_16x16x16_bf16 f16_16x16x16_f16 bf16_16x16x16_bf16 i32_16x16x16_iu8 i32_16x16x16_iu4",
           read_wmma_fields);
}

}  // namespace coxa::isa
