// The process's counts of what would have a price on hardware. Any thread may call.
#pragma once

#include <atomic>

#include "base/gpu_counts.h"

namespace coxa::softgpu {

inline GpuCounts counts_so_far;  // only for the functions below

inline void count(uint64_t GpuCounts::* what, uint64_t amount = 1) {
  std::atomic_ref(counts_so_far.*what).fetch_add(amount, std::memory_order_relaxed);
}

// Cheaper, for a count that only the polling of queues changes, which one thread does at a time.
inline void count_while_polling(uint64_t GpuCounts::* what, uint64_t amount = 1) {
  const std::atomic_ref total(counts_so_far.*what);
  total.store(total.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

GpuCounts read_counts();

}  // namespace coxa::softgpu
