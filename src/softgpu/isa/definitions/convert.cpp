// Conversions between number formats.
#include "base/text.h"
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/small_floats.h"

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
    t.compute(format("v_cvt_{}_{}", suffix(result), suffix(source)), {result, source}, formula);
  };
  convert(f32, i32, to<Type::f32>);
  convert(f64, i32, to<Type::f64>);
  for (const Element real : {f32, f64}) {
    // Hosts convert unsigned numbers by subtracting a bias, which turns 0 into -0 when rounding down.
    t.define(format("v_cvt_{}_u32", suffix(real)), [=](Context& c) {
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
  pair("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", f32, to_half_towards_zero);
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

void define_float8(DefinitionTable& t, const char* name, uint32_t exponent_bits) {
  const auto decode = [=](V byte) { return Builder::call(Routine::from_float8, byte, exponent_bits); };
  const auto encode = [=](Context& c, V a) {
    return Builder::call(Routine::to_float8, a, exponent_bits, c.m.mode().has(Mode::kSaturateHalves));
  };
  t.define(format("v_cvt_f32_{}", name), [=](Context& c) { c.result(decode(c.source(0, u32)), f32); });
  t.define(format("v_cvt_pk_f32_{}", name), [=](Context& c) {
    const V bytes = c.source(0, u32);
    c.write(pack(decode(bytes), decode(bytes >> 8)), u64);
  });
  t.define(format("v_cvt_pk_{}_f32", name),
           [=](Context& c) { c.write(encode(c, c.source(0, f32)) | encode(c, c.source(1, f32)) << 8, u16); });

  // Stochastic rounding: random bits are added below the last place that is kept, and the sum is cut off there.
  t.define(format("v_cvt_sr_{}_f32", name), [=](Context& c) {
    const V a = c.source(0, f32);
    const uint32_t least_exponent = Ieee<float>::kBias + 1 - (1 << (exponent_bits - 1));
    const V binade = max(field(a.as(Type::u32), 23, 8), least_exponent);
    const V unit = ((binade - (7 - exponent_bits)) << 23).as(Type::f32).to(Type::f64);
    const V noise = (c.source(1, u32) >> (16 - exponent_bits)).to(Type::f64) * (1.0 / (1 << (16 + exponent_bits)));
    const V size = (unary<Op::floor>(abs(a).to(Type::f64) / unit + noise) * unit).to(Type::f32);
    const uint32_t byte = c.in.sources[2].upper + 2 * c.in.upper_destination;
    c.write(with_field(c.operand(c.in.destination), 8 * byte, 8, encode(c, select(a < 0, -size, size))));
  });
}

}  // namespace

void define_convert(DefinitionTable& t) {
  define_scalars(t);
  define_pairs(t);
  DefinitionTable fnuz = t.within(families_with(&TargetInfo::float8, Float8::fnuz));
  define_float8(fnuz, "fp8", kFp8ExponentBits);
  define_float8(fnuz, "bf8", kBf8ExponentBits);
}

}  // namespace coxa::isa
