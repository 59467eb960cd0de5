#include "softgpu/nvidia/ptx/uniform.h"

#include <algorithm>
#include <utility>

#include "softgpu/compiler/passes.h"
#include "softgpu/nvidia/ptx/schedule.h"

namespace coxa::ptx {
namespace {

using namespace compiler;

// A thread's id is a sum of parts that have no bits in common, so a field of it is a sum of theirs.
Id distribute(Graph& g, Id id) {
  const Node& node = g[id];
  if (!(node.is(Op::bit_and) || node.is(Op::shift_right)) || node.on != Type::u32 || !node.varying ||
      !g.known(node.args[1]))
    return id;
  const Id sum = g.arg(id, 0);
  if (!g[sum].is(Op::add) || g[sum].on != Type::u32) return id;
  const Id a = g.arg(sum, 0), b = g.arg(sum, 1);
  if (g[b].varying || g.known(b) || (g[a].ones & g[b].ones) != 0) return id;
  return g.apply(Op::add, distribute(g, g.apply(node.op, a, node.args[1])), g.apply(node.op, b, node.args[1]));
}

struct Sameness {
  std::vector<bool> same;         // in all lanes
  std::vector<bool> all_or_none;  // of a mask's bits
};

// Each is assumed until an operand shows otherwise.
Sameness find_sameness(const Graph& g, const std::vector<Id>& live) {
  Sameness found = {std::vector(g.size(), true), std::vector(g.size(), true)};
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Id id : live) {
      const Node& node = g[id];
      const auto all = [&](const std::vector<bool>& facts, size_t first = 0) {
        return std::all_of(node.args.begin() + first, node.args.end(), [&](Id arg) { return facts[arg]; });
      };
      const bool passes_on = node.kind == Kind::phi || node.kind == Kind::primitive || node.kind == Kind::extend;
      const bool same =
          !node.varying || (node.kind == Kind::lane_bit ? all(found.all_or_none) : passes_on && all(found.same));
      const bool is_mask = !node.varying && bits_type(node.type) == g.mask_type();
      const bool all_or_none =
          is_mask &&
          (node.kind == Kind::undefined || g.known(id) == 0 || g.known(id) == all_ones(node.type) ||
           (node.kind == Kind::ballot && all(found.same)) || (node.is(Op::select) && all(found.all_or_none, 1)) ||
           ((is_logic(node) || node.kind == Kind::phi) && all(found.all_or_none)));
      changed |= found.same[id] != same || found.all_or_none[id] != all_or_none;
      found.same[id] = same;
      found.all_or_none[id] = all_or_none;
    }
  }
  return found;
}

void make_uniform(Graph& g) {
  const std::vector<Id> live = g.live_nodes();
  const Sameness found = find_sameness(g, live);
  for (const Id id : live) {
    if (!g[id].varying || !found.same[id]) continue;
    g.current = g[id].home;
    g.now = g[id].order;
    if (g[id].kind == Kind::lane_bit) g.replace(id, g.apply_constant(Op::not_equal, g.arg(id, 0), 0));
    if (g[id].kind != Kind::phi) continue;
    const Id phi = g.phi(g[id].home, g[id].type, false);
    g.set_inputs(phi, g[id].args);
    g.replace(id, phi);
  }
  g.rewrite_until_stable();
}

class FullMasks {
 public:
  explicit FullMasks(Graph& graph)
      : g_(graph), live_(graph.live_nodes()), found_(find_sameness(graph, live_)), plan_(schedule(graph)) {}

  bool drop() {
    bool changed = false;
    for (const Id id : live_) {
      const Node& node = g_[id];
      g_.current = node.home;
      const BlockId block = plan_.block_of[id];
      if (node.kind == Kind::access && !g_.known(node.args[kAccessExec]) && is_full(g_.arg(id, kAccessExec), block)) {
        std::vector<Id> args = node.args;
        args[kAccessExec] = g_.constant(g_.mask_type(), -1);
        g_.redefine(id, node.kind, node.immediate, std::move(args));
      }
      const Id by = node.kind == Kind::phi && is_always_full(id)                         ? g_.constant(node.type, -1)
                    : node.is(Op::select) && is_full(tested(g_.arg(id, 0), true), block) ? g_.arg(id, 1)
                                                                                         : kNone;
      if (by != kNone) replacements_.emplace_back(id, by);
      changed |= by != kNone;
    }
    for (const auto& [id, by] : replacements_) g_.replace(id, by);
    g_.rewrite_until_stable();
    return changed;
  }

 private:
  // The mask that is not empty if the condition has that value.
  Id tested(Id condition, bool value) const {
    const Node& node = g_[condition];
    if (node.is(Op::bit_xor) && g_.known(node.args[1])) return tested(g_.arg(condition, 0), !value);
    return node.is(value ? Op::not_equal : Op::equal) && !is_float(node.on) && g_.known(node.args[1]) == 0
               ? g_.arg(condition, 0)
               : kNone;
  }

  bool is_shown_by_edge(Id mask, BlockId from, BlockId to) const {
    const BasicBlock& block = g_.blocks[from];
    return block.condition != kNone && tested(block.condition, block.successors[0] == to) == mask;
  }

  bool is_full(Id mask, BlockId block) const {
    if (mask == kNone || mask >= found_.all_or_none.size() || !found_.all_or_none[mask]) return false;
    if (const auto bits = g_.known(mask)) return *bits != 0;
    for (; block != 0 && block != g_[mask].earliest; block = g_.blocks[block].dominator) {
      const std::vector<BlockId>& before = g_.blocks[block].predecessors;
      const auto shows = [&](BlockId from) { return g_.dominates(block, from) || is_shown_by_edge(mask, from, block); };
      if (std::ranges::all_of(before, shows)) return true;
    }
    return false;
  }

  bool is_always_full(Id phi) const {
    const Node& node = g_[phi];
    for (size_t edge = 0; found_.all_or_none[phi] && edge < node.args.size(); ++edge) {
      const BlockId from = g_.blocks[node.home].predecessors[edge];
      if (!is_shown_by_edge(g_.arg(phi, edge), from, node.home) && !is_full(g_.arg(phi, edge), from)) return false;
    }
    return found_.all_or_none[phi];
  }

  Graph& g_;
  const std::vector<Id> live_;
  const Sameness found_;
  const Schedule plan_;
  std::vector<std::pair<Id, Id>> replacements_;
};

}  // namespace

void find_whole_waves(Graph& g) {
  g.rewrite_until_stable([&](Id id) { return distribute(g, id); });
  fold_lane_tables(g);
  make_uniform(g);
  constexpr int kMostRounds = 8;
  for (int round = 0; round < kMostRounds && FullMasks(g).drop(); ++round) make_uniform(g);
}

}  // namespace coxa::ptx
