// What the host does for running kernels: printf, assert and malloc.
#pragma once

#include "stream/launch.h"

namespace coxa {

// The value of a hidden argument: the device's hostcall buffer, heap or printf buffer, made on first use.
// It is called under a timeline's lock, so it must not submit to a user's stream.
Result<uint64_t> service_address(Hidden kind, const Function& function);

// Frees what an idle device's kernels have allocated.
Status reset_services(const Device& device);

// hipLimitMallocHeapSize and hipLimitPrintfFifoSize. The heap grows on demand, so its limit is only remembered.
struct ServiceLimits {
  explicit ServiceLimits(const Device&) {}
  std::atomic<size_t> heap_bytes = 8 * kMiB;
  std::atomic<size_t> printf_bytes = 4 * kMiB;
};

}  // namespace coxa
