// A vector instruction writes only its active lanes, which costs a blend and hides what the register holds. But
// compilers seldom read a register under a wider mask than it was written with. This proves where they do not.
#include <unordered_set>

#include "softgpu/compiler/passes.h"
#include "softgpu/compiler/simplify.h"

namespace coxa::compiler {
namespace {

uint64_t pair_key(Id a, Id b) { return uint64_t{a} << 32 | b; }

// Finds logic that comes to one of its own operands, such as the mask that is restored after an `if` and its `else`.
class TruthTable {
 public:
  explicit TruthTable(Graph& graph) : g_(graph) {}

  Id simplest(Id id) {
    const std::optional<uint64_t> table = evaluate(id, kDepth);
    if (!table) return id;
    if (*table == 0 || *table == UINT64_MAX) return g_.constant(g_[id].type, *table);
    return std::ranges::find(seen_, *table, &Entry::table)->id;
  }

 private:
  static constexpr int kDepth = 5;
  static constexpr uint64_t kColumns[] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
                                          0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000};
  struct Entry {
    Id id;
    uint64_t table;
  };

  std::optional<uint64_t> evaluate(Id id, int depth) {
    if (const auto entry = std::ranges::find(seen_, id, &Entry::id); entry != seen_.end()) return entry->table;
    if (g_.known(id) == all_ones(g_[id].type)) return UINT64_MAX;
    uint64_t table = 0;
    if (depth > 0 && is_logic(g_[id])) {
      const auto a = evaluate(g_.arg(id, 0), depth - 1);
      const auto b = evaluate(g_.arg(id, 1), depth - 1);
      if (!a || !b) return std::nullopt;
      table = g_[id].op == Op::bit_and ? *a & *b : g_[id].op == Op::bit_or ? *a | *b : *a ^ *b;
    } else {
      if (columns_ == std::size(kColumns)) return std::nullopt;
      table = kColumns[columns_++];
    }
    seen_.push_back({id, table});
    return table;
  }

  Graph& g_;
  std::vector<Entry> seen_;
  size_t columns_ = 0;
};

// Proves that one mask's lanes are all in another. Round a loop the claim is assumed, as in any induction.
class Subsets {
 public:
  explicit Subsets(const Graph& graph) : g_(graph) {}

  bool holds(Id part, Id whole) {
    assumed_.clear();
    return prove(g_.resolve(part), g_.resolve(whole), kDepth);
  }

 private:
  static constexpr int kDepth = 200;

  bool prove(Id part, Id whole, int depth) {
    if (part == whole || g_.known(part) == 0 || g_.known(whole) == all_ones(g_.mask_type())) return true;
    if (depth == 0 || !g_.dominates(g_[whole].earliest, g_[part].earliest)) return false;
    const uint64_t key = pair_key(part, whole);
    if (const auto [answer, is_new] = answers_.try_emplace(key, true); !is_new) return answer->second;

    const size_t before = assumed_.size();
    assumed_.push_back(key);
    if (prove_from_operands(part, whole, depth - 1)) return true;
    for (; assumed_.size() > before; assumed_.pop_back()) answers_.erase(assumed_.back());
    return answers_[key] = false;
  }

  bool prove_from_operands(Id part, Id whole, int depth) {
    const Node& node = g_[part];
    const auto within = [&](size_t index) { return prove(g_.arg(part, index), whole, depth); };
    if (node.is(Op::bit_and)) return within(0) || within(1);
    if (is_logic(node)) return within(0) && within(1);
    if (node.is(Op::select)) return within(1) && within(2);
    if (node.kind != Kind::phi) return false;

    const bool side_by_side = g_[whole].kind == Kind::phi && g_[whole].home == node.home;
    if (!side_by_side && !g_.is_known_before(whole, node.home)) return false;
    for (size_t edge = 0; edge < node.args.size(); ++edge)
      if (!prove(g_.arg(part, edge), side_by_side ? g_.arg(whole, edge) : whole, depth)) return false;
    return true;
  }

  const Graph& g_;
  std::unordered_map<uint64_t, bool> answers_;
  std::vector<uint64_t> assumed_;
};

// Finds the merges of which only the written lanes are ever read.
class Demand {
 public:
  Demand(const Graph& graph, Subsets& subsets)
      : g_(graph), subsets_(subsets), uses_(graph.size()), needless_(graph.size()) {}

  std::vector<Id> needless_merges() {
    const std::vector<Id> order = g_.live_nodes();
    for (const Id user : order)
      for (uint32_t index = 0; index < g_[user].args.size(); ++index)
        uses_[g_.arg(user, index)].push_back({user, index});
    std::vector<Id> merges;
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      if (g_[*id].kind != Kind::merge || !is_read_only_within(*id, g_.arg(*id, 0))) continue;
      needless_[*id] = true;
      merges.push_back(*id);
    }
    return merges;
  }

 private:
  struct Use {
    Id user;
    uint32_t index;
  };

  // Follows the value through later merges and phis, to every read.
  bool is_read_only_within(Id start, Id start_mask) {
    std::unordered_set<uint64_t> seen;
    for (std::vector<std::pair<Id, Id>> pending = {{start, start_mask}}; !pending.empty();) {
      const auto [value, mask] = pending.back();
      pending.pop_back();
      if (proved_.contains(pair_key(value, mask)) || !seen.insert(pair_key(value, mask)).second) continue;
      for (const auto [user, index] : uses_[value]) {
        const Node& node = g_[user];
        const BasicBlock& block = g_.blocks[node.home];
        if (node.kind == Kind::active) {
          if (!subsets_.holds(node.args[1], mask)) return false;
        } else if (node.kind == Kind::merge && index == 2) {
          if (!needless_[user]) pending.emplace_back(user, mask);
        } else if (node.kind == Kind::phi && g_.is_known_before(mask, node.home)) {
          pending.emplace_back(user, mask);
        } else if (node.kind == Kind::phi && subsets_.holds(g_.blocks[block.predecessors[index]].exec_out, mask)) {
          pending.emplace_back(user, block.exec_in);
        } else {
          return false;
        }
      }
    }
    proved_.merge(seen);
    return true;
  }

