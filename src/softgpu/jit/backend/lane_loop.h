// Loops over the lanes of a wave, a slice of the host's vectors at a time.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "softgpu/jit/backend/values.h"

namespace coxa::jit {

// Each object emits one loop, and leaves the builder after it.
class LaneLoop {
 public:
  // `vector_lanes` is how many words a vector of the host holds.
  LaneLoop(Builder& builder, Values& values, const Plan& plan, uint32_t vector_lanes)
      : b_(builder), values_(values), plan_(plan), g_(plan.graph), vector_lanes_(vector_lanes) {}

  // The nodes of a step.
  void compute(const std::vector<Id>& nodes);

  // Writes a value that follows from uniform ones to `buffer`, with as little code as possible.
  void fill(Id id, Value buffer);

  // Copies each input's buffer to its phi's, all at once.
  void copy(const std::vector<std::pair<Id, Id>>& phis_and_inputs);

 private:
  // Emits `body` for each slice. It may update `carried`, which then passes to the next slice and out of the loop.
  void for_each_slice(uint32_t width, bool unrolled, std::vector<Value>& carried, const std::function<void()>& body);

  Value value(Id id);
  Value spread(Id id);
  Value evaluate(const Node& node);
  Value lane_table(const Node& node);
  Value read_words(const View& view, Layout layout, uint32_t word, bool wide);
  Value read_run(Value address, Layout layout, uint32_t word, uint32_t element, uint32_t lanes);
  Value slice_of(Value buffer, uint32_t item_bytes) { return b_.at(buffer, b_.binary(LLVMMul, first_, item_bytes)); }
  Value read_buffer(Id id);
  void write_buffer(Id id, Value slice);
  void write_items(Id id);

  Builder& b_;
  Values& values_;
  const Plan& plan_;
  const Graph& g_;
  const uint32_t vector_lanes_;

  uint32_t width_ = 0;
  Value first_ = nullptr;   // the slice's first lane
  Label before_ = nullptr;  // where what is the same for all slices goes
  std::unordered_map<Id, Value> spread_, in_slice_;
};

}  // namespace coxa::jit
