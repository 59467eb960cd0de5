// The steps of a block: loops over the lanes, and what works on a whole wave.
#pragma once

#include <set>

#include "softgpu/jit/backend/lane_loop.h"

namespace coxa::jit {

class Steps {
 public:
  Steps(Builder& builder, Values& values, const Plan& plan)
      : b_(builder), values_(values), plan_(plan), g_(plan.graph) {}

  void emit(BlockId block);

  // Whether this round of an innermost loop has loaded from far beyond the last, or null if it cannot have.
  Value strides_far(BlockId header, BlockId last);

 private:
  LaneLoop loop() { return {b_, values_, plan_}; }
  Value uniform(Id id) { return values_.uniform(id); }
  bool is_true(Id id) const { return g_.known(id).value_or(0) != 0; }
  bool is_whole_wave(const Node& access) const {
    return g_.known(access.args[kRegularExec]) == all_ones(g_.mask_type());
  }
  const Site& site_of(const Node& access) const { return plan_.resources.sites[access.immediate]; }
  bool is_global(const Node& access) const { return spaces_of(site_of(access).access) & kGlobal; }
  Value window_field(const Node& access, size_t offset) {
    return values_.context_field(Resources::window_at(access.immediate) + offset);
  }
  Value site_address(const Node& access);

  void emit_node(Id id, bool is_last_load);
  Value evaluate(Id id);
  void emit_permute(Id id);
  void define(Id id, Slices slices);
  void set_in_group(size_t field, Value value);
  void note_wave();
  Value helper(const Node& node);
  Value call_helper(const Node& node, Value out, std::vector<Value> args);

  View locate(const Node& access, Value& direct, bool is_noted);
  void call_regular_helper(const Node& access, Value items);
  bool may_stride_far(Id value, BlockId header, uint32_t depth) const;
  void prefetch(const Node& access, const View& view);
  void emit_load(Id id, bool is_last);
  void emit_store(const Node& store);

  Value find_spread(const Node& access, const Slices& indices, Slices& addresses);
  void emit_spread(Id id);

  Builder& b_;
  Values& values_;
  const Plan& plan_;
  const Graph& g_;
  std::set<std::multiset<Id>> prefetched_;              // the terms of bases
  std::vector<std::pair<const Node*, Value>> strides_;  // of the loads in loops, in bytes
  bool knows_wave_ = false;                             // the group has been told which is running, in this block
};

}  // namespace coxa::jit
