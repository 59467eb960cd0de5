// Gives each node a block, and then fuses each block's lane operations into as few loops as its effects allow.
#include <utility>

#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

constexpr uint32_t kNever = UINT32_MAX;

bool runs_in_loop(const Node& node) {
  const bool is_whole =
      node.is_pinned() || node.kind == Kind::call || node.kind == Kind::permute || node.kind == Kind::result;
  return node.kind == Kind::ballot || (node.varying && !is_whole);
}

class Scheduler {
 public:
  explicit Scheduler(Plan& plan) : plan_(plan), g_(plan.graph) {}

  void run() {
    choose_buffers();
    order_ = g_.live_nodes();
    find_inlined();
    defer_true_addresses();
    plan_.blocks.resize(g_.blocks.size());
    assign_blocks();
    timings_.resize(g_.size());
    for (BlockId block = 0; block < g_.blocks.size(); ++block) arrange(block);
  }

 private:
  // A stage is some operations on the whole wave, and then a lane loop.
  struct Timing {
    bool listed = false;
    uint32_t stage = 0;
    uint32_t deadline = kNever;  // after which memory that it is computed from may change
    uint32_t latest = kNever;    // that its users allow
  };

  bool reads_in_place(const Node& node) const { return node.kind == Kind::word && g_[node.args[0]].kind == Kind::load; }

  // The operations that it takes to compute a node from uniform values and buffers, if that is cheaper than keeping it.
  uint32_t inline_cost(const Node& node, const std::vector<uint32_t>& costs) const {
    constexpr uint32_t kMostCost = 4;
    if (node.kind <= Kind::setting) return 0;
    if (node.kind == Kind::word) return reads_in_place(node) ? kNever : kMostCost;
    if (!node.varying || node.kind > Kind::lane_bit) return kNever;
    uint64_t cost = node.kind == Kind::lane_bit ? 2 : 1;
    for (const Id arg : node.args) cost += g_[arg].varying ? costs[arg] : 0;
    return cost <= kMostCost ? cost : kNever;
  }

  void find_inlined() {
    std::vector<uint32_t> costs(g_.size(), kNever);
    plan_.inlined.assign(g_.size(), false);
    for (const Id id : order_) {
      costs[id] = inline_cost(g_[id], costs);
      plan_.inlined[id] = costs[id] != kNever;
    }
  }

  // Arithmetic that only a true address needs is done where that is, which is seldom.
  void defer_true_addresses() {
    std::vector<bool> needed(g_.size());
    const auto is_arithmetic = [&](Id id) { return g_[id].kind == Kind::primitive || g_[id].kind == Kind::extend; };
    for (const BasicBlock& block : g_.blocks)
      if (block.condition != kNone) needed[block.condition] = true;
    for (const Id id : order_) {
      const bool is_regular = g_[id].kind == Kind::load || g_[id].kind == Kind::store;
      for (size_t index = 0; !is_arithmetic(id) && index < g_[id].args.size(); ++index)
        if (!is_regular || index != kTrueAddress) needed[g_[id].args[index]] = true;
    }
    for (auto id = order_.rbegin(); id != order_.rend(); ++id) {
      if (!is_arithmetic(*id)) continue;
      if (!needed[*id]) plan_.inlined[*id] = true;
      for (const Id arg : g_[*id].args) needed[arg] = needed[arg] || needed[*id];
    }
  }

