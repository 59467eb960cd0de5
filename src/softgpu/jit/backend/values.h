// Where the emitter finds the values of a plan's nodes.
#pragma once

#include <unordered_map>

#include "softgpu/jit/backend/builder.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {

// Items in memory, laid out as a node's layout says but for these two strides.
struct View {
  Value address;
  Value piece_stride;
  Value word_stride;
};

// No LLVM value passes between the plan's blocks, so a wave can resume at any of them.
class Values {
 public:
  // The builder must be at the start of an Entry.
  Values(Builder& builder, const Plan& plan);

  Value wave() const { return LLVMGetParam(b_.function(), 0); }
  Value context_field(size_t offset) { return b_.at(LLVMGetParam(b_.function(), 2), offset); }

  void begin_block() { in_block_.clear(); }
  Value uniform(Id id);
  void set_uniform(Id id, Value value);

  Value address(Storage storage);
  Value buffer(Id id) { return address(plan_.storage[id]); }

  // Room for a 64-bit address for each lane.
  Value spare_buffer() { return b_.at(stack_, plan_.stack_bytes); }

  View view(Id id);
  View view_of_buffer(Id id);
  void set_view(Id load, View view) { views_[load] = view; }

 private:
  Builder& b_;
  const Plan& plan_;
  Value stack_;
  Value parameters_;
  std::unordered_map<Id, Value> in_block_;
  std::unordered_map<Id, View> views_;
};

}  // namespace coxa::jit
