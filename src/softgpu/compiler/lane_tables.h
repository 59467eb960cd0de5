// Integers and conditions that follow from the lane's number alone.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "softgpu/compiler/graph.h"

namespace coxa::compiler {

// `start`, plus the weight of each bit that is set in the lane's number. Neighbouring bits make one term, a field,
// where each weighs twice the one below.
struct WeightedSum {
  Id id;
  int fields = 0;  // of some weight
};
WeightedSum add_lane_bits(Graph& g, Id start, std::span<const uint32_t> weights);

class LaneTables {
 public:
  using Table = std::array<uint64_t, isa::kMaxLanes>;

  explicit LaneTables(Graph& graph) : g_(graph) {}

  // The node's bits in each lane, or null. Recurses into what it has not yet seen, so ask for nodes after their
  // arguments.
  const Table* of(Id id);

 private:
  std::optional<Table> derive(const Node& node);

  Graph& g_;
  std::unordered_map<Id, std::unique_ptr<Table>> tables_;
};

}  // namespace coxa::compiler
