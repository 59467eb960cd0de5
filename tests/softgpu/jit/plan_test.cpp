// The JIT's own passes: how accesses are carried out, what shares a loop over the lanes, and where values lie.
#include "softgpu/jit/plan.h"

#include <catch2/catch_test_macros.hpp>

#include "softgpu/compiler/units.h"

namespace coxa::jit {
namespace {

using tests::count_live;

Plan plan_of(const std::string& assembly, uint32_t vector_lanes = 8) {
  return make_plan(tests::kernel_of(assembly), vector_lanes);
}

// The steps of all blocks as letters: L is a load, S a store, C any other call with effects and * a loop over lanes.
std::string outline(const Plan& plan) {
  std::string letters;
  for (const BlockPlan& block : plan.blocks) {
    for (const Step& step : block.steps) {
      const Kind kind = plan.graph[step.nodes[0]].kind;
      letters += step.is_loop           ? "*"
                 : kind == Kind::load   ? "L"
                 : kind == Kind::store  ? "S"
                 : kind == Kind::effect ? "C"
                                        : "";
    }
  }
  return letters;
}

TEST_CASE("no operation that the backend lacks is left in a plan") {
  const Plan plan = plan_of(tests::kEveryKindOfWork);
  for (const Kind kind :
       {Kind::tuple, Kind::gather, Kind::scatter, Kind::access, Kind::fence, Kind::clock, Kind::interrupt})
    CHECK(count_live(plan.graph, kind) == 0);
  CHECK(count_live(plan.graph, Kind::call) == 1);
  CHECK(plan.resources.products.size() == 1);
  CHECK(plan.resources.sites.size() == 2);
}

TEST_CASE("a load whose addresses follow from the lane's number is read in place") {
  for (const uint32_t stride : {0, 4, 12, 64}) {
    CAPTURE(stride);
    const Plan plan = plan_of("v_mul_u32_u24 v1, " + std::to_string(stride) + R"(, v0
      global_load_dword v2, v1, s[0:1]
      ds_write_b32 v2, v2)");
    CHECK(count_live(plan.graph, Kind::load) == 1);
    CHECK(plan.resources.sites[0].layout.stride == stride);
  }
}

TEST_CASE("other accesses go to helpers") {
  const std::string index = "v_lshlrev_b32 v1, 2, v0\n";
  const auto calls = [&](const std::string& access) { return count_live(plan_of(index + access).graph, Kind::effect); };
  CHECK(calls("global_store_dword v1, v0, s[0:1]") == 0);
  CHECK(calls("global_load_dword v1, v1, s[2:3]\nglobal_store_dword v1, v0, s[0:1]") == 1);
  CHECK(calls("global_atomic_add v1, v0, s[0:1]") == 1);
  // A volatile load must be made once, when the code says.
  CHECK(calls("global_load_dword v2, v1, s[0:1] sc0 sc1") == 1);
  // Items that overlap must be stored in the order of their lanes.
  CHECK(calls("global_store_dwordx2 v1, v[0:1], s[0:1]") == 1);
}

TEST_CASE("lanes do not share what they load from one flat address, since it may be private") {
  const Plan plan = plan_of(R"(
    v_mov_b64 v[2:3], s[0:1]
    flat_load_dword v1, v[2:3]
    ds_write_b32 v1, v1)");
  const Layout layout = plan.resources.sites[0].layout;
  CHECK(layout.offset(1, 0) == layout.offset(0, 0) + 4);
}

TEST_CASE("arithmetic between loads and a store is one loop, whose result stays in registers") {
  const Plan plan = plan_of(R"(
    v_lshlrev_b32 v1, 2, v0
    global_load_dword v2, v1, s[0:1]
    v_mul_f32 v2, v2, v2
    global_load_dword v3, v1, s[2:3]
    v_fma_f32 v2, v2, v3, v3
    v_add_f32 v2, v2, v3
    global_store_dword v1, v2, s[4:5])");
  CHECK(outline(plan) == "LL*S");
  CHECK(plan.stack_bytes == 2 * kRowBytes);  // for loads that cannot be read in place
}

TEST_CASE("what is read in place is read before a store that may change it") {
  const Plan plan = plan_of(R"(
    v_lshlrev_b32 v1, 2, v0
    global_load_dword v2, v1, s[0:1]
    global_store_dword v1, v0, s[2:3]
    v_mul_f32 v2, v2, v2
    global_store_dword v1, v2, s[4:5])");
  CHECK(outline(plan) == "L*SS");
}

TEST_CASE("values that live across a barrier lie apart in the wave's frame") {
  const Plan plan = plan_of(R"(
    v_lshlrev_b32 v1, 2, v0
    global_load_dword v2, v1, s[0:1]
    global_load_dword v3, v1, s[2:3]
    s_barrier
    v_mul_f32 v2, v2, v3
    global_store_dword v1, v2, s[4:5])");
  std::vector<uint32_t> rows;
  for (const Id id : plan.graph.live_nodes())
    if (plan.graph[id].varying && plan.storage[id].area == Storage::Area::frame)
      rows.push_back(plan.storage[id].offset);
  REQUIRE(rows.size() == 2);
  std::ranges::sort(rows);
  CHECK(rows[1] - rows[0] >= kRowBytes);
  CHECK(rows[1] + kRowBytes <= plan.resources.needs.frame_bytes);
}

TEST_CASE("a loop that is too long to keep its sum in registers updates it in place") {
  const Plan plan = plan_of(R"(
    v_lshlrev_b32 v1, 2, v0
    global_load_dword v2, v1, s[0:1]
  again:
    .rept 100
    v_fma_f32 v2, v2, v2, s5
    .endr
    s_sub_u32 s4, s4, 1
    s_cbranch_scc0 again
    global_store_dword v1, v2, s[0:1])");
  size_t inputs = 0;
  for (const Id id : plan.graph.live_nodes()) {
    if (plan.graph[id].kind != Kind::phi || !plan.graph[id].varying) continue;
    REQUIRE(plan.buffered[id]);
    for (const Id input : plan.graph[id].args) inputs += plan.storage[input] == plan.storage[id];
  }
  CHECK(inputs == 2);
}

TEST_CASE("addresses that come from a division are tested at run time, and not gathered") {
  const Plan plan = plan_of(R"(
    v_add_u32 v1, s4, v0
    v_mul_hi_u32 v2, v1, s5
    v_mul_lo_u32 v2, v2, s6
    v_add_lshl_u32 v1, v1, v2, 2
    global_store_dword v1, v0, s[0:1])");
  CHECK(count_live(plan.graph, Kind::store) == 1);
  CHECK(plan.resources.sites[0].layout.stride == 4);
}

TEST_CASE("addresses that come from memory use the host's gathers only with AVX-512") {
  const std::string look_up = R"(
    v_lshlrev_b32 v1, 2, v0
    global_load_dword v2, v1, s[0:1]
    global_load_dword v2, v2, s[2:3]
    global_store_dword v1, v2, s[4:5])";
  CHECK(count_live(plan_of(look_up, 16).graph, Kind::spread_load) == 1);
  CHECK(count_live(plan_of(look_up, 8).graph, Kind::spread_load) == 0);
}

TEST_CASE("a comparison with the lane's number needs no vectors") {
  const Plan plan = plan_of(R"(
    v_cmpx_gt_u32 vcc, s4, v0
    v_lshlrev_b32 v1, 2, v0
    global_store_dword v1, v0, s[0:1])");
  CHECK(count_live(plan.graph, Kind::ballot) == 0);
}

TEST_CASE("a loop's products are joined, and update their sums in place, even if all start alike") {
  const Plan plan = plan_of(R"(
    v_lshlrev_b32 v1, 4, v0
    global_load_dword v2, v1, s[0:1]
    v_mov_b32 v4, v2
    v_mov_b32 v5, v2
    v_mov_b32 v6, v2
    v_mov_b32 v7, v2
  again:
    v_mfma_f32_16x16x4_f32 v[4:7], v2, v2, v[4:7]
    v_mfma_f32_16x16x4_f32 v[4:7], v0, v2, v[4:7]
    s_sub_u32 s4, s4, 1
    s_cbranch_scc0 again
    global_store_dwordx4 v1, v[4:7], s[0:1])");
  REQUIRE(count_live(plan.graph, Kind::matrix) == 1);
  const cpu::PlacedProduct& joined = plan.resources.products.back();
  CHECK(joined.product.depth == 8);
  CHECK(joined.tiles.usable);
  CHECK(joined.tiles.c_rows == joined.tiles.d_rows);
}

}  // namespace
}  // namespace coxa::jit
