// Vector integer instructions: plain, 16-bit, packed and dot products.
#include <algorithm>

#include "snippet.h"

namespace coxa::tests {
namespace {

Result carried(u64 exact) { return Result(static_cast<u32>(exact)).with_flag(exact >> 32 != 0); }
u32 held_u32(i64 value) { return held(value, 0, UINT32_MAX); }
i32 held_i32(i64 value) { return held(value, INT32_MIN, INT32_MAX); }
u16 held_u16(i64 value) { return held(value, 0, UINT16_MAX); }
u16 held_i16(i64 value) { return held(value, INT16_MIN, INT16_MAX); }
i64 i24(const Operand& a) { return signed_bits_of(a.u, 0, 24); }
i64 u24(const Operand& a) { return bits_of(a.u, 0, 24); }

template <class T>
T median(T a, T b, T c) {
  return a + b + c - std::min({a, b, c}) - std::max({a, b, c});
}

u32 by_bytes(const std::function<u32(u32 first)>& byte) {
  return (byte(0) & 255) | (byte(8) & 255) << 8 | (byte(16) & 255) << 16 | byte(24) << 24;
}

u32 permuted(u64 bytes, u32 selector) {
  if (selector >= 12) return selector == 12 ? 0 : 255;
  return selector >= 8 ? -bits_of(bytes, 16 * (selector - 8) + 15, 1) : bits_of(bytes, 8 * selector, 8);
}

u32 distance(u32 a, u32 b, u32 width, bool masked = false) {
  u32 sum = 0;
  for (u32 first = 0; first < 32; first += width) {
    if (!masked || bits_of(b, first, width) != 0)
      sum += std::abs(i64{bits_of(a, first, width)} - bits_of(b, first, width));
  }
  return sum;
}

u64 quad_distance(const Operand& a, const Operand& b, const Operand& c, bool masked) {
  u64 sums = 0;
  for (u32 i = 0; i < 4; ++i)
    sums |= u64{static_cast<u16>(distance(a.q >> 8 * i, b.u, 8, masked) + bits_of(c.q, 16 * i, 16))} << 16 * i;
  return sums;
}

i64 dot(u32 a, bool a_signed, u32 b, bool b_signed, u32 width) {
  const auto item = [=](u32 word, bool has_sign, u32 first) {
    return has_sign ? i64{signed_bits_of(word, first, width)} : i64{bits_of(word, first, width)};
  };
  i64 sum = 0;
  for (u32 first = 0; first < 32; first += width) sum += item(a, a_signed, first) * item(b, b_signed, first);
  return sum;
}

SNIPPET_TEST("integer sums and products, with carries and clamps") {
  check_snippets(
      {}, {
              {kAll, "v_add_co_u32 v0, VCC, v2, v4", VECTOR(carried(u64{a.u} + b.u))},
              {kAll, "v_subrev_co_u32 v0, VCC, v2, v4", VECTOR(carried(u64{b.u} - a.u))},
              {kCdna, "v_addc_co_u32 v0, vcc, v2, v4, vcc", VECTOR(carried(u64{a.u} + b.u + flag))},
              {kRdna, "v_add_co_ci_u32 v0, VCC, v0, v4, VCC", VECTOR(carried(u64{d.u} + b.u + flag))},
              {kCdna, "v_subb_co_u32 v0, vcc, v2, v0, vcc", VECTOR(carried(u64{a.u} - d.u - flag))},
              {kRdna, "v_subrev_co_ci_u32 v0, VCC, 0, v4, VCC", VECTOR(carried(u64{b.u} - flag))},
              {kAll, "v_add_u32 v0, v2, v4 clamp", VECTOR(held_u32(i64{a.u} + b.u))},
              {kAll, "v_sub_u32 v0, v2, v4 clamp", VECTOR(held_u32(i64{a.u} - b.u))},
              {kAll, "v_sub_i32 v0, v2, v4 clamp", VECTOR(held_i32(i64{a.i} - b.i))},
              {kAll, "v_mul_i32_i24 v0, v2, v4", VECTOR(static_cast<i32>(i24(a) * i24(b)))},
              {kAll, "v_mul_hi_i32_i24 v0, v2, v4", VECTOR(static_cast<i32>(i24(a) * i24(b) >> 32))},
              {kAll, "v_mul_hi_u32_u24 v0, v2, v4", VECTOR(static_cast<u32>(u24(a) * u24(b) >> 32))},
              {kAll, "v_mad_u32_u24 v0, v2, v4, v6", VECTOR(static_cast<u32>(u24(a) * u24(b) + c.u))},
              {kAll, "v_mad_i32_i24 v0, v2, v4, v6 clamp", VECTOR(held_i32(i24(a) * i24(b) + c.i))},
              {kAll, "v_mul_hi_i32 v0, v2, v4", VECTOR(static_cast<i32>(i64{a.i} * b.i >> 32))},
              {kAll, "v_mad_u64_u32 v[0:1], VCC, v2, v4, v[6:7]",
               VECTOR(Result(u64{a.u} * b.u + c.q).with_flag((__int128_t{a.u} * b.u + c.q) >> 64 & 1))},
              {kAll, "v_mad_i64_i32 v[0:1], VCC, v0, v1, v[6:7]",
               VECTOR(Result(i64{d.i} * i32(d.u1) + c.l).with_flag((__int128_t{d.i} * i32(d.u1) + c.l) >> 64 & 1))},
              {kAll, "v_xad_u32 v0, v2, v4, v6", VECTOR((a.u ^ b.u) + c.u)},
              {kAll, "v_add_lshl_u32 v0, v2, v4, v6", VECTOR((a.u + b.u) << c.u % 32)},
              {kFromGfx942, "v_lshl_add_u64 v[0:1], v[2:3], 3, v[0:1]", VECTOR((a.q << 3) + d.q)},
              {kAll, "v_med3_i32 v0, v2, v4, v6", VECTOR(median(a.i, b.i, c.i))},
              {kRdna, "v_maxmin_u32 v0, v2, v4, v6", VECTOR(std::min(std::max(a.u, b.u), c.u))},
              {kRdna, "v_minmax_i32 v0, v2, v4, v6", VECTOR(std::max(std::min(a.i, b.i), c.i))},
              {kAll, "v_cmp_ge_i64 VCC, v[2:3], v[4:5]", VECTOR(a.l >= b.l)},
              {kAll, "v_cmp_gt_u64 VCC, 17, v[4:5]", VECTOR(17 > b.q)},
              {kAll, "v_cmp_lt_i16 VCC, v2, v4", VECTOR(a.slo < b.slo)},
              {kBeforeGfx12, "v_cmp_t_u32 VCC, v2, v4", VECTOR(true)},
              {kAll, "v_cndmask_b32 v0, -|v2|, -7, VCC", VECTOR(flag ? -7 : a.u | 0x80000000)},
              {kAll, "v_cmpx_lt_u32 v2, v4",
               [](const Trial& t) {
                 t.after.exec = 0;
                 t.for_active_lanes(
                     [&](u32 lane) { t.after.exec |= u64{t.vector(2, lane).u < t.vector(4, lane).u} << lane; });
                 if (t.variant.bit & kCdna) t.after.vcc = t.after.exec;
               }},
          });
}

SNIPPET_TEST("bit fields, bytes and distances") {
  check_snippets(
      {},
      {
          {kAll, "v_bfe_u32 v0, v2, v4, v6", VECTOR(bits_of(a.u, b.u % 32, c.u % 32))},
          {kAll, "v_bfe_i32 v0, v2, v4, v6", VECTOR(signed_bits_of(a.i, b.u % 32, c.u % 32))},
          {kAll, "v_bfm_b32 v0, v2, v4", VECTOR(((1u << a.u % 32) - 1) << b.u % 32)},
          {kAll, "v_bfi_b32 v0, v2, v4, v6", VECTOR(c.u ^ (a.u & (b.u ^ c.u)))},
          {kAll, "v_alignbit_b32 v0, v3, v2, v4", VECTOR(bits_of(a.q, b.u % 32, 32))},
          {kAll, "v_alignbyte_b32 v0, v3, v2, v4", VECTOR(bits_of(a.q, b.u % 4 * 8, 32))},
          {kAll, "v_ashrrev_i64 v[0:1], v1, v[2:3]", VECTOR(a.l >> d.u1 % 64)},
          {kAll, "v_bcnt_u32_b32 v0, v2, v4", VECTOR(std::popcount(a.u) + b.u)},
          {kAll, "v_ffbl_b32 v0, v2", VECTOR(a.u == 0 ? -1 : std::countr_zero(a.u))},
          {kAll, "v_ffbh_u32 v0, v2", VECTOR(a.u == 0 ? -1 : std::countl_zero(a.u))},
          {kAll, "v_ffbh_i32 v0, v2",
           VECTOR(a.u + 1 < 2 ? -1
                  : a.i < 0   ? std::countl_one(a.u)
                              : std::countl_zero(a.u))},
          {kAll, "v_bfrev_b32 v0, v2", VECTOR(__builtin_bitreverse32(a.u))},
          {kAll, "v_and_b32 v0, 0x8f0f0f0f, v4; v_perm_b32 v0, v3, v2, v0",
           VECTOR(by_bytes([&](u32 first) { return permuted(a.q, bits_of(b.u & 0x8f0f0f0f, first, 8)); }))},
          {kAll, "v_lerp_u8 v0, v2, v4, v6", VECTOR(by_bytes([&](u32 first) {
             return (bits_of(a.u, first, 8) + bits_of(b.u, first, 8) + bits_of(c.u, first, 1)) / 2;
           }))},
          {kAll, "v_sad_u8 v0, v2, v4, v6 clamp", VECTOR(held_u32(i64{distance(a.u, b.u, 8)} + c.u))},
          {kAll, "v_sad_hi_u8 v0, v2, v4, v6", VECTOR((distance(a.u, b.u, 8) << 16) + c.u)},
          {kAll, "v_sad_u16 v0, v2, v4, v6", VECTOR(distance(a.u, b.u, 16) + c.u)},
          {kAll, "v_sad_u32 v0, v2, v4, v6", VECTOR(distance(a.u, b.u, 32) + c.u)},
          {kAll, "v_msad_u8 v0, v2, v4, v6", VECTOR(distance(a.u, b.u, 8, true) + c.u)},
          {kAll, "v_qsad_pk_u16_u8 v[0:1], v[2:3], v4, v[6:7]", VECTOR(quad_distance(a, b, c, false))},
          {kAll, "v_mqsad_pk_u16_u8 v[0:1], v[2:3], v4, v[6:7]", VECTOR(quad_distance(a, b, c, true))},
          {kAll, "v_sat_pk_u8_i16 v0, v2", VECTOR(static_cast<u16>(held(a.slo, 0, 255) | held(a.shi, 0, 255) << 8))},
          {kAll, "v_cvt_pk_i16_i32 v0, v2, v4", VECTOR(join_halves(held_i16(a.i), held_i16(b.i)))},
          {kAll, "v_cvt_pk_u16_u32 v0, v2, v4", VECTOR(join_halves(held_u16(a.u), held_u16(b.u)))},
          {kAll, "v_swap_b32 v0, v1", VECTOR(std::rotl(d.q, 32))},
          {kCdna, "v_accvgpr_write_b32 a3, v2; v_accvgpr_mov_b32 a9, a3; v_accvgpr_read_b32 v0, a9", VECTOR(a.u)},
      });
}

SNIPPET_TEST("any function of three bits, shifted bytes and random numbers") {
  std::vector<Snippet> snippets = {
      {kGfx950, "v_bitop3_b16 v0, v2, v4, v6 bitop3:0xca op_sel:[1,0,1,1]",
       VECTOR(join_halves(d.lo, (a.hi & b.lo) | (~a.hi & c.hi)))},
      {kGfx950, "v_ashr_pk_i8_i32 v0, v2, v4, v6",
       VECTOR(join_halves((held(a.i >> c.u % 32, -128, 127) & 255) | held(b.i >> c.u % 32, -128, 127) << 8, d.hi))},
      {kGfx950, "v_ashr_pk_u8_i32 v0, v2, v4, v6 op_sel:[0,0,0,1]",
       VECTOR(join_halves(d.lo, held(a.i >> c.u % 32, 0, 255) | held(b.i >> c.u % 32, 0, 255) << 8))},
      {kGfx950, "v_prng_b32 v0, v2", VECTOR(a.u << 1 ^ (a.i < 0 ? 197 : 0))},
  };
  const auto looked_up = [](u32 table, u32 a, u32 b, u32 c) {
    u32 result = 0;
    for (u32 bit = 0; bit < 32; ++bit)
      result |= bits_of(table, 4 * bits_of(a, bit, 1) + 2 * bits_of(b, bit, 1) + bits_of(c, bit, 1), 1) << bit;
    return result;
  };
  for (u32 table = 0; table < 256; ++table) {
    snippets.push_back(
        {kGfx950, format("v_bitop3_b32 v0, v2, v4, v6 bitop3:{}", table), VECTOR(looked_up(table, a.u, b.u, c.u))});
  }
  check_snippets({.trials = 2}, snippets);
}

SNIPPET_TEST("16-bit integers keep or clear the other half as each target does") {
  check_snippets({}, {
                         {kCdna, "v_add_u16 v0, v2, v4", VECTOR(join_halves(a.lo + b.lo, 0))},
                         {kRdna, "v_add_nc_u16 v0, v2, v4", VECTOR(join_halves(a.lo + b.lo, d.hi))},
                         {kRdna, "v_sub_nc_i16 v0, v2, v4 op_sel:[1,0,1] clamp",
                          VECTOR(join_halves(d.lo, held_i16(a.shi - b.slo)))},
                         {kAll, "v_mad_u16 v0, v2, v4, v6", VECTOR(join_halves(a.lo * b.lo + c.lo, d.hi))},
                         {kAll, "v_mad_i16 v0, v2, v4, v6 op_sel:[0,1,1,1] clamp",
                          VECTOR(join_halves(d.lo, held_i16(a.slo * b.shi + c.shi)))},
                         {kCdna, "v_mad_legacy_u16 v0, v2, v4, v6", VECTOR(join_halves(a.lo * b.lo + c.lo, 0))},
                         {kAll, "v_mad_i32_i16 v0, v2, v4, v6 op_sel:[1,0,0,0]", VECTOR(a.shi * b.slo + c.i)},
                         {kAll, "v_ashrrev_i16 v0, v2, v4", VECTOR(static_cast<u16>(b.slo >> a.u % 16))},
                         {kAll, "v_lshrrev_b16 v0, v2, v4", VECTOR(static_cast<u16>(b.lo >> a.u % 16))},
                         {kAll, "v_max_i16 v0, -9, v4", VECTOR(static_cast<u16>(std::max(-9, b.slo)))},
                         {kAll, "v_med3_u16 v0, v2, v4, v6", VECTOR(static_cast<u16>(median(a.lo, b.lo, c.lo)))},
                         {kRdna, "v_cndmask_b16 v0, v2, v4, VCC", VECTOR(join_halves(flag ? b.lo : a.lo, d.hi))},
                         {kRdna, "v_cvt_i32_i16 v0, v2", VECTOR(a.slo)},
                     });
}

SNIPPET_TEST("with true16, each half of a register is an operand") {
  check_snippets(
      {},
      {
          {kRdna, "v_swap_b16 v0.l, v0.h", VECTOR(std::rotl(d.u, 16))},
          {kRdna, "v_swap_b16 v0.h, v0.h", VECTOR(d.u)},
          {kRdna, "v_swap_b16 v0.h, v1.l",
           VECTOR(u64{join_halves(d.u >> 16, d.u1 >> 16)} << 32 | join_halves(d.lo, d.u1))},
          {kRdna, "v_swap_b16 v1.h, v0.l", VECTOR(u64{join_halves(d.u1, d.lo)} << 32 | join_halves(d.u1 >> 16, d.hi))},
          {kRdna, "v_mov_b16 v0.h, v2.l", VECTOR(join_halves(d.lo, a.lo))},
          {kRdna, "v_mov_b16 v0.l, v2.h", VECTOR(join_halves(a.hi, d.hi))},
          {kRdna, "v_mov_b16 v0.h, 0x1234", VECTOR(join_halves(d.lo, 0x1234))},
          {kRdna, "v_mov_b16_e64 v0.h, v2.h", VECTOR(join_halves(d.lo, a.hi))},
          {kRdna, "v_mov_b16_e64 v0.l, v2.l", VECTOR(join_halves(a.lo, d.hi))},
          {kRdna, "v_cndmask_b16 v0.h, v2.h, v4.l, VCC", VECTOR(join_halves(d.lo, flag ? b.lo : a.hi))},
          {kRdna, "v_not_b16 v0.h, v2.h", VECTOR(join_halves(d.lo, ~a.hi))},
          {kRdna, "v_xor_b16 v0.l, v2.h, v4.h", VECTOR(join_halves(a.hi ^ b.hi, d.hi))},
          {kRdna, "v_cvt_u32_u16 v0, v2.h", VECTOR(a.hi)},
          {kRdna, "v_cmp_lt_i16 VCC, v2.h, v4.l", VECTOR(a.shi < b.slo)},
          {kRdna, "v_alignbit_b32 v0, v2, v4, v6.h", VECTOR(static_cast<u32>((u64{a.u} << 32 | b.u) >> c.hi % 32))},
          {kRdna, "v_alignbyte_b32 v0, v2, v4, v6.h", VECTOR(static_cast<u32>((u64{a.u} << 32 | b.u) >> c.hi % 4 * 8))},
      });
}

SNIPPET_TEST("packed integers and dot products") {
  check_snippets(
      {}, {
              {kAll, "v_pk_add_u16 v0, v2, v4", VECTOR(join_halves(a.lo + b.lo, a.hi + b.hi))},
              {kAll, "v_pk_sub_i16 v0, v0, v4 op_sel:[1,0] op_sel_hi:[0,0] clamp",
               VECTOR(join_halves(held_i16(d.shi - b.slo), held_i16(d.slo - b.slo)))},
              {kAll, "v_pk_mad_u16 v0, v2, v4, v6 clamp",
               VECTOR(join_halves(held_u16(i64{a.lo} * b.lo + c.lo), held_u16(i64{a.hi} * b.hi + c.hi)))},
              {kAll, "v_pk_mul_lo_u16 v0, v2, 5 op_sel_hi:[1,0]", VECTOR(join_halves(a.lo * 5, a.hi * 5))},
              {kAll, "v_pk_max_i16 v0, v2, -2", VECTOR(join_halves(std::max(a.slo, -2), std::max(a.shi, -1)))},
              {kRdna, "v_pk_min_u16 v0, v2, 0x12345678",
               VECTOR(join_halves(std::min(a.lo, 0x5678u), std::min(a.hi, 0x1234u)))},
              {kAll, "v_pk_lshlrev_b16 v0, v2, v4", VECTOR(join_halves(b.lo << a.lo % 16, b.hi << a.hi % 16))},
              {kAll, "v_pk_ashrrev_i16 v0, v2, v4", VECTOR(join_halves(b.slo >> a.lo % 16, b.shi >> a.hi % 16))},
              {kCdna, "v_pk_mov_b32 v[0:1], v[0:1], v[4:5] op_sel:[1,0]", VECTOR(u64{b.u} << 32 | d.u1)},
              {kCdna, "v_dot2_i32_i16 v0, v2, v4, v6 clamp", VECTOR(held_i32(dot(a.u, true, b.u, true, 16) + c.i))},
              {kCdna, "v_dot2_u32_u16 v0, v2, v4, v6", VECTOR(static_cast<u32>(dot(a.u, false, b.u, false, 16) + c.u))},
              {kCdna, "v_dot2c_i32_i16 v0, v2, v4", VECTOR(static_cast<i32>(dot(a.u, true, b.u, true, 16) + d.i))},
              {kCdna, "v_dot4_i32_i8 v0, v2, v4, v6 clamp", VECTOR(held_i32(dot(a.u, true, b.u, true, 8) + c.i))},
              {kCdna, "v_dot8c_i32_i4 v0, v2, v4", VECTOR(static_cast<i32>(dot(a.u, true, b.u, true, 4) + d.i))},
              {kAll, "v_dot4_u32_u8 v0, v2, v4, v6 clamp", VECTOR(held_u32(dot(a.u, false, b.u, false, 8) + c.u))},
              {kAll, "v_dot8_u32_u4 v0, v2, v4, v6", VECTOR(static_cast<u32>(dot(a.u, false, b.u, false, 4) + c.u))},
              {kRdna, "v_dot4_i32_iu8 v0, v2, v4, v6 neg_lo:[1,0,0]",
               VECTOR(static_cast<i32>(dot(a.u, true, b.u, false, 8) + c.i))},
              {kRdna, "v_dot8_i32_iu4 v0, v2, v4, v6 neg_lo:[0,1,0] clamp",
               VECTOR(held_i32(dot(a.u, false, b.u, true, 4) + c.i))},
          });
}

}  // namespace
}  // namespace coxa::tests