  // Phis and read_lane need their varying operands in buffers, and a value that has a buffer anyway needs no copy.
  void choose_buffers() {
    order_ = g_.live_nodes();
    find_inlined();
    const auto has_buffer = [&](Id id) { return g_[id].varying && id < plan_.inlined.size() && !plan_.inlined[id]; };
    const auto buffer = [&](Id value, uint64_t stays_at_home) {
      const Type type = bits_type(g_[value].type);
      return g_.make({.kind = Kind::items,
                      .type = type,
                      .layout = Layout::dense(bit_width(type) / 8),
                      .immediate = stays_at_home,
                      .args = {value}});
    };
    std::vector<std::pair<Id, Id>> replacements;
    for (const Id id : order_) {
      const Node& node = g_[id];
      g_.current = node.home;
      if (node.kind == Kind::items && node.type != Type::none && has_buffer(node.args[0]))
        replacements.emplace_back(id, node.args[0]);
      if (node.kind == Kind::read_lane && !has_buffer(node.args[0]))
        replacements.emplace_back(id, g_.make(Kind::read_lane, node.type, {buffer(node.args[0], 0), node.args[1]}));
      if (node.kind != Kind::phi || !node.varying) continue;
      std::vector<Id> inputs = node.args;
      for (size_t edge = 0; edge < inputs.size(); ++edge) {
        g_.current = g_.blocks[node.home].predecessors[edge];
        if (!has_buffer(inputs[edge]) && g_[inputs[edge]].kind != Kind::undefined)
          inputs[edge] = buffer(inputs[edge], 1);
      }
      g_.set_inputs(id, std::move(inputs));
    }
    for (const auto& [id, by] : replacements) g_.replace(id, by);
    g_.rewrite_until_stable();
  }

  // A kernel's first block lies outside the loop over its workgroups.
  uint32_t depth(BlockId block) const { return g_.blocks[block].loop_depth + (plan_.is_kernel && block != 0); }

  // A value goes as far out of loops as it can. Within that, a uniform one goes down to its uses, but a varying one no
  // further than its home, since that would keep its operands in buffers, unless that may save a call or all its work.
  BlockId choose_block(const Node& node, BlockId uses) const {
    if (node.is_pinned() || (node.kind == Kind::items && node.immediate != 0)) return node.home;
    if (reads_in_place(node) || node.kind == Kind::result) return node.earliest;
    BlockId latest = uses;
    const bool sinks = node.kind == Kind::call || g_.blocks[uses].is_rare;
    if ((runs_in_loop(node) || node.varying) && !sinks) latest = g_.common_dominator(uses, node.home);
    if (!g_.dominates(node.earliest, latest)) latest = node.earliest;
    if (node.varying && g_.blocks[latest].is_rare) return latest;
    BlockId best = latest;
    for (BlockId block = latest; block != node.earliest && depth(best) > 0;) {
      block = g_.blocks[block].dominator;
      if (depth(block) < depth(best)) best = block;
    }
    return best;
  }

  void assign_blocks() {
    block_of_.assign(g_.size(), kNone);
    std::vector<BlockId> uses(g_.size(), kNone);
    const auto use = [&](Id id, BlockId block) {
      uses[id] = uses[id] == kNone ? block : g_.common_dominator(uses[id], block);
    };
    for (BlockId block = 0; block < g_.blocks.size(); ++block)
      if (g_.blocks[block].condition != kNone) use(g_.blocks[block].condition, block);
    for (const Id id : order_) {
      const Node& node = g_[id];
      if (node.kind != Kind::phi) continue;
      plan_.blocks[node.home].phis.push_back(id);
      for (size_t edge = 0; edge < node.args.size(); ++edge)
        use(node.args[edge], g_.blocks[node.home].predecessors[edge]);
    }
    for (auto id = order_.rbegin(); id != order_.rend(); ++id) {
      const Node& node = g_[*id];
      if (node.kind == Kind::phi || plan_.inlined[*id] || (uses[*id] == kNone && !node.is_pinned())) continue;
      block_of_[*id] = choose_block(node, uses[*id]);
      plan_.for_each_operand(*id, [&](Id operand) { use(operand, block_of_[*id]); });
    }
    members_.resize(g_.blocks.size());
    for (const Id id : order_)
      if (block_of_[id] != kNone) members_[block_of_[id]].push_back(id);
  }

  template <class Visit>
  void for_each_local_operand(Id id, const Visit& visit) {
    plan_.for_each_operand(id, [&](Id operand) {
      if (block_of_[operand] != block_of_[id]) return;
      const bool waits_for_loop = runs_in_loop(g_[operand]) && (!runs_in_loop(g_[id]) || !g_[operand].varying);
      visit(operand, uint32_t{waits_for_loop});
    });
  }

