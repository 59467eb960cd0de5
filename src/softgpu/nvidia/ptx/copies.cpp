// Follows what each branch tells a thread about its conditions. All copies of a block use the same registers.
#include "softgpu/nvidia/ptx/copies.h"

#include <algorithm>
#include <set>

namespace coxa::ptx {
namespace {

using namespace compiler;

constexpr int kDepth = 6;

std::optional<bool> deduce(const Graph& g, Id id, const Facts& facts, int depth = kDepth) {
  if (const auto bits = g.known(id)) return *bits != 0;
  if (const auto found = facts.find(id); found != facts.end()) return found->second;
  const Node& node = g[id];
  if (depth == 0 || node.kind != Kind::primitive || node.on != Type::b1 || node.type != Type::b1) return std::nullopt;
  const auto operand = [&](size_t index) { return deduce(g, g.arg(id, index), facts, depth - 1); };
  const std::optional<bool> a = operand(0);
  if (node.op == Op::select) return a ? operand(*a ? 1 : 2) : std::nullopt;
  const std::optional<bool> b = operand(1);
  if (node.op == Op::bit_xor) return a && b ? std::optional(*a != *b) : std::nullopt;
  if (node.op != Op::bit_and && node.op != Op::bit_or) return std::nullopt;
  const bool decisive = node.op == Op::bit_or;
  return a == decisive || b == decisive ? decisive : a && b ? std::optional(!decisive) : std::nullopt;
}

void assume(const Graph& g, Id id, bool value, Facts& facts, int depth = kDepth) {
  const Node& node = g[id];
  if (node.kind == Kind::constant) return;
  facts[id] = value;
  if (depth == 0 || node.on != Type::b1 || !is_logic(node)) return;
  const bool decisive = node.op == Op::bit_or;
  for (const size_t side : {0, 1}) {
    const std::optional<bool> other = deduce(g, g.arg(id, !side), facts);
    if (node.op == Op::bit_xor && other) assume(g, g.arg(id, side), value != *other, facts, depth - 1);
    if (node.op != Op::bit_xor && (value != decisive || other == !decisive))
      assume(g, g.arg(id, side), value, facts, depth - 1);
  }
}

// The conditions that each block, or one after it, needs from earlier blocks.
std::vector<std::set<Id>> live_conditions(const Graph& g, const Schedule& plan) {
  std::vector<std::set<Id>> live(g.blocks.size());
  const auto use = [&](Id id, BlockId first) {
    for (std::vector<BlockId> pending = {first}; g[id].type == Type::b1 && !g.known(id) && !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (block == plan.block_of[id] || !live[block].insert(id).second) continue;
      pending.insert(pending.end(), g.blocks[block].predecessors.begin(), g.blocks[block].predecessors.end());
    }
  };
  for (BlockId block = 0; block < g.blocks.size(); ++block) {
    if (g.blocks[block].condition != kNone) use(g.blocks[block].condition, block);
    for (const Id id : plan.nodes[block])
      for (size_t index = 0; index < g[id].args.size(); ++index)
        use(g.arg(id, index), g[id].kind == Kind::phi ? g.blocks[block].predecessors[index] : block);
  }
  return live;
}

class Specialiser {
 public:
  Specialiser(const Graph& graph, const Schedule& plan) : g_(graph), plan_(plan), live_(live_conditions(graph, plan)) {}

  // Copies of a block with work in it would keep threads apart. So it has one, which knows what all ways in agree on.
  std::vector<Copy> run(Copying copying) {
    for (BlockId block = 0; block < g_.blocks.size(); ++block) {
      constexpr int kMostWork = 4;
      const auto is_work = [&](Id id) {
        const Node& node = g_[id];
        return node.kind != Kind::phi && node.kind != Kind::constant && node.on != Type::b1;
      };
      const bool has_effects = std::ranges::any_of(plan_.nodes[block], [&](Id id) { return g_[id].kind > Kind::phi; });
      is_single_.push_back(copying == Copying::cheap &&
                           (has_effects || std::ranges::count_if(plan_.nodes[block], is_work) > kMostWork));
    }
    do {
      forgot_ = false;
      copies_.clear();
      numbers_.assign(g_.blocks.size(), {});
      reach(0, {});
      for (size_t copy = 0; copy < copies_.size(); ++copy) follow(copy);
    } while (forgot_);
    return std::move(copies_);
  }

 private:
  uint32_t reach(BlockId block, Facts facts) {
    constexpr size_t kMostCopies = 24;
    std::map<Facts, uint32_t>& numbers = numbers_[block];
    if (!is_single_[block] && numbers.size() == kMostCopies && !numbers.contains(facts))
      is_single_[block] = forgot_ = true;
    if (is_single_[block]) {
      Facts& agreed = agreed_.try_emplace(block, facts).first->second;
      const size_t lost =
          std::erase_if(agreed, [&](const auto& fact) { return deduce(g_, fact.first, facts, 0) != fact.second; });
      forgot_ |= lost != 0;
      if (!numbers.empty()) return numbers.begin()->second;
      facts = agreed;
    }
    const auto [entry, is_new] = numbers.try_emplace(facts, copies_.size());
    if (is_new) copies_.push_back({block, std::move(facts), {kNone, kNone}});
    return entry->second;
  }

  Facts on_entering(BlockId block, BlockId from, const Facts& before) const {
    Facts facts;
    const auto carry = [&](Id id, Id value) {
      if (const auto known = deduce(g_, value, before)) facts[id] = *known;
    };
    for (const Id id : live_[block]) carry(id, id);
    const size_t edge = g_.blocks[block].edge_from(from);
    for (const Id id : plan_.nodes[block])
      if (g_[id].kind == Kind::phi && g_[id].type == Type::b1) carry(id, g_.arg(id, edge));
    return facts;
  }

  void follow(size_t copy) {
    const BlockId from = copies_[copy].block;
    const BasicBlock& block = g_.blocks[from];
    Facts facts = copies_[copy].known;
    for (const Id id : plan_.nodes[from])
      if (const auto known = g_[id].type == Type::b1 ? deduce(g_, id, facts) : std::nullopt) facts[id] = *known;
    const std::optional<bool> taken = block.condition == kNone ? true : deduce(g_, block.condition, facts);
    for (size_t way = 0; way < block.successors.size(); ++way) {
      if (taken == (way != 0)) continue;
      Facts after = facts;
      if (!taken) assume(g_, block.condition, way == 0, after);
      const uint32_t next = reach(block.successors[way], on_entering(block.successors[way], from, after));
      copies_[copy].successors[way] = next;
    }
  }

  const Graph& g_;
  const Schedule& plan_;
  const std::vector<std::set<Id>> live_;
  std::vector<bool> is_single_;
  std::map<BlockId, Facts> agreed_;
  std::vector<Copy> copies_;
  std::vector<std::map<Facts, uint32_t>> numbers_;  // by block
  bool forgot_ = false;
};

}  // namespace

std::optional<bool> evaluate(const Graph& g, Id condition, const Facts& facts) { return deduce(g, condition, facts); }

std::vector<Copy> copy_blocks(const Graph& g, const Schedule& plan, Copying copying) {
  if (copying != Copying::none) return Specialiser(g, plan).run(copying);
  std::vector<Copy> copies;
  for (const BasicBlock& block : g.blocks) {
    copies.push_back({static_cast<BlockId>(copies.size()), {}, {kNone, kNone}});
    std::ranges::copy(block.successors, copies.back().successors.begin());
  }
  return copies;
}

}  // namespace coxa::ptx
