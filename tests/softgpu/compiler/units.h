// Units from gfx942 assembly, for the tests of passes.
#pragma once

#include <algorithm>
#include <string>

#include "softgpu/compiler/graph.h"
#include "softgpu/compiler/unit.h"

namespace coxa::tests {

// A kernel of one whole wave: v0 is the lane's number, and nothing is known of the scalar registers. s_endpgm follows
// the text. Its memory can only be copied from, as another device's would be.
compiler::Unit kernel_of(const std::string& assembly);

template <class Test>
size_t count_live(const compiler::Graph& graph, Test test) {
  return std::ranges::count_if(graph.live_nodes(), [&](compiler::Id id) { return test(graph[id]); });
}

inline size_t count_live(const compiler::Graph& graph, compiler::Kind kind) {
  return count_live(graph, [=](const compiler::Node& node) { return node.kind == kind; });
}

inline size_t count_live(const compiler::Graph& graph, isa::Op op) {
  return count_live(graph, [=](const compiler::Node& node) { return node.is(op); });
}

// It has each operation that works on the wave or across its lanes.
constexpr const char* kEveryKindOfWork = R"(
  v_lshlrev_b32 v1, 2, v0
  global_load_dword v2, v1, s[0:1]
  ds_bpermute_b32 v3, v1, v2
  ds_permute_b32 v4, v1, v3
  v_sin_f32 v5, v4
  v_mfma_f32_4x4x1_16b_f32 v[8:11], v5, v5, 0
  s_memtime s[4:5]
  buffer_wbl2 sc0 sc1
  s_sendmsg sendmsg(MSG_INTERRUPT)
  v_add_u32 v8, s4, v8
  global_store_dword v1, v8, s[2:3])";

}  // namespace coxa::tests
