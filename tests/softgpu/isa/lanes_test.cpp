// Moving data between lanes and within registers: DPP, permutes, SDWA and VOPD.
#include "snippet.h"

namespace coxa::tests {
namespace {

constexpr int kNone = -1;

using LaneMap = std::function<int(int lane)>;

enum class Missing : uint8_t { keeps_old, is_zero };

// v0 takes v2 from another lane, in the lanes that `written` names.
Model moves(const LaneMap& source, Missing missing, bool fetch_inactive = false, u64 written = ~u64{0}) {
  return [=](const Trial& t) {
    t.for_active_lanes([&](u32 lane) {
      const int from = source(lane);
      const bool found = from != kNone && (fetch_inactive || t.active(from));
      if ((written >> lane & 1) != 0 && (found || missing == Missing::is_zero))
        t.after.v[0][lane] = found ? t.before.v[2][from] : 0;
    });
  };
}

LaneMap in_rows(int (*column)(int)) {
  return [=](int lane) {
    return column(lane % 16) / 16 != 0 || column(lane % 16) < 0 ? kNone : lane / 16 * 16 + column(lane % 16);
  };
}

SNIPPET_TEST("DPP controls, masks and bounds") {
  const struct {
    unsigned variants;
    const char* control;
    LaneMap source;
  } controls[] = {
      {kAll, "quad_perm:[2,0,3,3]", [](int lane) { return lane / 4 * 4 + std::array{2, 0, 3, 3}[lane % 4]; }},
      {kAll, "row_shl:3", in_rows([](int column) { return column + 3; })},
      {kAll, "row_shr:5", in_rows([](int column) { return column - 5; })},
      {kAll, "row_ror:2", in_rows([](int column) { return (column + 14) % 16; })},
      {kAll, "row_mirror", in_rows([](int column) { return 15 - column; })},
      {kAll, "row_half_mirror", in_rows([](int column) { return column / 8 * 8 + 7 - column % 8; })},
      {kCdna, "row_newbcast:9", in_rows([](int) { return 9; })},
      {kRdna, "row_share:9", in_rows([](int) { return 9; })},
      {kRdna, "row_xmask:5", in_rows([](int column) { return column ^ 5; })},
      {kCdna, "wave_shl:1", [](int lane) { return lane == 63 ? kNone : lane + 1; }},
      {kCdna, "wave_shr:1", [](int lane) { return lane - 1; }},
      {kCdna, "wave_rol:1", [](int lane) { return (lane + 1) % 64; }},
      {kCdna, "wave_ror:1", [](int lane) { return (lane + 63) % 64; }},
      {kCdna, "row_bcast:15", [](int lane) { return lane / 16 * 16 - 1; }},
      {kCdna, "row_bcast:31", [](int lane) { return lane < 32 ? kNone : 31; }},
  };
  std::vector<Snippet> snippets;
  for (const auto& [variants, control, source] : controls)
    snippets.push_back({variants, format("v_mov_b32 v0, v2 {}", control), moves(source, Missing::keeps_old)});

  const LaneMap left = in_rows([](int column) { return column - 1; });
  const LaneMap eights = [](int lane) { return lane / 8 * 8 + std::array{7, 0, 0, 4, 2, 6, 1, 5}[lane % 8]; };
  const auto difference = [=](bool compares) {
    return [=](const Trial& t) {
      if (compares) t.after.vcc = 0;
      t.for_active_lanes([&](u32 lane) {
        const float moved = left(lane) != kNone && t.active(left(lane)) ? t.vector(2, left(lane)).f : 0;
        const float own = std::abs(t.vector(4, lane).f);
        compares ? void(t.after.vcc |= u64{-moved < own} << lane) : t.set_vector(2, lane, -moved - own);
      });
    };
  };
  snippets.insert(snippets.end(),
                  {
                      {kAll, "v_mov_b32 v0, v2 row_shr:1 row_mask:0xd bank_mask:0x3 bound_ctrl:1",
                       moves(left, Missing::is_zero, false, 0x00ff00ff000000ff)},
                      {kRdna, "v_mov_b32 v0, v2 row_shr:1 fi:1", moves(left, Missing::keeps_old, true)},
                      {kRdna, "v_mov_b32 v0, v2 dpp8:[7,0,0,4,2,6,1,5]", moves(eights, Missing::is_zero)},
                      {kRdna, "v_or3_b32_e64_dpp v0, v2, v48, 0 dpp8:[7,0,0,4,2,6,1,5] fi:1",
                       moves(eights, Missing::is_zero, true)},
                      {kAll, "v_sub_f32_dpp v2, -v2, |v4| row_shr:1 bound_ctrl:1", difference(false)},
                      {kRdna, "v_sub_f32_e64_dpp v2, -v2, |v4| row_shr:1 bound_ctrl:1", difference(false)},
                      {kRdna, "v_cmp_lt_f32_e64_dpp VCC, -v2, |v4| row_shr:1 bound_ctrl:1", difference(true)},
                      {kFromGfx942, "v_mov_b64 v[0:1], v[2:3] row_newbcast:1",
                       [](const Trial& t) {
                         t.for_active_lanes([&](u32 lane) {
                           if (t.active(lane / 16 * 16 + 1)) t.set_vector(0, lane, t.vector(2, lane / 16 * 16 + 1).q);
                         });
                       }},
                  });
  for (Snippet& snippet : snippets) snippet.text = "v_mov_b32 v48, 0; " + snippet.text;
  check_snippets({.data = Setup::Data::floats}, snippets);
}

// gfx11's permutes stay within each half of a wave of 64.
u32 addressed(const Trial& t, u32 lane) {
  const u32 number = (t.before.v[4][lane] + 8) / 4;
  return t.variant.bit & kGfx11 ? number % 32 + lane / 32 * 32 : number % t.variant.lanes;
}

Model permutes_rows(int row_change, Missing missing, bool fetch_inactive) {
  return [=](const Trial& t) {
    const auto source = [&](int lane) {
      return (lane / 16 ^ row_change) * 16 + bits_of(t.scalar(2).q, lane % 16 * 4, 4);
    };
    moves(source, missing, fetch_inactive)(t);
  };
}

Model permutes_by_register(int row_change) {
  return [=](const Trial& t) {
    moves([&](int lane) { return (lane / 16 ^ row_change) * 16 + t.before.v[4][lane] % 16; }, Missing::keeps_old)(t);
  };
}

// Each lane of v2 whose number lacks `distance` trades with the lane of v0 that is so much further on.
Model swaps_rows(u32 distance) {
  return [=](const Trial& t) {
    for (u32 lane = 0; lane < 64; ++lane) {
      if ((lane & distance) == 0 && t.active(lane) && t.active(lane + distance))
        std::swap(t.after.v[2][lane], t.after.v[0][lane + distance]);
    }
  };
}

SNIPPET_TEST("permutes, swizzles and single lanes") {
  const auto swizzle = [](const char* pattern, const LaneMap& source) {
    return Snippet{kAll, format("ds_swizzle_b32 v0, v2 offset:swizzle({})", pattern), moves(source, Missing::is_zero)};
  };
  check_snippets(
      {},
      {
          {kAll, "ds_bpermute_b32 v0, v4, v2 offset:8",
           [](const Trial& t) { moves([&](int lane) { return addressed(t, lane); }, Missing::is_zero)(t); }},
          {kAll, "ds_permute_b32 v0, v4, v2 offset:8",
           [](const Trial& t) {
             std::array<u32, 64> received{};
             t.for_active_lanes([&](u32 lane) { received[addressed(t, lane)] = t.before.v[2][lane]; });
             t.for_active_lanes([&](u32 lane) { t.after.v[0][lane] = received[lane]; });
           }},
          swizzle("QUAD_PERM, 1, 1, 0, 2", [](int lane) { return lane / 4 * 4 + std::array{1, 1, 0, 2}[lane % 4]; }),
          swizzle("SWAP, 4", [](int lane) { return lane ^ 4; }),
          swizzle("REVERSE, 16", [](int lane) { return lane ^ 15; }),
          swizzle("BROADCAST, 8, 3", [](int lane) { return lane / 8 * 8 + 3; }),
          {kRdna, "v_permlane16_b32 v0, v2, s2, s3", permutes_rows(0, Missing::keeps_old, false)},
          {kRdna, "v_permlanex16_b32 v0, v2, s2, s3 op_sel:[0,1]", permutes_rows(1, Missing::is_zero, false)},
          {kRdna, "v_permlanex16_b32 v0, v2, s2, s3 op_sel:[1,0]", permutes_rows(1, Missing::keeps_old, true)},
          {kGfx12, "v_permlane16_var_b32 v0, v2, v4", permutes_by_register(0)},
          {kGfx12, "v_permlanex16_var_b32 v0, v2, v4", permutes_by_register(1)},
          {kGfx12, "ds_bpermute_fi_b32 v0, v4, v2 offset:8",
           [](const Trial& t) { moves([&](int lane) { return addressed(t, lane); }, Missing::is_zero, true)(t); }},
          {kGfx950, "v_permlane16_swap_b32 v0, v2", swaps_rows(16)},
          {kGfx950, "v_permlane32_swap_b32 v0, v2", swaps_rows(32)},
          {kRdnaWave64, "v_permlane64_b32 v0, v2", moves([](int lane) { return lane ^ 32; }, Missing::is_zero, true)},
          {kWave32, "v_permlane64_b32 v0, v2", VECTOR(d.u)},
          {kAll, "v_readlane_b32 s0, v2, s4",
           [](const Trial& t) { t.after.s[0] = t.before.v[2][t.before.s[4] % t.variant.lanes]; }},
          {kAll, "v_writelane_b32 v0, s2, 21", [](const Trial& t) { t.after.v[0][21] = t.before.s[2]; }},
          {kAll, "v_readfirstlane_b32 s0, v2",
           [](const Trial& t) {
             const u32 lane = std::countr_zero(t.before.exec);
             t.after.s[0] = t.before.v[2][lane < t.variant.lanes ? lane : 0];
           }},
          {kAll, "v_mbcnt_lo_u32_b32 v0, s2, v4; v_mbcnt_hi_u32_b32 v0, s3, v0",
           [](const Trial& t) {
             t.for_active_lanes([&](u32 lane) {
               t.after.v[0][lane] = t.before.v[4][lane] + std::popcount(t.scalar(2).q & ((u64{1} << lane) - 1));
             });
           }},
      });
}

SNIPPET_TEST("SDWA, named halves and VOPD") {
  check_snippets(
      {},
      {
          {kCdna, "v_add_u32_sdwa v0, v2, sext(v4) dst_sel:DWORD src0_sel:BYTE_1 src1_sel:WORD_1",
           VECTOR(bits_of(a.u, 8, 8) + b.shi)},
          {kCdna, "v_xor_b32_sdwa v0, v2, v4 dst_sel:BYTE_2 dst_unused:UNUSED_PAD",
           VECTOR(bits_of(a.u ^ b.u, 0, 8) << 16)},
          {kCdna, "v_mov_b32_sdwa v0, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3",
           VECTOR(signed_bits_of(a.u, 24, 8) * 256)},
          {kCdna, "v_sub_u16_sdwa v0, 9, v4 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src1_sel:BYTE_0",
           VECTOR(join_halves(d.lo, 9 - bits_of(b.u, 0, 8)))},
          {kCdna, "v_mul_f16_sdwa v0, -v2, |v4| dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1",
           VECTOR(Half(0), Half(-a.hh * std::abs(b.h)))},
          {kCdna, "v_cvt_f32_i32_sdwa v0, sext(v2) src0_sel:BYTE_2",
           VECTOR(static_cast<float>(signed_bits_of(a.u, 16, 8)))},
          {kCdna, "v_cmp_lt_i32_sdwa s[24:25], sext(v2), v4 src0_sel:WORD_0 src1_sel:BYTE_3; s_mov_b64 vcc, s[24:25]",
           VECTOR(a.slo < static_cast<i32>(b.u >> 24))},
          {kCdna, "v_cndmask_b32_sdwa v0, v2, v4, vcc src0_sel:WORD_1 src1_sel:BYTE_0",
           VECTOR(flag ? b.u & 255 : a.hi)},
          {kCdna, "s_movk_i32 s24, 0x1234; v_or_b32_sdwa v0, v2, s24 src1_sel:BYTE_1", VECTOR(a.u | 0x12)},
          // v_mul_f16 v0.h, v2.h, v4.l, which this assembler cannot spell.
          {kRdna, ".long 0x6b000982", VECTOR(Half(d.h), Half(a.hh * b.h))},
          {kWave32, "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0", VECTOR(std::rotl(d.q, 32))},
          {kWave32, "v_dual_cndmask_b32 v1, v2, v4 :: v_dual_lshlrev_b32 v0, v3, v1",
           VECTOR(u64{flag ? b.u : a.u} << 32 | d.u1 << a.u1 % 32)},
          {kWave32, "v_dual_fmac_f32 v0, v2, v4 :: v_dual_fmamk_f32 v1, v0, 0x40400000, v7",
           VECTOR(std::fma(a.f, b.f, d.f), std::fma(d.f, 3.0F, c.f1))},
          {kWave32, "v_dual_fmaak_f32 v0, v2, v4, 0x40400000 :: v_dual_subrev_f32 v1, 0x40400000, v7",
           VECTOR(std::fma(a.f, b.f, 3.0F), c.f1 - 3)},
      });
}

}  // namespace
}  // namespace coxa::tests
