// Conversions between the number formats of 16 bits and more.
#include "base/text.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using enum Element;
using V = Value;

template <Type kType>
Value to(Value a) {
  return a.to(kType);
}

template <int kLeast, int kMost>
Value to_range(Value a) {
  return a.type() == Type::u32 ? min(a, kMost) : clamp(a.to(Type::i32), kLeast, kMost);
}

// To the integers that stand for [-1, 1] or [0, 1].
template <int kLeast, int kMost>
Value to_normalised(Value a) {
  return to_range<kLeast, kMost>(unary<Op::round_even>(a * kMost));
}

Value to_half_towards_zero(Value a) {
  const V rounded = narrow(a, f16);
  return rounded - (abs(widen(rounded, f16)) > abs(a)).to(Type::u32);
}

Value to_byte(Value a) { return to_range<0, 255>(unary<Op::round_even>(a)); }

void define_scalars(DefinitionTable& t) {
  const auto convert = [&](Element result, Element source, Formula formula) {
    t.compute(format("v_cvt_{0}_{1} s_cvt_{0}_{1}", suffix(result), suffix(source)), {result, source}, formula);
  };
  convert(f32, i32, to<Type::f32>);
  convert(f64, i32, to<Type::f64>);
  for (const Element real : {f32, f64}) {
    // Hosts convert unsigned numbers by subtracting a bias, which turns 0 into -0 when rounding down.
    t.define(format("v_cvt_{0}_u32 s_cvt_{0}_u32", suffix(real)), [=](Context& c) {
      const V value = c.source(0, u32).to(widened_type(real));
      c.result(c.m.mode().has(Mode::kRounding) ? abs(value) : value, real);
    });
    convert(i32, real, to<Type::i32>);
    convert(u32, real, to<Type::u32>);
  }
  convert(f32, f64, to<Type::f32>);
  convert(f64, f32, to<Type::f64>);
  convert(f16, f32, formula::identity);
  convert(f32, f16, formula::identity);
  convert(f32, bf16, formula::identity);
  t.define("s_cvt_hi_f32_f16",
           [](Context& c) { c.result(c.source(0, {.code = c.in.sources[0].code, .upper = true}, f16), f32); });
  convert(f16, i16, to<Type::f32>);
  convert(f16, u16, [](V a) { return a.as(Type::i32).to(Type::f32); });
  convert(i16, f16, to_range<INT16_MIN, INT16_MAX>);
  convert(u16, f16, to_range<0, UINT16_MAX>);
  convert(i32, i16, formula::identity);
  convert(u32, u16, formula::identity);

  t.compute("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32", {i32, f32}, [](V a) { return unary<Op::floor>(a).to(Type::i32); });
  t.compute("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32", {i32, f32},
            [](V a) { return unary<Op::floor>(a + 0.5).to(Type::i32); });
  t.compute("v_cvt_off_f32_i4", {f32, i32}, [](V a) { return field(a, 0, 4).to(Type::f32) * 0.0625; });
  t.compute("v_cvt_norm_i16_f16", {i16, f16}, to_normalised<-INT16_MAX, INT16_MAX>);
  t.compute("v_cvt_norm_u16_f16", {u16, f16}, to_normalised<0, UINT16_MAX>);
  for (int byte = 0; byte < 4; ++byte) {
    t.define(format("v_cvt_f32_ubyte{}", byte),
             [=](Context& c) { c.result(field(c.source(0, u32), 8 * byte, 8).as(Type::i32).to(Type::f32), f32); });
  }
}

void define_pairs(DefinitionTable& t) {
  // Each of two sources becomes one half of the result.
  const auto pair = [&](std::string_view names, Element source, Formula formula) {
    t.define(names, [=](Context& c) {
      c.write(with_field(formula({c.source(0, source)}).as(Type::u32), 16, 16, formula({c.source(1, source)})));
    });
  };
  t.define("v_pack_b32_f16",
           [](Context& c) { c.write(with_field(c.source_bits(0, f16), 16, 16, c.source_bits(1, f16))); });
  pair("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32 s_cvt_pk_rtz_f16_f32", f32, to_half_towards_zero);
  for (const Element e : {f16, bf16}) {
    t.define(format("v_cvt_pk_{}_f32", suffix(e)),
             [=](Context& c) { c.write(c.finish(c.source(0, f32), e) | c.finish(c.source(1, f32), e) << 16); });
  }
  pair("v_cvt_pk_u16_u32", u32, to_range<0, UINT16_MAX>);
  pair("v_cvt_pk_i16_i32", i32, to_range<INT16_MIN, INT16_MAX>);
  pair("v_cvt_pk_u16_f32", f32, to_range<0, UINT16_MAX>);
  pair("v_cvt_pk_i16_f32", f32, to_range<INT16_MIN, INT16_MAX>);
  for (const Element e : {f16, f32}) {
    pair(format("v_cvt_pknorm_i16_{0} v_cvt_pk_norm_i16_{0}", suffix(e)), e, to_normalised<-INT16_MAX, INT16_MAX>);
    pair(format("v_cvt_pknorm_u16_{0} v_cvt_pk_norm_u16_{0}", suffix(e)), e, to_normalised<0, UINT16_MAX>);
  }

  static constexpr auto kInsertByte = [](V a, V place, V into) {
    const V shift = place << 3;
    return (into & ~(((shift & 0) | 0xff) << shift)) | to_byte(a) << shift;
  };
  t.compute("v_cvt_pk_u8_f32", {u32, f32, u32}, kInsertByte);
  t.define("v_cvt_pkaccum_u8_f32",
           [](Context& c) { c.write(kInsertByte(c.source(0, f32), c.source(1, u32), c.accumulator(u32))); });
  t.compute("v_sat_pk_u8_i16", {u16, i32},
            [](V a) { return clamp(field(a, 0, 16), 0, 255) | clamp(a >> 16, 0, 255) << 8; });
}

}  // namespace

void define_convert(DefinitionTable& t) {
  define_scalars(t);
  define_pairs(t);
}

}  // namespace coxa::isa
