// A device's memory: its heaps, its pools and its peers.
#pragma once

#include "memory/managed_pages.h"
#include "memory/pool.h"

namespace coxa {

struct MemoryState final : DeviceState {
  static constexpr Layer kLayer = Layer::memory;
  explicit MemoryState(const Device& device);

  // Frees all that the program allocated, and ends its peer access.
  Status reset() override;
  void reclaim(size_t wanted) override;

  std::array<Heap, 4> heaps;  // by Heap::Grain
  std::array<Heap, 3> host_heaps;
  ManagedPages managed_pages;
  std::array<Pool::Choice, 4> pool_choices;  // for device or host memory, pinned or managed
  SpinLock pools_lock;                       // guards the next, and is taken after a pool's
  std::vector<Ref<Pool>> pools_with_free_blocks;
  std::atomic<DeviceSet> peers = 0;  // whose kernels may use all that hipMalloc gives here
};

}  // namespace coxa
