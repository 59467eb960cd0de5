// Instructions on several numbers in one register: packed arithmetic, mixed precision and dot products.
#include "base/text.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using enum Element;
using V = Value;

// `formula` is applied twice, to the halves that OP_SEL and OP_SEL_HI choose.
void packed(DefinitionTable& t, std::string_view name, Element e, Formula formula, bool is_extreme = false) {
  t.define(name, [=](Context& c) {
    if (is_extreme) c.mind_signalling_nans();
    std::array<Formula::Arguments, 2> sources;
    for (const int half : {0, 1})
      for (int i = 0; i < formula.arity(); ++i) sources[half][i] = c.packed_source(i, e, half);
    const auto result = [&](int half) {
      return c.finish(
          is_float(widened_type(e)) ? formula(sources[half]) : evaluate_saturating(c, e, formula, sources[half]), e);
    };
    if (e != f32) return c.write(result(0) | result(1) << 16);
    for (const int half : {0, 1}) c.m.set_vector(c.vector_number(c.in.destination) + half, result(half));
  });
}

// Only VOP3P has OP_SEL_HI. Elsewhere sources are taken as they lie.
Value half_of(Context& c, int index, Element e, int half) {
  if (c.in.encoding() == Encoding::vop3p) return c.packed_source(index, e, half);
  Source source = c.in.sources[index];
  source.upper = source.second_upper = half;
  source.second_negate = source.negate;
  return c.packed_source(index, source, e, half);
}

void define_arithmetic(DefinitionTable& t) {
  const auto name = [](const char* stem, Element e) { return format("v_pk_{}_{}", stem, suffix(e)); };
  for (const Element e : {u16, i16, f16, f32}) {
    packed(t, name("add", e), e, formula::add);
    packed(t, name("sub", e), e, formula::sub);
    packed(t, name(is_float(widened_type(e)) ? "mul" : "mul_lo", e), e, formula::mul);
    packed(t, name("mad", e), e, formula::mul_add);
    packed(t, name("min", e) + " " + name("min_num", e), e, min, true);
    packed(t, name("max", e) + " " + name("max_num", e), e, max, true);
  }
  using formula::maximum, formula::minimum;
  packed(t, "v_pk_minimum_f16", f16, minimum);
  packed(t, "v_pk_maximum_f16", f16, maximum);
  packed(t, "v_pk_minimum3_f16", f16, [](V a, V b, V c) { return minimum(minimum(a, b), c); });
  packed(t, "v_pk_maximum3_f16", f16, [](V a, V b, V c) { return maximum(maximum(a, b), c); });
  packed(t, "v_pk_fma_f16", f16, formula::fma_half);
  packed(t, "v_pk_fma_f32", f32, fma);
  packed(t, "v_pk_lshlrev_b16", u16, [](V count, V a) { return formula::shift_half_left(count.to(Type::u32), a); });
  packed(t, "v_pk_lshrrev_b16", u16, [](V count, V a) { return formula::shift_half_right(count.to(Type::u32), a); });
  packed(t, "v_pk_ashrrev_i16", i16, [](V count, V a) { return formula::shift_half_right(count.to(Type::u32), a); });
  t.define("v_pk_mov_b32",
           [](Context& c) { c.write(pack(c.packed_source(0, u32, false), c.packed_source(1, u32, false)), u64); });
  t.define("v_pk_fmac_f16", [](Context& c) {
    const V sums = c.accumulator(u32);
    const auto result = [&](int half) {
      return c.finish(
          formula::fma_half(half_of(c, 0, f16, half), half_of(c, 1, f16, half), widen(sums >> 16 * half, f16)), f16);
    };
    c.write(result(0) | result(1) << 16);
  });
}

// OP_SEL_HI says that a source is a half, and NEG_HI takes its absolute value.
Value mixed_fma(Context& c) {
  const auto operand = [&](int index) {
    Source source = c.in.sources[index];
    source.absolute = source.second_negate;
    return c.source(index, source, source.second_upper ? f16 : f32);
  };
  return fma(operand(0), operand(1), operand(2));
}

void define_mixed(DefinitionTable& t) {
  t.define("v_fma_mix_f32", [](Context& c) { c.result(mixed_fma(c), f32); });
  t.define("v_fma_mixlo_f16", [](Context& c) { c.result(mixed_fma(c), f16); });
  t.define("v_fma_mixhi_f16",
           [](Context& c) { c.write(with_field(c.operand(c.in.destination), 16, 16, c.finish(mixed_fma(c), f16))); });
}

Value addend(Context& c, Element e) {
  const std::string_view name = c.in.name();
  const bool accumulates = name.find("c_", name.find("dot")) != std::string_view::npos;
  return accumulates ? c.accumulator(e) : c.source(2, e);
}

void float_dot(DefinitionTable& t, std::string_view names, Element result, Element item) {
  t.define(names, [=](Context& c) {
    V sum = addend(c, result);
    for (const int half : {0, 1}) sum = fma(half_of(c, 0, item, half), half_of(c, 1, item, half), sum);
    c.result(sum, result);
  });
}

// Under `by_negation`, a source's NEG bit says that its items are signed.
enum class Sign { no, yes, by_negation };

void integer_dot(DefinitionTable& t, std::string_view names, int count, Sign sign) {
  t.define(names, [=](Context& c) {
    const Element result = sign == Sign::no ? u32 : i32;
    const Type exact = c.in.clamp ? Type::i64 : widened_type(result);
    const std::array<V, 2> words = {c.plain_source(0), c.plain_source(1)};
    const auto item = [&](int index, int place) {
      const bool has_sign = sign == Sign::by_negation ? c.in.sources[index].negate : sign == Sign::yes;
      if (count == 2) return half_of(c, index, has_sign ? i16 : u16, place).to(exact);
      return field(words[index].as(has_sign ? Type::i32 : Type::u32), place * 32 / count, 32 / count).to(exact);
    };
    V sum = addend(c, result).to(exact);
    for (int place = 0; place < count; ++place) sum = sum + item(0, place) * item(1, place);
    c.result(c.in.clamp ? saturate(sum, result) : sum, result);
  });
}

void define_dots(DefinitionTable& t) {
  float_dot(t, "v_dot2_f32_f16 v_dot2c_f32_f16 v_dot2acc_f32_f16", f32, f16);
  float_dot(t, "v_dot2_f32_bf16 v_dot2c_f32_bf16 v_dot2acc_f32_bf16", f32, bf16);
  float_dot(t, "v_dot2_f16_f16", f16, f16);
  float_dot(t, "v_dot2_bf16_bf16", bf16, bf16);
  for (const int count : {2, 4, 8}) {
    const int width = 32 / count;
    integer_dot(t, format("v_dot{0}_i32_i{1} v_dot{0}c_i32_i{1}", count, width), count, Sign::yes);
    integer_dot(t, format("v_dot{}_u32_u{}", count, width), count, Sign::no);
    integer_dot(t, format("v_dot{}_i32_iu{}", count, width), count, Sign::by_negation);
  }
}

}  // namespace

void define_packed(DefinitionTable& t) {
  define_arithmetic(t);
  define_mixed(t);
  define_dots(t);
}

}  // namespace coxa::isa
