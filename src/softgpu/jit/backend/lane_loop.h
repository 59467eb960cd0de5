// Loops over the lanes of a wave, a slice of the host's vectors at a time.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "softgpu/jit/backend/values.h"

namespace coxa::jit {

// Each call emits one loop, or its passes one after another, and leaves the builder after it.
class LaneLoop {
 public:
  LaneLoop(Builder& builder, Values& values, const Plan& plan)
      : b_(builder), values_(values), plan_(plan), g_(plan.graph) {}

  // The nodes of a step.
  void compute(const std::vector<Id>& nodes);

  // Writes a value to `buffer`, with as little code as possible.
  void fill(Id id, Value buffer);

  // Copies each input's buffer to its phi's, all at once.
  void copy(const std::vector<std::pair<Id, Id>>& phis_and_inputs);

  // Writes the items of a regular store, in its active lanes if `masked`.
  void store(const Node& store, const View& view, bool masked, bool unshared);

  // A whole value, as it is held between steps.
  Slices slices(Id id);
  Slices load_slices(Id id);
  void store_slices(Id id, const Slices& slices);
  LLVMTypeRef slice_type(Id id) const;

 private:
  // Emits `body` for each slice. It may update `carried`, which then passes to the next slice and out of the loop.
  void for_each_slice(uint32_t width, bool unrolled, std::vector<Value>& carried, const std::function<void()>& body);
  void for_each_slice(uint32_t width, bool unrolled, const std::function<void()>& body);
  void begin_slice(Value first);

  Value value(Id id);
  Value spread(Id id);
  Value evaluate(const Node& node);
  Value lane_table(const Node& node);
  Value lane_bits(Value mask);
  Value ballot(const Slices& conditions);
  Value to_held(Id id, Value slice);
  Value from_held(Id id, Value slice);
  Value slice_of(Value buffer, Id id) { return b_.at(buffer, b_.binary(LLVMMul, first_, bit_width(g_[id].type) / 8)); }
  Value read_buffer(Id id);
  void write_buffer(Id id, Value slice);

  Builder& b_;
  Values& values_;
  const Plan& plan_;
  const Graph& g_;

  uint32_t width_ = 0;
  std::optional<uint32_t> number_;  // of the slice, if the loop is unrolled
  Value first_ = nullptr;           // the slice's first lane
  Label before_ = nullptr;          // where what is the same for all slices goes
  std::optional<Items> items_;
  std::unordered_map<Id, Value> spread_, in_slice_;
};

}  // namespace coxa::jit
