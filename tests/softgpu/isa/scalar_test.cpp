// The scalar unit, and the instructions that steer a wave.
#include <algorithm>

#include "snippet.h"

namespace coxa::tests {
namespace {

template <class T>
Result flagged(T value) {
  return Result(value).with_flag(value != 0);
}

Result carried(u64 exact) { return Result(static_cast<u32>(exact)).with_flag(exact >> 32 != 0); }
Result overflowed(i64 exact) { return Result(static_cast<i32>(exact)).with_flag(exact != static_cast<i32>(exact)); }

u64 from_bits(u32 count, const std::function<bool(u32)>& bit) {
  u64 value = 0;
  for (u32 at = 0; at < count; ++at) value |= u64{bit(at)} << at;
  return value;
}

// Of the first bit that is not `skipped`, counted from the top or the bottom.
i32 position(u64 value, u32 width, bool from_top, bool skipped) {
  for (u32 at = 0; at < width; ++at)
    if ((value >> (from_top ? width - 1 - at : at) & 1) != skipped) return at;
  return -1;
}

SNIPPET_TEST("scalar arithmetic sets SCC as the manual says") {
  check_snippets(
      {.registers = 0, .trials = 48},
      {
          {kAll, "s_add_u32 s0, s2, s4", SCALAR(carried(u64{a.u} + b.u))},
          {kAll, "s_addc_u32 s0, s2, s4", SCALAR(carried(u64{a.u} + b.u + flag))},
          {kAll, "s_sub_u32 s0, s2, s4", SCALAR(carried(u64{a.u} - b.u))},
          {kAll, "s_subb_u32 s0, s2, s4", SCALAR(carried(u64{a.u} - b.u - flag))},
          {kAll, "s_add_i32 s0, s2, s4", SCALAR(overflowed(i64{a.i} + b.i))},
          {kAll, "s_sub_i32 s0, s2, s4", SCALAR(overflowed(i64{a.i} - b.i))},
          {kAll, "s_addk_i32 s0, 0x8001", SCALAR(overflowed(i64{d.i} - 0x7fff))},
          {kAll, "s_mulk_i32 s0, 0xfffd", SCALAR(d.i * -3)},
          {kAll, "s_lshl3_add_u32 s0, s2, s4", SCALAR(carried(8 * u64{a.u} + b.u))},
          {kAll, "s_mul_hi_i32 s0, s2, s4; s_mul_hi_u32 s1, s2, s4",
           SCALAR((u64{a.u} * b.u >> 32 << 32) | static_cast<u32>(i64{a.i} * b.i >> 32))},
          {kGfx12, "s_add_nc_u64 s[0:1], s[2:3], s[4:5]", SCALAR(a.q + b.q)},
          {kGfx12, "s_sub_nc_u64 s[0:1], s[2:3], 0x12345678", SCALAR(a.q - 0x12345678)},
          {kGfx12, "s_mul_u64 s[0:1], s[2:3], s[4:5]", SCALAR(a.q * b.q)},
          {kAll, "s_min_i32 s0, s2, s4", SCALAR(Result(std::min(a.i, b.i)).with_flag(a.i < b.i))},
          {kAll, "s_max_u32 s0, s2, s4", SCALAR(Result(std::max(a.u, b.u)).with_flag(a.u >= b.u))},
          {kAll, "s_abs_i32 s0, s2", SCALAR(flagged(a.i < 0 ? -a.i : a.i))},
          {kAll, "s_absdiff_i32 s0, s2, s4", SCALAR(flagged(a.i - b.i < 0 ? b.i - a.i : a.i - b.i))},
          {kAll, "s_cmp_le_i32 s2, s4", SCALAR(a.i <= b.i)},
          {kAll, "s_cmp_lg_u64 s[2:3], -1", SCALAR(a.l != -1)},
          {kBeforeGfx12, "s_cmpk_gt_i32 s2, 0x8000", SCALAR(a.i > -0x8000)},
          {kBeforeGfx12, "s_cmpk_lt_u32 s2, 0x8000", SCALAR(a.u < 0x8000)},
          {kAll, "s_cselect_b64 s[0:1], s[2:3], -5", SCALAR(flag ? a.l : -5)},
          {kAll, "s_cmov_b32 s0, s2; s_cmovk_i32 s1, 0xfff0", SCALAR(flag ? ~u64{15} << 32 | a.u : d.q)},
          {kAll, "s_mov_b64 s[0:1], 0x80000001", SCALAR(u64{0x80000001})},
          {kAll, "s_mov_b64 s[0:1], -4.0", SCALAR(-4.0)},
          {kAll, "s_mov_b32 s0, src_scc", SCALAR(u32{flag})},
          // The translator works these out itself.
          {kAll, "s_mov_b32 s0, -7; s_ashr_i32 s0, s0, 1; s_addc_u32 s0, s0, 3", SCALAR(carried(u64{1} << 32))},
      });
}

SNIPPET_TEST("scalar bit operations") {
  check_snippets(
      {.registers = 0, .trials = 24},
      {
          {kAll, "s_andn2_b64 s[0:1], s[2:3], s[4:5]", SCALAR(flagged(a.q & ~b.q))},
          {kAll, "s_orn2_b32 s0, s2, s4", SCALAR(flagged(a.u | ~b.u))},
          {kAll, "s_nand_b32 s0, s2, s4; s_xnor_b32 s0, s0, s6", SCALAR(flagged((a.u & b.u) ^ c.u))},
          {kAll, "s_lshl_b64 s[0:1], s[2:3], s4", SCALAR(flagged(a.q << b.u % 64))},
          {kAll, "s_ashr_i64 s[0:1], s[2:3], s4", SCALAR(flagged(a.l >> b.u % 64))},
          {kAll, "s_bfm_b64 s[0:1], s2, s4", SCALAR(((u64{1} << a.u % 64) - 1) << b.u % 64)},
          {kAll, "s_and_b32 s0, s4, 0x1f00ff; s_bfe_u32 s0, s2, s0",
           SCALAR(flagged(bits_of(a.u, b.u % 32, b.hi % 32)))},
          {kAll, "s_and_b32 s0, s4, 0x1f00ff; s_bfe_i32 s0, s2, s0",
           SCALAR(flagged(signed_bits_of(a.i, b.u % 32, b.hi % 32)))},
          {kAll, "s_bfe_i64 s[0:1], s[2:3], 0x200000", SCALAR(flagged(i64{a.i}))},
          {kAll, "s_bfe_u64 s[0:1], s[2:3], 0x280009", SCALAR(flagged(a.q << 15 >> 24))},
          {kAll, "s_bcnt0_i32_b64 s0, s[2:3]", SCALAR(flagged(std::popcount(~a.q)))},
          {kAll, "s_ff1_i32_b64 s0, s[2:3]", SCALAR(position(a.q, 64, false, false))},
          {kCdna, "s_ff0_i32_b32 s0, s2", SCALAR(position(a.u, 32, false, true))},
          {kAll, "s_flbit_i32_b64 s0, s[2:3]", SCALAR(position(a.q, 64, true, false))},
          {kAll, "s_flbit_i32 s0, s2", SCALAR(position(a.u, 32, true, a.i < 0))},
          {kAll, "s_flbit_i32_i64 s0, s[2:3]", SCALAR(position(a.q, 64, true, a.l < 0))},
          {kAll, "s_brev_b64 s[0:1], s[2:3]", SCALAR(from_bits(64, [&](u32 at) { return bits_of(a.q, 63 - at, 1); }))},
          {kAll, "s_wqm_b64 s[0:1], s[2:3]",
           SCALAR(flagged(from_bits(64, [&](u32 at) { return bits_of(a.q, at & ~3, 4); })))},
          {kAll, "s_quadmask_b64 s[0:1], s[2:3]",
           SCALAR(flagged(from_bits(16, [&](u32 at) { return bits_of(a.q, 4 * at, 4); })))},
          {kAll, "s_bitreplicate_b64_b32 s[0:1], s2",
           SCALAR(from_bits(64, [&](u32 at) { return bits_of(a.u, at / 2, 1); }))},
          {kAll, "s_bitset0_b64 s[0:1], s2", SCALAR(d.q & ~(u64{1} << a.u % 64))},
          {kAll, "s_bitcmp1_b64 s[2:3], s4", SCALAR(bits_of(a.q, b.u % 64, 1) == 1)},
          {kAll, "s_sext_i32_i8 s0, s2", SCALAR(signed_bits_of(a.u, 0, 8))},
          {kAll, "s_pack_lh_b32_b16 s0, s2, s4", SCALAR(join_halves(a.lo, b.hi))},
          {kAll, "s_pack_hh_b32_b16 s0, s2, s4", SCALAR(join_halves(a.hi, b.hi))},
          {kRdna, "s_pack_hl_b32_b16 s0, s2, s4", SCALAR(join_halves(a.hi, b.lo))},
      });
}

// MASK receives EXEC as it was, or as it becomes.
Model changes_exec(bool saves, u64 (*combine)(u64 source, u64 exec)) {
  return [=](const Trial& t) {
    t.after.exec = combine(t.before.vcc, t.before.exec) & ~u64{0} >> (64 - t.variant.lanes);
    t.after.scc = t.after.exec != 0;
    for (u32 word = 0; word < t.variant.lanes / 32; ++word)
      t.after.s[word] = (saves ? t.before : t.after).exec >> 32 * word;
  };
}

SNIPPET_TEST("masks, branches, calls and relative registers") {
  const auto lanes_of = [](const Trial& t, u64 mask) { return mask << (64 - t.variant.lanes); };
  check_snippets(
      {},
      {
          {kAll, "s_and_saveexec_bW MASK, VCC", changes_exec(true, [](u64 a, u64 exec) { return a & exec; })},
          {kAll, "s_andn2_saveexec_bW MASK, VCC", changes_exec(true, [](u64 a, u64 exec) { return a & ~exec; })},
          {kAll, "s_orn1_saveexec_bW MASK, VCC", changes_exec(true, [](u64 a, u64 exec) { return ~a | exec; })},
          {kAll, "s_andn1_wrexec_bW MASK, VCC", changes_exec(false, [](u64 a, u64 exec) { return ~a & exec; })},
          {kAll, "s_cbranch_execz 1; s_mov_b32 s0, 1",
           [=](const Trial& t) { t.after.s[0] = lanes_of(t, t.before.exec) != 0 ? 1 : t.before.s[0]; }},
          {kAll, "s_mov_bW VCC, EXEC; s_cbranch_vccnz 1; s_mov_b32 s0, 1",
           [=](const Trial& t) {
             t.after.vcc = t.before.exec;
             if (lanes_of(t, t.before.exec) == 0) t.after.s[0] = 1;
           }},
          {kAll, "s_call_b64 s[24:25], 2; s_mul_i32 s0, s0, 3; s_branch 2; s_mov_b32 s0, s2; s_setpc_b64 s[24:25]",
           SCALAR(3 * a.u)},
          {kAll, "s_movrels_b32 s0, s2", [](const Trial& t) { t.after.s[0] = t.before.s[2 + t.before.m0]; }},
          {kAll, "s_movreld_b32 s1, s7", [](const Trial& t) { t.after.s[1 + t.before.m0] = t.before.s[7]; }},
          {kRdna, "v_movrelsd_b32 v0, v4",
           [](const Trial& t) {
             t.for_active_lanes([&](u32 lane) { t.after.v[t.before.m0][lane] = t.before.v[4 + t.before.m0][lane]; });
           }},
          {kCdna, "s_mov_b32 s24, m0; s_set_gpr_idx_on s24, gpr_idx(SRC1,DST); v_xor_b32 v0, v7, v2; s_set_gpr_idx_off",
           [](const Trial& t) {
             const u32 index = t.before.m0;
             t.after.m0 = 0xa000 | index;
             t.for_active_lanes(
                 [&](u32 lane) { t.after.v[index][lane] = t.before.v[7][lane] ^ t.before.v[2 + index][lane]; });
           }},
          {kBeforeGfx12, "s_setreg_b32 hwreg(HW_REG_MODE, 2, 2), s2; s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 10)",
           SCALAR(0x3f0 | a.u % 4 << 2)},
          {kGfx12, "s_setreg_b32 hwreg(HW_REG_MODE, 0, 10), s2; s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 10)",
           SCALAR(a.u & 0xff)},
          {kGfx12,
           "s_get_barrier_state s0, -1; s_barrier_signal_isfirst -1; s_get_barrier_state s1, -1; s_barrier_wait -1",
           SCALAR(Result(u64{0x10011} << 32 | 0x11).with_flag(true))},
      });
}

}  // namespace
}  // namespace coxa::tests
