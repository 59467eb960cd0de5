// Where the emitter finds the values of a plan's nodes.
#pragma once

#include <unordered_map>
#include <vector>

#include "softgpu/jit/backend/builder.h"
#include "softgpu/jit/backend/items.h"
#include "softgpu/jit/backend/routines.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {

// A varying value in the host's registers: a vector for each run of Plan::vector_lanes lanes.
using Slices = std::vector<Value>;

// No LLVM value passes between the plan's regions, so a wave can resume at the start of any.
class Values {
 public:
  // The builder must be at the start of an Entry.
  Values(Builder& builder, const Plan& plan);

  Value context_field(size_t offset) { return b_.at(LLVMGetParam(b_.function(), 0), offset); }
  Value frame_field(size_t offset) { return b_.at(frame_, offset); }
  Value wave() { return b_.load(b_.pointer(), frame_field(offsetof(Frame, wave))); }
  Value lds() const { return lds_; }
  Value resource(ResourceAddress resource);

  void set_frame(Value frame) { frame_ = frame; }
  void enter(BlockId block) { block_ = block; }
  bool is_rare() const { return plan_.graph.blocks[block_].is_rare || (plan_.is_kernel && block_ == 0); }
  bool is_unrolled() const { return plan_.blocks[block_].unrolled; }

  Value uniform(Id id);
  void set_uniform(Id id, Value value);

  // Null unless this region has the value in registers. Only an unrolled block keeps it there.
  const Slices* held(Id id) const;
  void hold(Id id, Slices slices);

  // A primitive, an extension or a routine, of scalars or of vectors.
  Value compute(const Node& node, const std::vector<Value>& operands);

  Value address(Storage storage);
  Value buffer(Id id) { return address(plan_.storage[id]); }

  // Room for a 64-bit address for each lane, and for the items of any regular store.
  Value spare_addresses() { return b_.at(stack_, plan_.stack_bytes); }
  Value spare_items() { return b_.at(spare_addresses(), 2 * kRowBytes); }

  View view(Id id);
  View view_of(Value buffer, Layout layout) const;
  void set_view(Id load, View view) { views_[load] = view; }

 private:
  struct Known {
    BlockId region;
    Slices slices;  // or one uniform value
  };

  Builder& b_;
  const Plan& plan_;
  Routines routines_;
  Value stack_, lds_;
  Value frame_ = nullptr;
  BlockId block_ = 0;
  std::unordered_map<Id, Known> known_;
  std::unordered_map<Id, View> views_;
};

}  // namespace coxa::jit
