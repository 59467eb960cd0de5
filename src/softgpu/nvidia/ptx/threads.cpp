// A lane that runs alone does what it would in its wave, unless it can learn something of the others: through an
// instruction that crosses lanes, a mask used as a number, a scalar that depends on which of them are active, or
// memory.
#include "softgpu/nvidia/ptx/threads.h"

#include <algorithm>
#include <set>
#include <utility>

#include "softgpu/nvidia/ptx/copies.h"

namespace coxa::ptx {
namespace {

using namespace compiler;

std::vector<bool> reachable(const Graph& g, std::vector<BlockId> pending, BlockId boundary) {
  std::vector<bool> seen(g.blocks.size());
  while (!pending.empty()) {
    const BlockId block = pending.back();
    pending.pop_back();
    if (block == boundary || seen[block]) continue;
    seen[block] = true;
    pending.insert(pending.end(), g.blocks[block].successors.begin(), g.blocks[block].successors.end());
  }
  return seen;
}

// Lanes cannot hear of each other through memory if all stores lie in one block, and nothing else comes after the
// first.
bool stores_come_last(const Graph& g) {
  std::optional<BlockId> last;
  std::vector<bool> has_access(g.blocks.size());
  for (BlockId block = 0; block < g.blocks.size(); ++block) {
    if (g.blocks[block].outcome == Outcome::barrier || g.blocks[block].outcome == Outcome::asleep) return false;
    for (const Id id : g.blocks[block].effects) {
      if (g[id].kind == Kind::read_register || g[id].kind == Kind::write_register) continue;
      if (g[id].kind != Kind::access) return false;
      const isa::Access& access = g.accesses[g[id].immediate];
      if (access.space == isa::Space::scratch) continue;
      if (access.space != isa::Space::global || access.coherent || access.kind == isa::Access::Kind::atomic)
        return false;
      if (access.writes() ? last.value_or(block) != block : last == block) return false;
      if (access.writes()) last = block;
      has_access[block] = true;
    }
  }
  const std::vector<bool> later = reachable(g, last ? g.blocks[*last].successors : std::vector<BlockId>(), kNone);
  for (BlockId block = 0; block < g.blocks.size(); ++block)
    if (later[block] && has_access[block]) return false;
  return true;
}

// A branch on whether any lane is active.
struct Fork {
  BlockId block, if_any, if_none;
};

// A lane with nothing to do skips a fork's region, which its wave may go through, and so may end up with other scalars.
// This follows them along every way that such a lane can go on.
class Leak {
 public:
  Leak(const Graph& graph, const Schedule& plan, const std::vector<Copy>& copies, Fork fork)
      : g_(graph), plan_(plan), copies_(copies), fork_(fork), inside_(reachable(graph, {fork.if_any}, fork.if_none)) {}

  // Whether one reaches an access or a branch.
  bool shows() {
    std::set<Id> scalars;
    for (const std::vector<Id>& nodes : plan_.nodes)
      for (const Id id : nodes)
        if (!g_[id].varying && inside_[g_[id].earliest]) scalars.insert(id);
    for (const Copy& copy : copies_) {
      const size_t way = g_.blocks[fork_.block].successors[1] == fork_.if_none;
      if (copy.block == fork_.block && copy.successors[way] != kNone)
        enter(fork_.block, copy.successors[way], scalars, true);
    }
    while (!pending_.empty())
      if (shows_in(pending_.extract(pending_.begin()).value())) return true;
    return false;
  }

 private:
  void enter(BlockId from, uint32_t copy, const std::set<Id>& before, bool skips) {
    const std::vector<BlockId>& predecessors = g_.blocks[copies_[copy].block].predecessors;
    const size_t edge = g_.blocks[copies_[copy].block].edge_from(from);
    std::set<Id> after = before;
    for (const Id id : plan_.nodes[copies_[copy].block]) {
      bool differs = g_[id].kind == Kind::phi && before.contains(g_.arg(id, edge));
      for (size_t other = 0; skips && g_[id].kind == Kind::phi && !g_[id].varying && other < predecessors.size();
           ++other)
        differs |= inside_[predecessors[other]] && g_.arg(id, other) != g_.arg(id, edge);
      differs ? void(after.insert(id)) : void(after.erase(id));
    }
    std::set<Id>& known = differing_[copy];
    const size_t count = known.size();
    known.merge(after);
    if (known.size() != count) pending_.insert(copy);
  }

  bool shows_in(uint32_t number) {
    const Copy& copy = copies_[number];
    std::set<Id> differing = differing_[number];
    for (const Id id : plan_.nodes[copy.block]) {
      const Node& node = g_[id];
      const std::optional<bool> guard =
          node.is(Op::select) || node.kind == Kind::access ? evaluate(g_, g_.arg(id, 0), copy.known) : std::nullopt;
      bool differs = false;
      for (size_t index = 0; node.kind != Kind::phi && index < node.args.size(); ++index) {
        const bool matters = index == 0 || !guard || (node.kind == Kind::access ? *guard : *guard == (index == 1));
        differs |= matters && differing.contains(g_.arg(id, index));
      }
      if (differs && node.is_pinned()) return true;
      if (differs) differing.insert(id);
    }
    if (differing.contains(g_.blocks[copy.block].condition)) return true;
    for (const uint32_t next : copy.successors)
      if (next != kNone) enter(copy.block, next, differing, false);
    return false;
  }

