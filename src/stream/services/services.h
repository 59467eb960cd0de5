// What the host does for running kernels: printf, assert, malloc, and the state behind grid synchronisation.
#pragma once

#include <functional>

#include "stream/launch.h"

namespace coxa {

// The value of a hidden argument: the device's hostcall buffer, heap or printf buffer, made on first use.
// It is called under a timeline's lock, so it must not submit to a user's stream.
Result<uint64_t> service_address(Hidden kind, const Function& function);

// Whether the launch needs its device to itself, to keep all its blocks resident or to use the printf buffer.
inline bool runs_alone(const Launch& launch) {
  return launch.cooperative || launch.function->info.uses(Hidden::printf_buffer);
}

// Calls `run`, which runs such a kernel to its end, and then prints what the kernel left in the printf buffer.
void run_with_services(const Function& function, const std::function<void()>& run);

// Frees what an idle device's kernels have allocated.
Status reset_services(const Device& device);

// hipLimitMallocHeapSize and hipLimitPrintfFifoSize. The heap grows on demand, so its limit is only remembered.
struct ServiceLimits {
  explicit ServiceLimits(const Device&) {}
  std::atomic<size_t> heap_bytes = 8 * kMiB;
  std::atomic<size_t> printf_bytes = 4 * kMiB;
};

struct MultiGrid {
  Ref<const RefCounted> owner;  // of the barrier
  uint64_t barrier = 0;         // the address of 8 zeroed bytes of host memory that all the grids share
  uint32_t index = 0;
  uint32_t count = 0;
  uint64_t threads_before = 0;
  uint64_t threads_in_all = 0;
};

// Writes what a cooperative launch's kernel synchronises through, and returns its address.
constexpr size_t kGridSyncBytes = 48;
uint64_t write_grid_sync(const Launch& launch, std::byte* space);

}  // namespace coxa
