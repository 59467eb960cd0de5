// The host's NUMA nodes.
#pragma once

#include <cstdint>

#include "hsa/device.h"

namespace coxa::hsa {

struct HostNode {
  // ROCR has no agent, and so no pools, for a node without processors.
  static HostNode at(uint32_t id);

  uint32_t id = 0;
  uint64_t agent = 0;
  MemoryPools pools;
};

bool is_host_node(int id);
// The one that the calling thread is running on.
uint32_t current_host_node();

}  // namespace coxa::hsa
