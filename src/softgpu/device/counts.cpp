#include "softgpu/device/counts.h"

#include <array>
#include <bit>

namespace coxa::softgpu {

GpuCounts read_counts() {
  std::array<uint64_t, sizeof(GpuCounts) / sizeof(uint64_t)> values{};
  auto* live = reinterpret_cast<uint64_t*>(&counts_so_far);
  for (uint64_t& value : values) value = std::atomic_ref(*live++).load(std::memory_order_relaxed);
  return std::bit_cast<GpuCounts>(values);
}

}  // namespace coxa::softgpu
