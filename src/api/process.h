// The runtime's life in this process: it starts at the first call that needs a device, and never stops.
#pragma once

#include <atomic>

#include "base/result.h"
#include "hsa/fault.h"

namespace coxa::api {

inline constinit std::atomic<bool> running = false;

// Any thread. Starts the runtime if need be, and says why it cannot be used: it failed to start, a GPU has faulted,
// or this process was forked from one that had started it.
Status start_runtime();

inline bool runtime_is_usable() {
  return running.load(std::memory_order_acquire) && !hsa::first_fault.load(std::memory_order_relaxed);
}

// Whether this process was forked after the runtime began to start. It has none of the runtime's threads, and must
// leave its locks and the parent's devices alone.
bool is_late_child();

}  // namespace coxa::api
