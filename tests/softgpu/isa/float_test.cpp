// Floating point: arithmetic, conversions, modifiers, and the rounding and denormal modes.
#include <algorithm>
#include <cfenv>
#include <limits>

#include "snippet.h"

namespace coxa::tests {
namespace {

using Data = Setup::Data;

constexpr long double kTurn = 6.283185307179586476925286766559L;

template <class T>
T flushed(T x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T{0}, x) : x;
}

Half flushed_half(Half x) { return std::abs(static_cast<float>(x)) < 0x1p-14F ? std::copysign(0.0F, x) : x; }
float clamped(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

// Wide enough for the sum to be exact.
Half fused(long double a, long double b, long double c) { return static_cast<Half>(a * b + c); }

template <class T>
T truncated(double x) {
  using Limits = std::numeric_limits<T>;
  return x != x ? 0 : static_cast<T>(std::clamp<double>(x, Limits::min(), Limits::max()));
}

i32 normalised(float x, i32 least, i32 most) { return held(truncated<i32>(std::nearbyint(x * most)), least, most); }

template <class T>
T fraction(T x) {
  return std::min(x - std::floor(x), std::nextafter(T{1}, T{0}));
}

template <class T>
T mantissa(T x) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}

i32 exponent(double x) { return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0; }

// `signals` says whether either is a signalling NaN and the mode minds that.
template <class T>
T extreme(bool greatest, T a, T b, bool signals) {
  if (signals || a != a || b != b) return signals ? NAN : a != a ? b : a;
  return (a == b ? std::signbit(a) : a < b) == greatest ? b : a;
}

bool signals(u64 bits, u32 width, u32 fraction_bits) {
  const u32 exponent_bits = width - 1 - fraction_bits;
  return bits_of(bits, fraction_bits - 1, exponent_bits + 1) == (2u << exponent_bits) - 2 &&
         bits << (64 - fraction_bits) != 0;
}

bool in_class(u32 classes, double x, double least_normal, bool signalling) {
  const u32 rank = x == 0 ? 0 : std::abs(x) < least_normal ? 1 : std::isfinite(x) ? 2 : 3;
  return classes >> (x != x ? !signalling : std::signbit(x) ? 5 - rank : 6 + rank) & 1;
}

// Whole quarter turns are taken out first, so that zeros are exact.
float sine(float turns, int quarters) {
  if (!std::isfinite(turns) || (turns == 0 && quarters == 0)) return turns * 0;
  const long double part = std::remainder(static_cast<long double>(turns), 1);
  const long double nearest = std::nearbyint(4 * part);
  const long double angle = (part - nearest / 4) * kTurn;
  const int quadrant = (static_cast<int>(nearest) + quarters) & 3;
  const long double value = quadrant % 2 ? std::cos(angle) : std::sin(angle);
  return static_cast<float>(quadrant >= 2 ? 0 - value : 0 + value);
}

template <class T>
T propagating(bool greatest, T a, T b) {
  return extreme(greatest, a, b, a != a || b != b);
}

Model rounding(int direction, const Model& model) {
  return [=](const Trial& trial) {
    std::fesetround(direction);
    model(trial);
    std::fesetround(FE_TONEAREST);
  };
}

std::string in_mode(u32 first, u32 width, u32 value, const char* text) {
  return format("s_setreg_imm32_b32 hwreg(HW_REG_MODE, {}, {}), {}; {}", first, width, value, text);
}

float from_bfloat(u32 bits) { return bit_cast<float>(bits << 16); }

// A bfloat16 has 8 digits, and a float's least exponent.
float as_bfloat(float x) {
  const int last_place = std::max(exponent(x), -125) - 8;
  return static_cast<float>(std::ldexp(std::nearbyint(std::ldexp(double{x}, -last_place)), last_place));
}

SNIPPET_TEST("single precision") {
  check_snippets(
      {.data = Data::floats},
      {
          {kAll, "v_fma_f32 v0, -v2, |v4|, -|v6|", VECTOR(std::fma(-a.f, std::abs(b.f), -std::abs(c.f)))},
          {kAll, "v_fmac_f32 v0, 0.15915494, v4", VECTOR(std::fma(0.15915494F, b.f, d.f))},
          {kAll & ~kGfx90a, "v_fmamk_f32 v0, v2, 0x40490fdb, v4", VECTOR(std::fma(a.f, 0x1.921fb6p1F, b.f))},
          {kAll & ~kGfx90a, "v_fmaak_f32 v0, v2, v4, 0x40490fdb", VECTOR(std::fma(a.f, b.f, 0x1.921fb6p1F))},
          {kGfx90a, "v_mad_f32 v0, v2, v4, v6", VECTOR(flushed(flushed(flushed(a.f) * flushed(b.f)) + flushed(c.f)))},
          {kAll, "v_mul_legacy_f32 v0, v2, v4", VECTOR(a.f == 0 || b.f == 0 ? 0 : a.f * b.f)},
          {kAll, "v_subrev_f32 v0, v2, v4 clamp", VECTOR(clamped(b.f - a.f))},
          {kBeforeGfx12, "v_min_f32 v0, v2, v4",
           VECTOR(extreme(false, a.f, b.f, signals(a.u, 32, 23) || signals(b.u, 32, 23)))},
          {kBeforeGfx12, "v_max_f32 v0, v2, v4",
           VECTOR(extreme(true, a.f, b.f, signals(a.u, 32, 23) || signals(b.u, 32, 23)))},
          {kAll, "v_mul_f32 v0, 1.0, v2; v_med3_f32 v0, v0, -2.0, 0.5",
           VECTOR(a.f != a.f ? -2 : std::clamp(a.f, -2.0F, 0.5F))},
          {kAll, "v_fract_f32 v0, v2", VECTOR(fraction(a.f))},
          {kAll, "v_rndne_f32 v0, v2; v_ceil_f32 v1, v4", VECTOR(std::nearbyint(a.f), std::ceil(b.f))},
          {kAll, "v_frexp_mant_f32 v0, v2", VECTOR(mantissa(a.f))},
          {kAll, "v_frexp_exp_i32_f32 v0, v2", VECTOR(exponent(a.f))},
          {kAll, "v_ashrrev_i32 v0, 22, v4; v_ldexp_f32 v0, v2, v0", VECTOR(std::ldexp(a.f, b.i >> 22))},
          {kAll, "v_rcp_f32 v0, v2", VECTOR(Result(flushed(1 / flushed(a.f))).within(1))},
          {kAll, "v_rsq_f32 v0, v2", VECTOR(Result(static_cast<float>(1 / std::sqrt(double{flushed(a.f)}))).within(1))},
          {kAll, "v_exp_f32 v0, v2", VECTOR(Result(flushed(std::exp2(a.f))).within(1))},
          {kAll, "v_log_f32 v0, v2", VECTOR(Result(std::log2(flushed(a.f))).within(1))},
          {kAll, "v_sin_f32 v0, v2; v_cos_f32 v1, v2", VECTOR(Result(sine(a.f, 0), sine(a.f, 1)).within(1))},
          {kAll, "v_cmp_nlg_f32 VCC, v2, v4", VECTOR(!std::islessgreater(a.f, b.f))},
          {kAll, "v_cmp_nge_f32 VCC, |v2|, -v4", VECTOR(!(std::abs(a.f) >= -b.f))},
          {kAll, "v_cmp_u_f32 VCC, v2, v4", VECTOR(std::isunordered(a.f, b.f))},
          {kAll, "v_cmp_class_f32 VCC, v2, v4", VECTOR(in_class(b.u, a.f, 0x1p-126, signals(a.u, 32, 23)))},
          {kCdna, "v_pk_fma_f32 v[0:1], v[0:1], v[4:5], v[6:7] op_sel:[1,0,0] op_sel_hi:[0,1,1] neg_hi:[0,0,1]",
           VECTOR(std::fma(d.f1, b.f, c.f), std::fma(d.f, b.f1, -c.f1))},
          {kCdna, "v_pk_mul_f32 v[0:1], v[2:3], 2.0 op_sel_hi:[1,0] neg_lo:[1,0]", VECTOR(-a.f * 2, a.f1 * 2)},
      });
}

SNIPPET_TEST("double precision") {
  check_snippets(
      {.data = Data::doubles},
      {
          {kAll, "v_fma_f64 v[0:1], -v[2:3], |v[4:5]|, v[0:1]", VECTOR(std::fma(-a.d, std::abs(b.d), d.d))},
          {kCdna, "v_fmac_f64 v[0:1], 0x40090000, v[4:5]", VECTOR(std::fma(3.125, b.d, d.d))},
          {kAll, "v_mul_f64 v[0:1], v[2:3], 0.15915494309189532", VECTOR(a.d * 0.15915494309189532)},
          {kBeforeGfx12, "v_max_f64 v[0:1], v[2:3], v[4:5]",
           VECTOR(extreme(true, a.d, b.d, signals(a.q, 64, 52) || signals(b.q, 64, 52)))},
          {kAll, "v_fract_f64 v[0:1], v[2:3]", VECTOR(fraction(a.d))},
          {kAll, "v_trunc_f64 v[0:1], v[2:3]", VECTOR(std::trunc(a.d))},
          {kAll, "v_frexp_mant_f64 v[0:1], v[2:3]", VECTOR(mantissa(a.d))},
          {kAll, "v_frexp_exp_i32_f64 v0, v[2:3]", VECTOR(exponent(a.d))},
          {kAll, "v_ashrrev_i32 v0, 19, v4; v_ldexp_f64 v[0:1], v[2:3], v0", VECTOR(std::ldexp(a.d, b.i >> 19))},
          {kAll, "v_cmp_class_f64 VCC, v[2:3], v4", VECTOR(in_class(b.u, a.d, 0x1p-1022, signals(a.q, 64, 52)))},
          {kAll, "v_cmp_nle_f64 VCC, v[2:3], v[4:5]", VECTOR(!(a.d <= b.d))},
          {kAll, "v_cvt_i32_f64 v0, v[2:3]", VECTOR(truncated<i32>(a.d))},
          {kAll, "v_cvt_u32_f64 v0, v[2:3]", VECTOR(truncated<u32>(a.d))},
          {kAll, "v_cvt_f32_f64 v0, v[2:3]", VECTOR(static_cast<float>(a.d))},
          {kAll, "v_cvt_f64_u32 v[0:1], v1", VECTOR(static_cast<double>(d.u1))},
          // The first two segments of 2 / pi.
          {kAll, "v_trig_preop_f64 v[0:1], 1.0, 0", VECTOR(0x1.45f306dc9c882p-1)},
          {kAll, "v_trig_preop_f64 v[0:1], 1.0, 1", VECTOR(0x1.4a7f09d5f47d4p-54)},
      });
}

SNIPPET_TEST("half and mixed precision") {
  check_snippets(
      {.data = Data::halves},
      {
          {kCdna, "v_add_f16 v0, v2, v4", VECTOR(Half(a.h + b.h), Half(0))},
          {kRdna, "v_add_f16 v0, v2, v4", VECTOR(Half(a.h + b.h), Half(d.hh))},
          {kAll, "v_mul_f16 v0, -4.0, v4", VECTOR(Half(-4 * b.h))},
          {kAll, "v_fma_f16 v0, v2, -v4, v6 op_sel:[1,0,1,1]", VECTOR(Half(d.h), fused(a.hh, -b.h, c.hh))},
          {kRdna, "v_fmaak_f16 v0, v2, v4, 0x4248", VECTOR(fused(a.h, b.h, 3.140625))},
          {kBeforeGfx12, "v_max_f16 v0, v2, v4",
           VECTOR(Half(extreme(true, a.h, b.h, signals(a.u, 16, 10) || signals(b.u, 16, 10))))},
          {kBeforeGfx12, "v_pk_min_f16 v0, v2, v4",
           VECTOR(Half(extreme(false, a.h, b.h, signals(a.lo, 16, 10) || signals(b.lo, 16, 10))),
                  Half(extreme(false, a.hh, b.hh, signals(a.hi, 16, 10) || signals(b.hi, 16, 10))))},
          {kAll, "v_sqrt_f16 v0, v2", VECTOR(Half(std::sqrt(a.h)))},
          {kAll, "v_exp_f16 v0, v2", VECTOR(Result(Half(std::exp2(a.h))).within(1))},
          {kAll, "v_ashrrev_i32 v0, 26, v4; v_ldexp_f16 v0, v2, v0", VECTOR(Half(std::ldexp(a.h, b.i >> 26)))},
          {kAll, "v_frexp_exp_i16_f16 v0, v2", VECTOR(static_cast<u16>(exponent(a.h)))},
          {kAll, "v_cmp_class_f16 VCC, v2, v4", VECTOR(in_class(b.u, a.h, 0x1p-14, signals(a.u, 16, 10)))},
          {kAll, "v_cmp_gt_f16 VCC, 0.5, v4", VECTOR(0.5F > b.h)},
          {kAll, "v_cvt_i16_f16 v0, v2", VECTOR(static_cast<u16>(truncated<int16_t>(a.h)))},
          {kAll, "v_cvt_f16_u16 v0, v2", VECTOR(Half(a.lo))},
          {kAll, "v_cvt_f32_f16 v0, -v2", VECTOR(-a.h)},
          {kAll, "v_pack_b32_f16 v0, -v2, 1.0 op_sel:[1,0,0]", VECTOR(Half(-a.hh), Half(1))},
          {kAll, "v_pk_add_f16 v0, v2, 1.0 op_sel_hi:[1,0] clamp",
           VECTOR(Half(clamped(a.h + 1)), Half(clamped(a.hh + 1)))},
          {kAll, "v_pk_fma_f16 v0, v2, v4, v0 op_sel:[0,1,0] op_sel_hi:[1,0,0] neg_lo:[1,0,0]",
           VECTOR(fused(-a.h, b.hh, d.h), fused(a.hh, b.h, d.h))},
          {kAll, "v_pk_fmac_f16 v0, v2, v4", VECTOR(fused(a.h, b.h, d.h), fused(a.hh, b.hh, d.hh))},
          {kCdna, "v_pk_fmac_f16_e64 v0, v2, v4", VECTOR(fused(a.h, b.h, d.h), fused(a.hh, b.hh, d.hh))},
          {kRdna, "v_fmac_f16 v0.h, v2.l, v4.h", VECTOR(Half(d.h), fused(a.h, b.hh, d.hh))},
          {kRdna, "v_fmac_f16_e64 v0.h, v2.h, v4.l", VECTOR(Half(d.h), fused(a.hh, b.h, d.hh))},
          {kRdna, "v_cvt_f32_f16 v0, v2.h", VECTOR(a.hh)},
          {kWave32, "v_dual_dot2acc_f32_bf16 v0, v2, v4 :: v_dual_mov_b32 v1, v1",
           VECTOR(std::fma(from_bfloat(a.hi), from_bfloat(b.hi), std::fma(from_bfloat(a.lo), from_bfloat(b.lo), d.f)))},
          {kAll, "v_fma_mix_f32 v0, |v2|, -v4, v6 op_sel:[1,0,0] op_sel_hi:[1,1,0]",
           VECTOR(std::fma(std::abs(a.hh), -b.h, c.f))},
          {kAll, "v_fma_mixlo_f16 v0, v2, 2.0, v6 op_sel_hi:[1,1,1]",
           VECTOR(Half(std::fma(a.h, 2.0F, c.h)), Half(d.hh))},
          {kAll, "v_fma_mixhi_f16 v0, v2, 2.0, v6 op_sel_hi:[1,0,1]",
           VECTOR(Half(d.h), Half(std::fma(a.h, 2.0F, c.h)))},
          {kAll, "v_dot2_f32_f16 v0, v2, v4, v6 neg_hi:[1,0,0]", VECTOR(c.f + a.h * b.h - a.hh * b.hh)},
          {kBeforeGfx12, "v_dot2c_f32_f16 v0, v2, v4", VECTOR(d.f + a.h * b.h + a.hh * b.hh)},
          {kRdna, "v_dot2_f16_f16 v0, v2, v4, v6", VECTOR(Half(c.h + a.h * b.h + a.hh * b.hh))},
          {kGfx950, "v_dot2c_f32_bf16 v0, v2, v4",
           VECTOR(std::fma(from_bfloat(a.hi), from_bfloat(b.hi), std::fma(from_bfloat(a.lo), from_bfloat(b.lo), d.f)))},
          {kRdna | kGfx950, "v_dot2_f32_bf16 v0, v2, v4, v6",
           VECTOR(std::fma(from_bfloat(a.hi), from_bfloat(b.hi), std::fma(from_bfloat(a.lo), from_bfloat(b.lo), c.f)))},
      });
}

SNIPPET_TEST("conversions from single precision") {
  check_snippets(
      {.data = Data::floats},
      {
          {kAll, "v_cvt_i32_f32 v0, v2", VECTOR(truncated<i32>(a.f))},
          {kAll, "v_cvt_u32_f32 v0, v2", VECTOR(truncated<u32>(a.f))},
          {kAll, "v_cvt_f32_u32 v0, v2; v_cvt_f32_i32 v1, v2",
           VECTOR(static_cast<float>(a.u), static_cast<float>(a.i))},
          {kAll, "v_cvt_flr_i32_f32 v0, v2", VECTOR(truncated<i32>(std::floor(a.f)))},
          {kAll, "v_cvt_rpi_i32_f32 v0, v2", VECTOR(truncated<i32>(std::floor(a.f + 0.5F)))},
          {kAll, "v_cvt_f32_ubyte2 v0, v2", VECTOR(static_cast<float>(bits_of(a.u, 16, 8)))},
          {kAll, "v_cvt_off_f32_i4 v0, v2", VECTOR(signed_bits_of(a.u, 0, 4) / 16.0F)},
          {kAll, "v_cvt_f16_f32 v0, v2", VECTOR(Half(a.f))},
          {kAll, "v_cvt_pkrtz_f16_f32 v0, v2, v4", rounding(FE_TOWARDZERO, VECTOR(Half(a.f), Half(b.f)))},
          {kAll, "v_cvt_pknorm_i16_f32 v0, v2, v4",
           VECTOR(join_halves(normalised(a.f, -32767, 32767), normalised(b.f, -32767, 32767)))},
          {kAll, "v_cvt_pk_u8_f32 v0, v2, 2, v6",
           VECTOR((c.u & 0xff00ffff) | truncated<uint8_t>(std::nearbyint(a.f)) << 16)},
          {kGfx950, "v_cvt_pk_f16_f32 v0, v2, -v4", VECTOR(Half(a.f), Half(-b.f))},
          {kGfx950, "v_cvt_pk_bf16_f32 v0, v2, v4; v_cvt_f32_bf16 v1, v0; v_cvt_f32_bf16 v0, v0 src0_sel:WORD_1",
           VECTOR(as_bfloat(b.f), as_bfloat(a.f))},
      });
}

SNIPPET_TEST("extremes that skip NaNs, and those that keep them") {
  constexpr unsigned kNewest = kGfx12 | kGfx950;
  check_snippets(
      {.data = Data::floats},
      {
          {kGfx12, "v_min_num_f32 v0, v2, v4", VECTOR(extreme(false, a.f, b.f, false))},
          {kGfx12, "v_maxmin_num_f32 v0, v2, v4, v6",
           VECTOR(extreme(false, extreme(true, a.f, b.f, false), c.f, false))},
          {kGfx12, "v_max_num_f64 v[0:1], v[2:3], v[4:5]", VECTOR(extreme(true, a.d, b.d, false))},
          {kGfx12, "v_minimum_f64 v[0:1], v[2:3], v[4:5]", VECTOR(propagating(false, a.d, b.d))},
          {kGfx12, "v_minimummaximum_f32 v0, v2, v4, v6", VECTOR(propagating(true, propagating(false, a.f, b.f), c.f))},
          {kNewest, "v_maximum3_f32 v0, v2, v4, v6", VECTOR(propagating(true, propagating(true, a.f, b.f), c.f))},
      });
  check_snippets({.data = Data::halves},
                 {
                     {kGfx12, "v_pk_max_num_f16 v0, v2, v4",
                      VECTOR(Half(extreme(true, a.h, b.h, false)), Half(extreme(true, a.hh, b.hh, false)))},
                     {kGfx12, "v_pk_minimum_f16 v0, v2, v4",
                      VECTOR(Half(propagating(false, a.h, b.h)), Half(propagating(false, a.hh, b.hh)))},
                     {kGfx950, "v_pk_maximum3_f16 v0, v2, v4, v6",
                      VECTOR(Half(propagating(true, propagating(true, a.h, b.h), c.h)),
                             Half(propagating(true, propagating(true, a.hh, b.hh), c.hh)))},
                 });
}

SNIPPET_TEST("scalar floats") {
  check_snippets(
      {.data = Data::floats, .registers = 0, .trials = 48},
      {
          {kGfx12, "s_sub_f32 s0, s2, s4; s_mul_f32 s1, s2, 0.5", SCALAR(a.f - b.f, a.f / 2)},
          {kGfx12, "s_fmac_f32 s0, s2, s4; s_fmamk_f32 s1, s2, 0x40400000, s4",
           SCALAR(std::fma(a.f, b.f, d.f), std::fma(a.f, 3.0F, b.f))},
          {kGfx12, "s_min_num_f32 s0, s2, s4; s_maximum_f32 s1, s2, s4",
           SCALAR(extreme(false, a.f, b.f, false), propagating(true, a.f, b.f))},
          {kGfx12, "s_floor_f32 s0, s2; s_cvt_f32_u32 s1, s2", SCALAR(std::floor(a.f), static_cast<float>(a.u))},
          {kGfx12, "s_cvt_i32_f32 s0, s2", SCALAR(truncated<i32>(a.f))},
          {kGfx12, "s_cvt_f16_f32 s0, s2", SCALAR(Half(a.f), Half(0))},
          {kGfx12, "s_cvt_pk_rtz_f16_f32 s0, s2, s4", rounding(FE_TOWARDZERO, SCALAR(Half(a.f), Half(b.f)))},
          {kGfx12, "s_round_mode 2; s_add_f32 s0, s2, s4", rounding(FE_DOWNWARD, SCALAR(a.f + b.f))},
          {kGfx12, "s_cmp_nge_f32 s2, s4", SCALAR(!(a.f >= b.f))},
          {kGfx12, "s_cmp_u_f32 s2, s4", SCALAR(std::isunordered(a.f, b.f))},
          {kGfx12, "v_s_rcp_f32 s0, -s2", SCALAR(Result(flushed(-1 / flushed(a.f))).within(1))},
      });
  check_snippets({.data = Data::halves, .registers = 0, .trials = 48},
                 {
                     {kGfx12, "s_fmac_f16 s0, s2, s4", SCALAR(fused(a.h, b.h, d.h), Half(0))},
                     {kGfx12, "s_add_f16 s0, s2, 1.0", SCALAR(Half(a.h + 1), Half(0))},
                     {kGfx12, "s_cvt_f32_f16 s0, s2; s_cvt_hi_f32_f16 s1, s2", SCALAR(a.h, a.hh)},
                     {kGfx12, "s_cmp_lt_f16 s2, s4", SCALAR(a.h < b.h)},
                     {kGfx12, "v_s_sqrt_f16 s0, s2", SCALAR(Half(std::sqrt(a.h)), Half(0))},
                 });
}

// Each field of MODE must govern its own precision, and leave the others alone.
SNIPPET_TEST("rounding modes") {
  constexpr int kDirections[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::vector<Snippet> singles;
  std::vector<Snippet> doubles;
  for (u32 mode = 1; mode < 4; ++mode) {
    const int direction = kDirections[mode];
    const auto single = [=](const char* text) { return in_mode(0, 4, mode, text); };
    const auto other = [=](const char* text) { return in_mode(0, 4, mode << 2, text); };
    singles.insert(singles.end(), {{kAll, single("v_fma_f32 v0, v2, v4, v6; v_cvt_f32_u32 v1, v2"),
                                    rounding(direction, VECTOR(std::fma(a.f, b.f, c.f), static_cast<float>(a.u)))},
                                   {kAll, other("v_cvt_f16_f32 v0, v2"), rounding(direction, VECTOR(Half(a.f)))},
                                   {kAll, other("v_mul_f32 v0, v2, v4"), VECTOR(a.f * b.f)}});
    doubles.insert(doubles.end(),
                   {{kAll, other("v_add_f64 v[0:1], v[2:3], v[4:5]"), rounding(direction, VECTOR(a.d + b.d))},
                    {kAll, other("v_fma_f16 v0, v2, v4, v6"), rounding(direction, VECTOR(fused(a.h, b.h, c.h)))},
                    {kAll, single("v_cvt_f32_f64 v0, v[2:3]"), rounding(direction, VECTOR(static_cast<float>(a.d)))}});
  }
  singles.push_back({kRdna, "s_round_mode 1; v_sub_f32 v0, v2, v4", rounding(FE_UPWARD, VECTOR(a.f - b.f))});
  singles.push_back({kAll, in_mode(0, 4, 2, "v_mov_b32 v0, 0; v_cvt_f32_u32 v0, v0; v_cvt_f32_u32 v1, -1"),
                     VECTOR(0.0F, 0x1.fffffep31F)});
  check_snippets({.data = Data::floats, .trials = 6}, singles);
  check_snippets({.data = Data::doubles, .trials = 6}, doubles);
}

SNIPPET_TEST("denormal modes, output modifiers and the IEEE bit") {
  check_snippets(
      {.data = Data::floats},
      {
          {kAll, in_mode(4, 2, 0, "v_add_f32 v0, v2, v4"), VECTOR(flushed(flushed(a.f) + flushed(b.f)))},
          {kAll, in_mode(4, 2, 1, "v_mul_f32 v0, v2, v4"), VECTOR(flushed(a.f * b.f))},
          {kAll, in_mode(4, 2, 2, "v_mul_f32 v0, v2, v4"), VECTOR(flushed(a.f) * flushed(b.f))},
          {kAll, in_mode(4, 2, 0, "v_cmp_eq_f32 VCC, 0, v4"), VECTOR(flushed(b.f) == 0)},
          {kAll, in_mode(4, 2, 0, "v_mov_b32 v0, v2"), VECTOR(a.u)},
          {kRdna, "s_denorm_mode 3; v_add_f32 v0, v2, v4", VECTOR(a.f + b.f)},
          {kAll, in_mode(6, 2, 0, "v_mul_f16 v0, v2, v4"), VECTOR(flushed_half(flushed_half(a.h) * flushed_half(b.h)))},
          {kAll, in_mode(6, 2, 0, "v_mul_f64 v[0:1], v[2:3], v[4:5]"), VECTOR(flushed(flushed(a.d) * flushed(b.d)))},
          {kAll, "v_add_f32 v0, v2, v4 mul:2", VECTOR(a.f + b.f)},
          {kAll, in_mode(4, 6, 0x1c, "v_add_f32 v0, v2, 1.0 mul:4"), VECTOR((a.f + 1) * 4)},
          {kAll, in_mode(4, 6, 0x1c, "v_add_f32 v0, v2, 1.0 clamp div:2"), VECTOR(clamped((a.f + 1) / 2))},
          {kGfx12, in_mode(8, 1, 0, "v_add_f32 v0, v2, v4 clamp"), VECTOR(clamped(a.f + b.f))},
          {kBeforeGfx12, in_mode(8, 1, 0, "v_add_f32 v0, v2, v4 clamp"),
           VECTOR(std::isnan(a.f + b.f) ? NAN : clamped(a.f + b.f))},
          {kAll, in_mode(9, 1, 0, "v_min_f32 v0, v2, v4"), VECTOR(extreme(false, a.f, b.f, false))},
          {kAll, in_mode(23, 1, 1, "v_cvt_f16_f32 v0, v2"),
           VECTOR(Half(std::isfinite(a.f) ? std::clamp(a.f, -65504.0F, 65504.0F) : a.f))},
      });
}

}  // namespace
}  // namespace coxa::tests
