// How a tool watches a dispatch. A watched dispatch is interpreted, from code of its own with these calls in it, so
// other dispatches pay nothing.
#pragma once

#include <cstdint>

#include "softgpu/cpu/access.h"

namespace coxa::cpu {

// Watches one workgroup. Calls come from whichever thread runs it. After a fault there are no more.
class WorkgroupObserver {
 public:
  virtual ~WorkgroupObserver() = default;

  // The wave is about to run the nodes from `first` to the end of their instruction, or to its next access or image.
  // Only for the waves in `followed_waves`.
  virtual void before_nodes(const Wave& wave, const Block& block, NodeId first) = 0;

  virtual void before_access(const Wave& wave, const Access& access, const Addresses& addresses) = 0;
  virtual void after_access(const Wave& wave, const Access& access) = 0;

  virtual void fence(const Wave& wave, Fence fence) = 0;

  // The image unit takes the values that the active lanes have in these vector registers, and leaves none of them.
  virtual void consume(const Wave& wave, uint32_t first, uint32_t count) = 0;

  // Before the unit has a request, and once the wave may go on.
  virtual void before_global_sync(const Wave& wave, GlobalSyncRequest request) = 0;
  virtual void after_global_sync(const Wave& wave, GlobalSyncRequest request) = 0;

  // Not for jumps and branches that are no calls. `value` is the exit's. The last wave's end is the last call.
  virtual void leave_block(const Wave& wave, const Exit& exit, uint64_t value) = 0;

  uint32_t followed_waves = 0;  // as bits
};

// Any thread may call.
class DispatchObserver {
 public:
  virtual ~DispatchObserver() = default;

  // Workgroup `index` is about to start.
  virtual WorkgroupObserver& watch(const Group& group, uint64_t index, uint32_t waves) = 0;

  // Every workgroup has ended with no fault, and nothing that waits for the dispatch has started.
  virtual void finish() = 0;
};

}  // namespace coxa::cpu