  const Graph& g_;
  Subsets& subsets_;
  std::vector<std::vector<Use>> uses_;
  std::vector<bool> needless_;
  std::unordered_set<uint64_t> proved_;
};

class MaskResolver {
 public:
  explicit MaskResolver(Graph& graph) : g_(graph), subsets_(graph) {}

  void run() {
    g_.rewrite_until_stable(
        [&](Id id) { return is_logic(g_[id]) && !g_[id].varying ? TruthTable(g_).simplest(id) : id; });
    g_.rewrite_until_stable([&](Id id) { return g_[id].kind == Kind::active ? bypass(id) : id; });
    // A merge that goes may be all that kept one earlier in its loop.
    for (bool changed = true; changed; g_.rewrite_until_stable()) {
      const std::vector<Id> merges = Demand(g_, subsets_).needless_merges();
      for (const Id merge : merges) g_.replace(merge, g_.arg(merge, 1));
      changed = !merges.empty();
    }
    for (BasicBlock& block : g_.blocks) block.exec_in = block.exec_out = kNone;
    g_.rewrite_until_stable([&](Id id) {
      if (g_[id].kind == Kind::active) return g_.arg(id, 0);
      if (g_[id].kind != Kind::merge) return id;
      return g_.apply(Op::select, as_condition(g_.arg(id, 0), kNone, kDepth), g_.arg(id, 1), g_.arg(id, 2));
    });
  }

 private:
  static constexpr int kDepth = 4;

  Id bypass(Id id) {
    const Id value = g_.arg(id, 0);
    const Id exec = g_.arg(id, 1);
    if (g_[value].kind == Kind::lane_bit) return as_condition(g_.arg(value, 0), exec, kDepth);
    if (g_[value].kind == Kind::phi && is_counter(value) && subsets_.holds(exec, g_.blocks[g_[value].home].exec_in))
      return twin_of(value);
    return g_[value].kind == Kind::merge && subsets_.holds(exec, g_.arg(value, 0)) ? g_.arg(value, 1) : id;
  }

  // Whether it comes from the block's phis and from uniform values by additions alone.
  bool is_stepped(Id id, BlockId block, int depth) const {
    const Node& node = g_[id];
    if (!node.varying || node.kind == Kind::phi) return !node.varying || node.home == block;
    if (node.kind == Kind::active || node.kind == Kind::merge)
      return is_stepped(g_.arg(id, node.kind == Kind::merge), block, depth);
    const bool adds = node.is(Op::add) || node.is(Op::low) || node.is(Op::high) || node.is(Op::pack) ||
                      node.is(Op::select) || node.is(Op::less);
    return depth > 0 && adds && !is_float(node.on) &&
           std::ranges::all_of(node.args, [&](Id arg) { return is_stepped(g_.resolve(arg), block, depth - 1); });
  }

  bool is_counter(Id phi) const {
    const Node& node = g_[phi];
    const std::vector<BlockId>& before = g_.blocks[node.home].predecessors;
    const size_t last = std::ranges::max_element(before) - before.begin();
    return before[last] >= node.home && is_stepped(g_.arg(phi, last), node.home, 2 * kDepth);
  }

  // A loop's counter keeps its last value in the lanes that have left, in case that is read. Within the loop, a twin
  // that steps in all lanes serves as well, and may prove uniform.
  Id twin_of(Id phi) {
    if (const auto found = twins_.find(phi); found != twins_.end()) return found->second;
    const BlockId block = g_[phi].home, home = g_.current;
    const Id twin = g_.phi(block, g_[phi].type, true);
    twins_[phi] = twins_[twin] = twin;
    std::vector<Id> inputs;
    for (const BlockId from : g_.blocks[block].predecessors) {
      g_.current = from;
      inputs.push_back(g_.make(Kind::active, g_[phi].type, {g_.arg(phi, inputs.size()), g_.blocks[from].exec_out}));
    }
    g_.set_inputs(twin, std::move(inputs));
    g_.current = home;
    return twin;
  }

  bool has_recent_ballot(Id mask, int depth) const {
    if (g_[mask].kind == Kind::ballot) return g_[mask].home == g_.current;
    if (spread_condition(g_, mask) != kNone) return true;
    return depth > 0 && is_logic(g_[mask]) &&
           (has_recent_ballot(g_.arg(mask, 0), depth - 1) || has_recent_ballot(g_.arg(mask, 1), depth - 1));
  }

  // Each lane's bit of `mask`, right in the lanes of `exec` (or in all). Comparisons of the current block are used as
  // they are, so that they need not be gathered into bits and spread out again.
  Id as_condition(Id mask, Id exec, int depth) {
    if (exec != kNone && subsets_.holds(exec, mask)) return g_.constant(Type::b1, -1);
    if (!has_recent_ballot(mask, depth) || g_[mask].is(Op::select)) return g_.make(Kind::lane_bit, Type::b1, {mask});
    if (g_[mask].kind == Kind::ballot) return g_.arg(mask, 0);
    return g_.apply(g_[mask].op, as_condition(g_.arg(mask, 0), exec, depth - 1),
                    as_condition(g_.arg(mask, 1), exec, depth - 1));
  }

  Graph& g_;
  Subsets subsets_;
  std::unordered_map<Id, Id> twins_;
};

}  // namespace

void resolve_masks(Graph& graph) { MaskResolver(graph).run(); }

}  // namespace coxa::compiler
