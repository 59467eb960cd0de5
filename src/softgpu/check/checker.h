// The checker behind `coxa check`. The runtime tells it of memory and order, and the queues hand it dispatches.
#pragma once

#include <hsa/hsa.h>

#include "base/checker.h"
#include "softgpu/isa/observer.h"

namespace coxa::check {

// Null unless the process is being checked.
Checker* process_checker();

// Whether the runtime has asked for it, and so tags its dispatches.
bool is_checking();

// Watches one dispatch.
class DispatchCheck : public isa::DispatchObserver {
 public:
  // Call it once every workgroup has ended, and before anything that waits for the dispatch can start.
  virtual void finish() = 0;
};

// Only while checking. Null for a dispatch with no tag, such as one of ROCR's own.
std::unique_ptr<DispatchCheck> start_dispatch(const hsa_kernel_dispatch_packet_t& packet, bool wave32);

}  // namespace coxa::check
