// Finds where a wave may stop, and which blocks are worth writing out for each of the host's vectors.
#include <algorithm>
#include <numeric>

#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

// In the host's vector instructions. LLVM's time grows with these, and a long block gains little.
constexpr uint64_t kLongestUnrolledBlock = 600;
constexpr uint64_t kMostUnrolled = 2000;

// For each of the host's vectors of words.
uint64_t weight_of(const Plan& plan, Id id) {
  constexpr uint64_t kRoutineWeight = 16;
  const Node& node = plan.graph[id];
  uint64_t weight = node.kind == Kind::routine ? kRoutineWeight : 1;
  if (node.kind == Kind::store) weight = plan.resources.sites[node.immediate].layout.stride / 2;
  if (node.kind == Kind::spread_load) weight = 4;
  if (node.kind == Kind::word) weight = 1 + plan.graph[node.args[0]].layout.stride / 8;
  return node.varying || node.kind == Kind::store || node.kind == Kind::ballot ? weight << is_wide(node.type) : 0;
}

// Inner loops get the first pick. What a kernel does once for each launch is not worth it.
void choose_unrolled(Plan& plan) {
  std::vector<BlockId> order(plan.blocks.size() - plan.is_kernel);
  std::iota(order.begin(), order.end(), BlockId{plan.is_kernel});
  std::ranges::stable_sort(order, std::greater(), [&](BlockId id) { return plan.graph.blocks[id].loop_depth; });
  uint64_t left = kMostUnrolled;
  for (const BlockId id : order) {
    BlockPlan& block = plan.blocks[id];
    uint64_t size = 0;
    for (const Id phi : block.phis) size += weight_of(plan, phi);
    for (const Step& step : block.steps)
      for (const Id node : step.nodes) size += weight_of(plan, node);
    size *= plan.graph.lanes / plan.vector_lanes;
    // The matrix unit takes its operands from memory.
    const auto multiplies = [&](Id effect) { return plan.graph[effect].kind == Kind::matrix; };
    block.unrolled = (size == 0 || !plan.graph.blocks[id].is_rare) && size <= std::min(left, kLongestUnrolledBlock) &&
                     std::ranges::none_of(plan.graph.blocks[id].effects, multiplies);
    if (block.unrolled) left -= size;
  }
}

}  // namespace

// Every loop has an edge that goes backwards, so no wave runs for long without a chance to be preempted.
void find_regions(Plan& plan) {
  const std::vector<BasicBlock>& blocks = plan.graph.blocks;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    BlockPlan& block = plan.blocks[id];
    const std::vector<BlockId>& before = blocks[id].predecessors;
    block.resumable = id <= BlockId{plan.is_kernel} ||
                      std::ranges::any_of(before, [&](BlockId from) { return from >= id || blocks[from].outcome; });
    const auto region_of = [&](BlockId from) { return plan.blocks[from].region; };
    const bool continues =
        !block.resumable && std::ranges::count(before, region_of(before[0]), region_of) == std::ssize(before);
    block.region = continues ? region_of(before[0]) : id;
  }
  choose_unrolled(plan);
}

}  // namespace coxa::jit
