// Floating-point arithmetic. Halves are worked out as floats, which is exact for everything but a fused sum.
#include <limits>

#include "base/text.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using enum Element;
using V = Value;

Value flush(Value a) { return unary<Op::flush_denormal>(a); }
Value call(const FloatRoutine& routine, Value a, Value b = {}, Value c = {}) {
  return Builder::call(routine.of(a.type()), a, b, c);
}

// Direct3D 9's rule: zero times anything is zero.
Value legacy_product(Value a, Value b) { return select((a == 0) | (b == 0), 0, a * b); }
Value legacy_fma(Value a, Value b, Value c) { return select((a == 0) | (b == 0), c, fma(a, b, c)); }

// The unfused multiply-adds know no denormals.
Value unfused(Value a, Value b, Value c) { return flush(flush(flush(a) * flush(b)) + flush(c)); }
Value unfused_legacy(Value a, Value b, Value c) { return flush(flush(legacy_product(flush(a), flush(b))) + flush(c)); }

Value unfused_half(Value a, Value b, Value c) {
  const auto normal = [](V x) {
    const V bits = narrow(x, f16);
    return widen(select((bits & 0x7c00) == 0, bits & 0x8000, bits), f16);
  };
  return normal(normal(normal(a) * normal(b)) + normal(c));
}

// A multiply-add, with its forms that add to the destination, multiply by a literal, and add a literal.
void multiply_add(DefinitionTable& t, std::string_view stem, std::string_view type, Element e, Formula formula) {
  t.compute(format("v_{0}_{1} v_{0}_legacy_{1}", stem, type), e, formula);
  t.define(format("v_{0}c_{1} s_{0}c_{1}", stem == "mad" ? "ma" : stem, type),
           [=](Context& c) { c.result(formula({c.source(0, e), c.source(1, e), c.accumulator(e)}), e); });
  t.define(format("v_{0}mk_{1} s_{0}mk_{1}", stem, type),
           [=](Context& c) { c.result(formula({c.source(0, e), c.literal(e), c.source(1, e)}), e); });
  t.define(format("v_{0}ak_{1} s_{0}ak_{1}", stem, type),
           [=](Context& c) { c.result(formula({c.source(0, e), c.source(1, e), c.literal(e)}), e); });
}

void define_products(DefinitionTable& t) {
  // These come first, since "legacy" means something else for halves: that the upper half is cleared.
  t.compute("v_mul_legacy_f32 v_mul_dx9_zero_f32", f32, legacy_product);
  t.compute("v_mad_legacy_f32", f32, unfused_legacy);
  multiply_add(t, "fma", "dx9_zero_f32", f32, legacy_fma);
  multiply_add(t, "fma", "f16", f16, formula::fma_half);
  multiply_add(t, "fma", "f32", f32, fma);
  multiply_add(t, "fma", "f64", f64, fma);
  multiply_add(t, "mad", "f16", f16, unfused_half);
  multiply_add(t, "mad", "f32", f32, unfused);
  t.compute("v_mullit_f32", f32, [](V a, V b, V c) {
    constexpr double kLeast = std::numeric_limits<float>::lowest();
    return select((b > kLeast) & (c > 0), legacy_product(a, b), kLeast);
  });
}

// The result stays below 1 even where the difference would round up to it.
template <int kDigits>
Value fraction(Value a) {
  constexpr double kBelowOne = 1 - 1.0 / (uint64_t{1} << kDigits);
  const V rest = a - unary<Op::floor>(a);
  return select(rest > kBelowOne, kBelowOne, rest);
}

void define_basics(DefinitionTable& t, Element e) {
  const auto name = [&](const char* stem) { return format("v_{0}_{1} s_{0}_{1}", stem, suffix(e)); };
  t.compute(name("add"), e, formula::add);
  t.compute(name("sub"), e, formula::sub);
  t.compute(name("subrev"), e, formula::sub_reversed);
  t.compute(name("mul"), e, formula::mul);
  t.compute(name("trunc"), e, unary<Op::trunc>);
  t.compute(name("floor"), e, unary<Op::floor>);
  t.compute(name("ceil"), e, unary<Op::ceil>);
  t.compute(name("rndne"), e, unary<Op::round_even>);
  t.compute(name("fract"), e, e == f16 ? fraction<11> : e == f32 ? fraction<24> : fraction<53>);

  const Element exponent = e == f16 ? i16 : i32;
  t.compute(name("ldexp"), {e, e, exponent}, [](V a, V b) { return call(routine::kLdexp, a, b); });
  t.compute(name("frexp_mant"), e, [](V a) { return call(routine::kMantissa, a); });
  t.compute(format("v_frexp_exp_{}_{}", suffix(exponent), suffix(e)), {exponent, e},
            [](V a) { return call(routine::kExponent, a); });
}