  // Lists the node after its operands, at the first stage that they allow.
  void list(Id id, std::vector<Id>& listed) {
    if (std::exchange(timings_[id].listed, true)) return;
    for_each_local_operand(id, [&](Id operand, uint32_t delay) {
      list(operand, listed);
      timings_[id].stage = std::max(timings_[id].stage, timings_[operand].stage + delay);
    });
    listed.push_back(id);
  }

  uint32_t spaces_of(const Node& node) const {
    if (node.kind == Kind::load || node.kind == Kind::store || node.kind == Kind::spread_store)
      return jit::spaces_of(plan_.resources.sites[node.immediate].access);
    return node.kind == Kind::effect ? node.immediate : 0;
  }

  // Whatever may change memory waits for the loop that reads the loads before it.
  std::vector<Id> list_early(BlockId block) {
    std::vector<Id> listed;
    std::vector<Id> open_loads;
    uint32_t stage = 0;
    for (const Id id : g_.blocks[block].effects) {
      if (block_of_[id] == kNone) continue;
      timings_[id].stage = stage;
      list(id, listed);
      stage = timings_[id].stage;
      if (g_[id].kind == Kind::load) {
        open_loads.push_back(id);
        continue;
      }
      const auto closes = [&](Id load) { return (spaces_of(g_[load]) & spaces_of(g_[id])) != 0; };
      for (const Id load : open_loads)
        if (closes(load)) stage = std::max(stage, timings_[load].stage + 1);
      for (const Id load : open_loads)
        if (closes(load)) timings_[load].deadline = stage - 1;
      std::erase_if(open_loads, closes);
      timings_[id].stage = stage;
    }
    for (const Id id : members_[block]) list(id, listed);
    return listed;
  }

  // Lane operations move to the loop of their first user, so that fewer values need buffers.
  void delay_lane_operations(const std::vector<Id>& listed) {
    uint32_t last_loop = 0;
    for (const Id id : listed) {
      if (!runs_in_loop(g_[id])) continue;
      Timing& timing = timings_[id];
      last_loop = std::max(last_loop, timing.stage);
      for_each_local_operand(id, [&](Id operand, uint32_t) {
        if (timings_[operand].deadline >= timing.stage)
          timing.deadline = std::min(timing.deadline, timings_[operand].deadline);
      });
    }
    for (auto id = listed.rbegin(); id != listed.rend(); ++id) {
      Timing& timing = timings_[*id];
      if (runs_in_loop(g_[*id])) timing.stage = std::min({timing.latest, timing.deadline, last_loop});
      for_each_local_operand(*id, [&](Id operand, uint32_t delay) {
        timings_[operand].latest = std::min(timings_[operand].latest, timing.stage - delay);
      });
    }
  }

  void arrange(BlockId block) {
    std::vector<Id> listed = list_early(block);
    delay_lane_operations(listed);
    const auto position = [&](Id id) { return 2 * timings_[id].stage + runs_in_loop(g_[id]); };
    std::ranges::stable_sort(listed, {}, position);
    std::vector<Step>& steps = plan_.blocks[block].steps;
    std::unordered_map<Id, size_t> product_steps;
    for (const Id id : listed) {
      if (g_[id].kind == Kind::result) {
        steps[product_steps.at(g_[id].args[0])].nodes.push_back(id);
        continue;
      }
      if (g_[id].kind == Kind::matrix) product_steps.emplace(id, steps.size());
      const bool in_loop = runs_in_loop(g_[id]);
      if (!in_loop || steps.empty() || position(steps.back().nodes[0]) != position(id)) steps.push_back({in_loop});
      steps.back().nodes.push_back(id);
    }
  }

  Plan& plan_;
  Graph& g_;
  std::vector<Id> order_;
  std::vector<BlockId> block_of_;  // kNone for phis, and for what is not scheduled
  std::vector<std::vector<Id>> members_;
  std::vector<Timing> timings_;
};

}  // namespace

void schedule(Plan& plan) { Scheduler(plan).run(); }

}  // namespace coxa::jit
