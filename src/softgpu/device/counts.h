// The process's counts of what would have a price on hardware. Any thread may call.
#pragma once

#include <atomic>

#include "base/gpu_counts.h"

namespace coxa::softgpu {

inline GpuCounts counts_so_far;  // only for the two functions below

inline void count(uint64_t GpuCounts::* what, uint64_t amount = 1) {
  std::atomic_ref(counts_so_far.*what).fetch_add(amount, std::memory_order_relaxed);
}

GpuCounts read_counts();

}  // namespace coxa::softgpu
