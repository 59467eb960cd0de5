// All that a device keeps for graphs.
#pragma once

#include "graph/memory.h"

namespace coxa::graph {

struct GraphState final : DeviceState {
  static constexpr Layer kLayer = Layer::graph;

  explicit GraphState(const Device& device) : DeviceState(device) {}
  void reclaim(size_t) override { MemoryBooks::get().trim(device); }

  MemoryUsage memory_usage = {};  // under the books' lock
  uint64_t allocated_bytes = 0;
};

}  // namespace coxa::graph
