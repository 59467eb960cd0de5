// The matrix instructions, whose names give their shapes: v_mfma_RESULT_MxNxK[_BLOCKSb]_A[_B], and so on.
#include <charconv>

#include "base/text.h"
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/definitions/addresses.h"

namespace coxa::isa {
namespace {

using Number = MatrixProduct::Number;
using Operand = MatrixProduct::Operand;

constexpr uint16_t kScales = kVectorRegisters - 2;  // spare registers, beyond those of a scaled product's addend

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
      {"i8", Number::i8},     {"iu8", Number::u8},  {"iu4", Number::u4},    {"f8f6f4", Number::fp8}};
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
  const TargetInfo& target = info(in.opcode->target);
  product.layout = target.matrices;
  product.sparse = text.starts_with("v_s");
  text.remove_prefix(text.find('_', 2));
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
  for (Number* number : {&product.a.number, &product.b.number}) {
    if (target.float8 == Float8::fnuz && (*number == Number::fp8 || *number == Number::bf8))
      *number = *number == Number::fp8 ? Number::fnuz_fp8 : Number::fnuz_bf8;
  }
  return product;
}

// A lane holds one run of items, but two where more than 128 bits of bytes or halves would lie together.
std::array<uint8_t, 2> mfma_steps(const MatrixProduct& p, uint32_t bits, uint32_t kept_bits) {
  const uint32_t items = p.size * p.depth * p.blocks / kMaxLanes;
  const uint32_t run = bits >= 8 && items * kept_bits > 128 ? items / 2 : items;
  return {static_cast<uint8_t>(items < p.depth ? run : 0), static_cast<uint8_t>(2 * items < p.depth ? 2 * run : 0)};
}

// A wave of 64 shares out further what a wave of 32 has, unless that is a single register.
std::array<uint8_t, 2> wmma_steps(const MatrixProduct& p, uint32_t bits, uint32_t kept_bits, uint32_t lanes) {
  const uint8_t run = std::min<uint32_t>((p.sparse ? 128 : 64) / bits, p.depth / 2);
  if (lanes == 32 || p.depth / 2 * kept_bits == 32) return {run, 0};
  return {run, static_cast<uint8_t>(bits == 16 ? 2 * run : run / 2)};
}

void lay_out(MatrixProduct& p, uint32_t lanes) {
  for (Operand* input : {&p.a, &p.b}) {
    const uint32_t bits = item_bits(input->number), kept_bits = p.sparse && input == &p.a ? bits / 2 : bits;
    if (p.layout == MatrixLayout::mfma) input->lane_steps = mfma_steps(p, bits, kept_bits);
    if (p.layout == MatrixLayout::wmma_half_rows) input->lane_steps = wmma_steps(p, bits, kept_bits, lanes);
    input->count = input->items(p.depth) * kept_bits / 32;
  }
  const uint32_t bits = p.layout == MatrixLayout::wmma_whole_rows ? 32 : item_bits(p.c.number);
  p.c.count = p.size * p.size * p.blocks / lanes * bits / 32;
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
  in_lanes(c, c.m.constant(c.m.mask_type(), -1), [&] {
    for (int i = 0; i < product.c.count; i += number == Number::f64 ? 2 : 1) c.m.set_vector(kFirstSpare + i, constant);
  });
  return kFirstSpare;
}

// A sparse product adds to its destination, and its third source places the items of A.
void read_third_source(Context& c, MatrixProduct& product, uint16_t file, uint32_t index_set) {
  lay_out(product, c.m.mode().lanes());
  product.c.first = product.sparse ? product.d : addend_registers(c, product, file);
  if (!product.sparse) return;
  product.extra = {.first = c.vector_number(c.in.sources[2].code), .count = 1};
  product.index_set = index_set % (32 / product.a.items(product.depth));
}

void read_mfma_registers(Context& c, MatrixProduct& product) {
  const Instruction& in = c.in;
  const auto file = [&](int bit) -> uint16_t { return in.field(bit, 1) ? kFirstAccumulator : 0; };
  product.a.first += file(59);
  product.b.first += file(60);
  product.d += file(15);
  read_third_source(c, product, file(15), in.field(8, 3) == 0 ? in.field(11, 4) : 0);
}

void read_mfma_fields(Context& c, MatrixProduct& product) {
  read_mfma_registers(c, product);
  if (product.sparse || product.c.number == Number::f64) return;
  product.broadcast_size = c.in.field(8, 3);
  product.broadcast_block = c.in.field(11, 4);
  product.b_lanes = c.in.field(61, 3);
}

// CBSZ and BLGP name the formats of A and B, and ABID says whether the scales apply.
void read_mixed_mfma_fields(Context& c, MatrixProduct& product) {
  constexpr Number kFormats[] = {Number::fp8, Number::bf8, Number::fp6, Number::bf6, Number::fp4};
  const uint32_t a = c.in.field(8, 3), b = c.in.field(61, 3);
  if (std::max(a, b) >= std::size(kFormats)) c.reject("names an unknown format");
  product.a.number = kFormats[a % std::size(kFormats)];
  product.b.number = kFormats[b % std::size(kFormats)];
  if (c.in.field(11, 1)) product.extra = {.first = kScales, .count = 2};
  read_mfma_registers(c, product);
}

