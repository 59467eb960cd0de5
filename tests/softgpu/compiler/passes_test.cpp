// What each pass of the compiler's front finds, and what it must leave alone. That the results stay right is the
// business of ../isa, which runs its programs in both engines.
#include "softgpu/compiler/passes.h"

#include <catch2/catch_test_macros.hpp>

#include "softgpu/compiler/units.h"
#include "softgpu/isa/routines.h"

namespace coxa::compiler {
namespace {

using tests::count_live;
using tests::kernel_of;

size_t count_phis(const Graph& graph, Type type, bool varying) {
  return count_live(
      graph, [=](const Node& node) { return node.kind == Kind::phi && node.type == type && node.varying == varying; });
}

TEST_CASE("a unit is cut at the targets of its branches") {
  const Unit unit = kernel_of(R"(
    s_mov_b32 s4, 0
  again:
    s_add_u32 s4, s4, 1
    s_cmp_lt_u32 s4, s5
    s_cbranch_scc1 again)");
  REQUIRE(unit.blocks.size() == 3);
  CHECK(unit.instructions == 5);
  CHECK(unit.blocks[0].next == 1);
  CHECK(unit.blocks[1].taken == 1);
  CHECK(unit.blocks[1].next == 2);
}

TEST_CASE("a loop gives way to other waves if it can do nothing but wait for memory to change") {
  const auto waits = [](const std::string& body) {
    const Unit unit = kernel_of("again:\n" + body + R"(
      v_cmp_eq_u32 vcc, v1, v4
      s_or_b64 s[4:5], vcc, s[4:5]
      s_andn2_b64 exec, exec, s[4:5]
      s_cbranch_execnz again)");
    return unit.blocks[0].code.exit.kind == isa::Exit::Kind::wait;
  };
  const std::string poll = "global_load_dword v1, v[2:3], off sc1\n";
  CHECK(waits(poll));
  CHECK(waits("flat_load_dword v1, v[2:3] sc0 sc1\n buffer_inv sc1\n v_lshrrev_b32 v1, 2, v1"));
  CHECK(waits("v_mov_b32 v1, 0\n global_load_dword v1, v1, s[0:1] sc1"));

  CHECK_FALSE(waits("global_load_dword v1, v[2:3], off"));
  CHECK_FALSE(waits("global_load_dword v1, v1, s[0:1] sc1"));  // it follows a list
  CHECK_FALSE(waits(poll + "v_add_u32 v2, 4, v2"));
  CHECK_FALSE(waits(poll + "s_add_u32 s6, s6, 1"));
  CHECK_FALSE(waits(poll + "global_store_dword v[6:7], v1, off"));
}

TEST_CASE("code that only raises a fault makes no unit") {
  const Unit trapping = kernel_of("s_trap 2");
  CHECK(trapping.problem);
  CHECK(trapping.blocks.empty());
}

TEST_CASE("an address of the code is a parameter, so that the graph is the same wherever it is loaded") {
  const Unit unit = kernel_of(R"(
    s_getpc_b64 s[0:1]
    v_lshlrev_b32 v1, 2, v0
    global_store_dword v1, v0, s[0:1])");
  const Graph graph = make_graph(unit);
  CHECK(std::ranges::count(graph.parameters, unit.blocks[0].code.start.pc + 4) == 1);
}

TEST_CASE("the front's graph holds nothing of any engine's") {
  const Graph graph = make_graph(kernel_of(tests::kEveryKindOfWork));
  CHECK(graph.parameters.empty());
  for (const Kind kind :
       {Kind::gather, Kind::scatter, Kind::routine, Kind::matrix, Kind::clock, Kind::fence, Kind::interrupt})
    CHECK(count_live(graph, kind) == 1);
  CHECK(count_live(graph, Kind::access) == 2);
  CHECK(count_live(graph, [](const Node& node) {
          return node.kind == Kind::routine && static_cast<isa::Routine>(node.immediate) == isa::Routine::sin;
        }) == 1);
  for (const Kind kind : {Kind::setting, Kind::items, Kind::call, Kind::fetch, Kind::effect, Kind::load, Kind::store,
                          Kind::active, Kind::merge})
    CHECK(count_live(graph, kind) == 0);
}

TEST_CASE("equal nodes are one node, and constants fold") {
  Graph graph(64);
  graph.blocks.resize(1);
  graph.analyse_control_flow();
  const Id a = graph.parameter(1, Type::u32);
  const Id b = graph.parameter(2, Type::u32);
  CHECK(graph.apply(Op::add, a, b) == graph.apply(Op::add, b, a));
  CHECK(graph.apply(Op::sub, a, b) != graph.apply(Op::sub, b, a));
  CHECK(graph.apply_constant(Op::add, a, 0) == a);
  CHECK(graph.apply(Op::low, graph.apply(Op::pack, a, b)) == a);
  CHECK(graph.known(graph.apply_constant(Op::mul, graph.constant(Type::u32, 0x8000'0001), 2)) == 2);
}

TEST_CASE("a write under a mask keeps the other lanes only if they are read") {
  const auto selects = [](const std::string& inside, const std::string& after) {
    Graph graph = lift(kernel_of(R"(
      v_lshlrev_b32 v1, 2, v0
      global_load_dword v2, v1, s[0:1]
      v_cmp_gt_u32 vcc, s6, v2
      s_and_saveexec_b64 s[4:5], vcc
      v_mul_lo_u32 v2, v2, v2
    )" + inside + "\ns_or_b64 exec, exec, s[4:5]\n" +
                                 after));
    resolve_masks(graph);
    CHECK(count_live(graph, Kind::merge) + count_live(graph, Kind::active) == 0);
    return count_live(graph, Op::select);
  };
  const std::string store = "global_store_dword v1, v2, s[2:3]";
  CHECK(selects(store, "") == 0);
  CHECK(selects("", store) == 1);
}

TEST_CASE("a pointer that goes round a loop in two registers becomes one phi") {
  Graph graph = lift(kernel_of(R"(
    v_lshlrev_b32 v1, 2, v0
  again:
    global_store_dword v1, v0, s[0:1]
    s_add_u32 s0, s0, 256
    s_addc_u32 s1, s1, 0
    s_cmp_lg_u64 s[0:1], s[2:3]
    s_cbranch_scc1 again)"));
  CHECK(count_phis(graph, Type::u32, false) == 2);
  pair_phis(graph, false);
  CHECK(count_phis(graph, Type::u32, false) == 0);
  CHECK(count_phis(graph, Type::u64, false) == 1);
}

TEST_CASE("an index stays varying round a loop only if its lanes take different steps") {
  const auto varying_phis = [](const std::string& step) {
    Graph graph = lift(kernel_of(R"(
      v_lshlrev_b32 v1, 2, v0
    again:
      ds_write_b32 v1, v0
      v_add_u32 v1, )" + step + R"(, v1
      s_sub_u32 s4, s4, 1
      s_cbranch_scc0 again)"));
    resolve_masks(graph);
    CHECK(count_phis(graph, Type::u32, true) == 1);
    separate_uniform_parts(graph);
    return count_phis(graph, Type::u32, true);
  };
  CHECK(varying_phis("s5") == 0);
  CHECK(varying_phis("v0") == 1);
}

TEST_CASE("loads of the arguments become values, as far as the engine supplies them") {
  Unit unit = kernel_of(R"(
    s_load_dwordx2 s[4:5], s[0:1], 8
    s_load_dword s6, s[0:1], 16
    v_mov_b32 v1, s6
    global_store_dword v0, v1, s[4:5])");
  const auto accesses_with = [&](uint32_t bytes) {
    if (unit.kernel) unit.kernel->argument_bytes = bytes;
    return count_live(make_graph(unit), Kind::access);
  };
  CHECK(accesses_with(0) == 3);
  CHECK(accesses_with(16) == 2);
  CHECK(accesses_with(20) == 1);
}

TEST_CASE("a block that indexes registers is compiled, behind a check of its index") {
  const Unit unit = kernel_of(R"(
    s_set_gpr_idx_on s4, gpr_idx(SRC0)
    v_mov_b32 v1, v8
    s_set_gpr_idx_off
    global_store_dword v0, v1, s[0:1])");
  CHECK(unit.instructions == 5);
  CHECK(std::ranges::count(lift(unit).blocks, Outcome::left, &BasicBlock::outcome) == 1);
}

TEST_CASE("a division that is spelled out in full becomes one operation") {
  const auto divide = [](const std::string& last_correction) {
    Graph graph = lift(kernel_of(R"(
      v_lshlrev_b32 v8, 3, v0
      global_load_dwordx2 v[0:1], v8, s[0:1]
      v_div_scale_f32 v2, s[4:5], v1, v1, v0
      v_rcp_f32 v3, v2
      v_div_scale_f32 v4, vcc, v0, v1, v0
      v_fma_f32 v5, -v2, v3, 1.0
      v_fmac_f32 v3, v5, v3
      v_mul_f32 v5, v4, v3
      v_fma_f32 v6, -v2, v5, v4
      v_fmac_f32 v5, v6, v3
    )" + last_correction + R"(
      v_div_fmas_f32 v2, v2, v3, v5
      v_div_fixup_f32 v0, v2, v1, v0
      global_store_dword v8, v0, s[2:3])"));
    resolve_masks(graph);
    recognise_idioms(graph);
    return graph;
  };
  const Graph exact = divide("v_fma_f32 v2, -v2, v5, v4");
  CHECK(count_live(exact, Op::divide) == 1);
  CHECK(count_live(exact, Kind::routine) + count_live(exact, Op::fma) == 0);
  CHECK(count_live(divide("v_fma_f32 v2, v2, v5, v4"), Kind::routine) == 5);
}

}  // namespace
}  // namespace coxa::compiler
