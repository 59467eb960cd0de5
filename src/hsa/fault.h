// GPU faults. The first one sticks for the life of the process.
#pragma once

#include <atomic>

#include "base/result.h"

namespace coxa::hsa {

inline constinit std::atomic<const Status*> first_fault = nullptr;

// Success, or the first fault.
inline Status health() {
  const Status* fault = first_fault.load(std::memory_order_acquire);
  return fault ? *fault : Status();
}

Status watch_for_faults();

// Any thread. Prints the failure and wakes every waiter.
void report_fault(const Status& failure);

}  // namespace coxa::hsa
