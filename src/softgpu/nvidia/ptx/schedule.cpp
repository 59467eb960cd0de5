#include "softgpu/nvidia/ptx/schedule.h"

#include <algorithm>
#include <ranges>

namespace coxa::ptx {
namespace {

using namespace compiler;

// A node stays at home if that comes before all of its uses, and otherwise goes as late as it can.
std::vector<BlockId> choose_blocks(const Graph& g, const std::vector<Id>& live) {
  std::vector<BlockId> blocks(g.size(), kNone);
  const auto use = [&](Id id, BlockId block) {
    id = g.resolve(id);
    if (!g[id].is_pinned()) blocks[id] = blocks[id] == kNone ? block : g.common_dominator(blocks[id], block);
  };
  for (BlockId block = 0; block < g.blocks.size(); ++block)
    if (g.blocks[block].condition != kNone) use(g.blocks[block].condition, block);
  for (const Id id : live) {
    const Node& node = g[id];
    if (!node.is_pinned()) continue;
    blocks[id] = node.home;
    for (size_t index = 0; index < node.args.size(); ++index)
      use(node.args[index], node.kind == Kind::phi ? g.blocks[node.home].predecessors[index] : node.home);
  }
  for (const Id id : std::views::reverse(live)) {
    const Node& node = g[id];
    if (node.is_pinned()) continue;
    if (g.dominates(node.earliest, node.home) && g.dominates(node.home, blocks[id])) blocks[id] = node.home;
    for (const Id arg : node.args) use(arg, blocks[id]);
  }
  return blocks;
}

}  // namespace

Schedule schedule(const Graph& g) {
  const std::vector<Id> live = g.live_nodes();
  Schedule made = {choose_blocks(g, live), std::vector<std::vector<Id>>(g.blocks.size())};
  const auto for_each_local_argument = [&](Id id, auto visit) {
    for (size_t index = 0; g[id].kind != Kind::phi && index < g[id].args.size(); ++index)
      if (made.block_of[g.arg(id, index)] == made.block_of[id]) visit(g.arg(id, index));
  };

  std::vector<uint32_t> times(g.size());
  for (const Id id : live)
    times[id] = g[id].kind == Kind::phi ? 0 : made.block_of[id] == g[id].home ? g[id].order : UINT32_MAX;
  for (const Id id : std::views::reverse(live))
    for_each_local_argument(
        id, [&](Id arg) { times[arg] = g[arg].is_pinned() ? times[arg] : std::min(times[arg], times[id]); });
  for (const Id id : live) {
    for_each_local_argument(id, [&](Id arg) { times[id] = std::max(times[id], times[arg]); });
    made.nodes[made.block_of[id]].push_back(id);
  }
  for (std::vector<Id>& nodes : made.nodes) std::ranges::stable_sort(nodes, {}, [&](Id id) { return times[id]; });
  return made;
}

}  // namespace coxa::ptx