// The transcendental unit takes float denormals for zero, and makes none, whatever the mode. No half is one.
Value unless_double(Value a) { return a.type() == Type::f64 ? a : flush(a); }

void define_transcendentals(DefinitionTable& t, Element e) {
  const auto name = [&](const char* stem) {
    return format("v_{0}_{1} v_s_{0}_{1} v_{0}_iflag_{1} v_{0}_legacy_{1}", stem, suffix(e));
  };
  t.compute(name("rcp"), e, [](V a) { return unless_double(1 / unless_double(a)); });
  t.compute(name("sqrt"), e, [](V a) { return unary<Op::sqrt>(unless_double(a)); });
  t.compute(name("rsq"), e, [](V a) { return 1 / unary<Op::sqrt>(unless_double(a)); });
  if (e == f64) return;
  t.compute(name("exp"), e, [](V a) { return flush(Builder::call(Routine::exp2, a)); });
  t.compute(name("log"), e, [](V a) { return Builder::call(Routine::log2, flush(a)); });
  t.compute(name("sin"), e, [](V a) { return Builder::call(Routine::sin, a); });
  t.compute(name("cos"), e, [](V a) { return Builder::call(Routine::cos, a); });
}

// Division turns denormals on around these steps, but not around the scaling, which therefore never flushes.
void define_division(DefinitionTable& t, Element e) {
  const Element bits = e == f32 ? u32 : u64;
  t.define(format("v_div_scale_{}", suffix(e)), [=](Context& c) {
    const V x = c.source(0, e);
    const V denominator = c.source(1, e);
    const V numerator = c.source(2, e);
    c.mask_result(call(routine::kDivideRescales, denominator, numerator) != 0);
    c.write(call(routine::kDivideScale, x, denominator, numerator), bits);
  });
  t.define(format("v_div_fmas_{}", suffix(e)), [=](Context& c) {
    const auto operand = [&](int index) { return c.source(index, bits).as(widened_type(e)); };
    const Formula::Arguments x = {operand(0), operand(1), operand(2)};
    const V rescales = c.m.lane_bit(c.m.scalar(kVcc, c.m.mask_type()));
    c.result(select(rescales, call(routine::kDivideRescaleFma, x[0], x[1], x[2]), fma(x[0], x[1], x[2])), e);
  });
}

// Of the three coordinates of a cube map, picks by the axis that is longest: z wins ties, and then y.
Value by_major_axis(V x, V y, V z, V if_x, V if_y, V if_z) {
  return select((abs(z) >= abs(x)) & (abs(z) >= abs(y)), if_z, select(abs(y) >= abs(x), if_y, if_x));
}

void define_cube(DefinitionTable& t) {
  t.compute("v_cubeid_f32", f32, [](V x, V y, V z) {
    return by_major_axis(x, y, z, select(x < 0, 1, 0), select(y < 0, 3, 2), select(z < 0, 5, 4)).to(Type::f32);
  });
  t.compute("v_cubesc_f32", f32,
            [](V x, V y, V z) { return by_major_axis(x, y, z, select(x < 0, z, -z), x, select(z < 0, -x, x)); });
  t.compute("v_cubetc_f32", f32, [](V x, V y, V z) { return by_major_axis(x, y, z, -y, select(y < 0, -z, z), -y); });
  t.compute("v_cubema_f32", f32, [](V x, V y, V z) { return by_major_axis(x, y, z, x, y, z) * 2; });
}

}  // namespace

void define_float(DefinitionTable& t) {
  define_products(t);
  for (const Element e : {f16, f32, f64}) {
    define_basics(t, e);
    define_transcendentals(t, e);
    if (e != f16) define_division(t, e);
    t.compute(format("v_div_fixup_{0} v_div_fixup_legacy_{0}", suffix(e)), e,
              [](V q, V d, V n) { return call(routine::kDivideFixup, q, d, n); });
  }
  t.compute("v_trig_preop_f64", {f64, f64, u32},
            [](V a, V b) { return Builder::call(Routine::two_over_pi_segment, a, b); });
  define_cube(t);
}

}  // namespace coxa::isa