  const Graph& g_;
  const Schedule& plan_;
  const std::vector<Copy>& copies_;
  const Fork fork_;
  const std::vector<bool> inside_;
  std::map<uint32_t, std::set<Id>> differing_;  // on the way into each copy
  std::set<uint32_t> pending_;
};

class Separation {
 public:
  explicit Separation(Graph& graph) : g_(graph), from_lanes_(graph.size()) {
    const std::vector<Id> live = g_.live_nodes();
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Id id : live) {
        if (from_lanes_[id] || g_[id].varying) continue;
        from_lanes_[id] =
            g_[id].kind == Kind::ballot || std::ranges::any_of(g_[id].args, [&](Id arg) { return from_lanes_[arg]; });
        changed |= from_lanes_[id];
      }
    }
  }

  bool run() {
    for (g_.current = 0; g_.current < g_.blocks.size(); ++g_.current) {
      separate_branch();
      for (const Id id : std::vector(g_.blocks[g_.current].effects)) separate_effect(id);
    }
    g_.rewrite_until_stable([&](Id id) { return g_[id].kind == Kind::lane_bit ? bit(g_.arg(id, 0)) : id; });
    const std::vector<Id> live = g_.live_nodes();
    const auto crosses_lanes = [&](Id id) {
      const Kind kind = g_[id].kind;
      return kind == Kind::ballot || kind == Kind::read_lane || kind == Kind::gather || kind == Kind::scatter;
    };
    const auto is_in_loop = [&](const Fork& fork) { return g_.blocks[fork.block].loop_depth > 0; };
    if (std::ranges::none_of(forks_, is_in_loop) || std::ranges::any_of(live, crosses_lanes)) return false;
    const Schedule plan = schedule(g_);
    const std::vector<Copy> copies = copy_blocks(g_, plan, Copying::all);
    return std::ranges::none_of(forks_, [&](const Fork& fork) { return Leak(g_, plan, copies, fork).shows(); });
  }

 private:
  // Each lane's own bit of a mask.
  Id bit(Id mask) {
    mask = g_.resolve(mask);
    const Node& node = g_[mask];
    if (const auto found = bits_.find(mask); found != bits_.end()) return found->second;
    if (node.type == Type::b1) return mask;
    if (node.kind == Kind::ballot) return g_.arg(mask, 0);
    if (node.kind == Kind::undefined) return g_.constant(Type::b1, 0);
    const BlockId home = std::exchange(g_.current, node.home);
    const uint32_t order = std::exchange(g_.now, node.order);
    if (node.kind == Kind::phi) {
      const Id phi = bits_[mask] = g_.phi(node.home, Type::b1, true);
      std::vector<Id> inputs;
      for (const Id input : node.args) inputs.push_back(bit(input));
      g_.set_inputs(phi, std::move(inputs));
    } else {
      bits_[mask] = is_logic(node)        ? g_.apply(node.op, bit(node.args[0]), bit(node.args[1]))
                    : node.is(Op::select) ? g_.apply(Op::select, node.args[0], bit(node.args[1]), bit(node.args[2]))
                                          : g_.make(Kind::lane_bit, Type::b1, {mask});
    }
    g_.current = home;
    g_.now = order;
    return bits_[mask];
  }

  // Whether it is all lanes or none, whichever are active.
  bool is_all_or_none(Id mask, int depth) const {
    const Node& node = g_[mask];
    if (const auto bits = g_.known(mask)) return *bits == 0 || *bits == all_ones(g_.mask_type());
    if (depth == 0 || !(is_logic(node) || node.is(Op::select) || node.kind == Kind::phi) || from_lanes_[mask])
      return false;
    return std::all_of(node.args.begin() + node.is(Op::select), node.args.end(),
                       [&](Id arg) { return is_all_or_none(arg, depth - 1); });
  }

  // Compilers test EXEC itself to skip what no lane needs, and EXEC with all or none to branch as one.
  void separate_branch() {
    BasicBlock& block = g_.blocks[g_.current];
    if (block.condition == kNone || !from_lanes_[block.condition]) return;
    Id test = block.condition;
    const bool is_negated = g_[test].is(Op::bit_xor) && g_.known(g_.arg(test, 1));
    if (is_negated) test = g_.arg(test, 0);
    if ((!g_[test].is(Op::equal) && !g_[test].is(Op::not_equal)) || g_.known(g_.arg(test, 1)) != 0) return;
    const Id mask = g_.arg(test, 0), exec = g_.resolve(block.final_exec);
    const bool takes_if_none = g_[test].is(Op::equal) != is_negated;
    const auto narrows = [&](int side) {
      constexpr int kDepth = 4;
      return g_[mask].is(Op::bit_and) && g_.arg(mask, side) == exec && is_all_or_none(g_.arg(mask, !side), kDepth);
    };
    if (mask != exec && !narrows(0) && !narrows(1)) return;
    if (mask == exec) forks_.push_back({g_.current, block.successors[takes_if_none], block.successors[!takes_if_none]});
    g_.now = UINT32_MAX;
    block.condition = takes_if_none ? g_.apply_constant(Op::bit_xor, bit(mask), -1) : bit(mask);
  }

  void separate_effect(Id id) {
    const bool writes_exec = g_[id].kind == Kind::write_register && g_[id].immediate / 2 == isa::kExec / 2;
    if (writes_exec) g_.exchange_effect(id, kNone);
    if (g_[id].kind != Kind::access) return;
    std::vector<Id> args = g_[id].args;
    args[kAccessExec] = bit(args[kAccessExec]);
    g_.redefine(id, Kind::access, g_[id].immediate, std::move(args));
  }

  Graph& g_;
  std::vector<bool> from_lanes_;  // the scalars that follow from a ballot
  std::unordered_map<Id, Id> bits_;
  std::vector<Fork> forks_;
};

}  // namespace

std::optional<Graph> separate_lanes(Graph graph) {
  constexpr size_t kMostBlocks = 400;
  if (graph.blocks.size() > kMostBlocks || !stores_come_last(graph) || !Separation(graph).run()) return std::nullopt;
  return graph;
}

}  // namespace coxa::ptx