// OP_SEL and OP_SEL_HI choose a byte of a register. Of a constant, the exponent counts.
void load_scales(Context& c) {
  in_lanes(c, c.m.constant(c.m.mask_type(), -1), [&] {
    for (const int i : {0, 1}) {
      const Source& source = c.in.sources[i];
      const uint32_t first = source.code < kAddressableScalars || source.code >= kFirstVector
                                 ? 8 * source.upper + 16 * source.second_upper
                                 : 23;
      c.m.set_vector(kScales + i, field(c.plain_source(i), first, 8));
    }
  });
}

// NEG makes integer inputs signed, and with NEG_HI negates float ones.
void read_wmma_fields(Context& c, MatrixProduct& product) {
  const auto& sources = c.in.sources;
  read_third_source(c, product, 0, sources[0].upper + 2 * sources[1].upper);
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
  if (product.c.number == Number::i32 || product.sparse) return;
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
    product.a.first = c.vector_number(c.in.sources[0].code);
    product.b.first = c.vector_number(c.in.sources[1].code);
    product.d = c.vector_number(c.in.destination);
    read_fields(c, product);
    c.m.matrix(product);
  };
  for (const std::string& shape : split(shapes, ' ')) t.define(format("{}{}", prefix, shape), definition);
}

constexpr std::string_view kFloat8Pairs = "fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8";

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
           "32x32x1_2b_f32 16x16x1_4b_f32 4x4x1_16b_f32 32x32x2_f32 16x16x4_f32 "
           "32x32x4_2b_f16 16x16x4_4b_f16 4x4x4_16b_f16 32x32x8_f16 16x16x16_f16 "
           "32x32x4_2b_bf16 16x16x4_4b_bf16 4x4x4_16b_bf16 32x32x8_bf16 16x16x16_bf16",
           read_mfma_fields);
  products(t, "v_mfma_i32_", "32x32x4_2b_i8 16x16x4_4b_i8 4x4x4_16b_i8 32x32x16_i8 16x16x32_i8", read_mfma_fields);
  products(t, "v_mfma_f64_", "16x16x4_f64 4x4x4_4b_f64", read_negating_mfma_fields);
  products(t, "v_smfmac_f32_", "16x16x32_f16 32x32x16_f16 16x16x32_bf16 32x32x16_bf16", read_mfma_fields);
  products(t, "v_smfmac_i32_", "16x16x64_i8 32x32x32_i8", read_mfma_fields);
  products(t.within(only(Family::cdna3)), "v_mfma_f32_", "16x16x8_xf32 32x32x4_xf32", read_mfma_fields);
  for (const char* shape :
       {"v_mfma_f32_16x16x32_", "v_mfma_f32_32x32x16_", "v_smfmac_f32_16x16x64_", "v_smfmac_f32_32x32x32_"})
    products(t, shape, kFloat8Pairs, read_mfma_fields);
}

void define_cdna4_products(DefinitionTable t) {
  products(t, "v_mfma_f32_", "16x16x32_f16 32x32x16_f16 16x16x32_bf16 32x32x16_bf16", read_mfma_fields);
  products(t, "v_mfma_i32_", "16x16x64_i8 32x32x32_i8", read_mfma_fields);
  products(t, "v_smfmac_f32_", "16x16x64_f16 32x32x32_f16 16x16x64_bf16 32x32x32_bf16", read_mfma_fields);
  products(t, "v_smfmac_i32_", "16x16x128_i8 32x32x64_i8", read_mfma_fields);
  for (const char* shape : {"v_smfmac_f32_16x16x128_", "v_smfmac_f32_32x32x64_"})
    products(t, shape, kFloat8Pairs, read_mfma_fields);
  products(t, "v_mfma_f32_", "16x16x128_f8f6f4 32x32x64_f8f6f4", read_mixed_mfma_fields);
  t.define("v_mfma_ld_scale_b32", load_scales);
}

void define_rdna4_products(const DefinitionTable& t) {
  products(t, "v_wmma_i32_", "16x16x32_iu4", read_wmma_fields);
  products(t, "v_swmmac_",
           "f32_16x16x32_f16 f32_16x16x32_bf16 f16_16x16x32_f16 bf16_16x16x32_bf16 i32_16x16x32_iu8 i32_16x16x32_iu4 "
           "i32_16x16x64_iu4",
           read_wmma_fields);
  for (const char* shape : {"v_wmma_f32_16x16x16_", "v_swmmac_f32_16x16x32_"})
    products(t, shape, kFloat8Pairs, read_wmma_fields);
}

}  // namespace

void define_matrix(DefinitionTable& t) {
  define_cdna2_products(t.within(only(Family::cdna2)));
  define_cdna3_products(t.within(only(Family::cdna3) | only(Family::cdna4)));
  define_cdna4_products(t.within(only(Family::cdna4)));
  define_rdna4_products(t.within(kGfx12));
  products(t.within(kRdna), "v_wmma_",
           "f32_16x16x16_f16 f32_16x16x16_bf16 f16_16x16x16_f16 bf16_16x16x16_bf16 i32_16x16x16_iu8 i32_16x16x16_iu4",
           read_wmma_fields);
}

}  // namespace coxa::isa
