// Allocating and freeing in stream order: when a pool's freed block may serve again.
#pragma once

#include "memory/pool.h"
#include "stream/stream.h"

namespace coxa {

// `size` is not zero. Writes no packet, unless the block has to be waited for.
Result<Ref<Allocation>> allocate_in_order(Pool& pool, Stream& stream, size_t size);
// False if another thread has just freed it.
Result<bool> free_in_order(Pool& pool, Allocation& allocation, Stream& stream);

// Releases what finished frees allow, down to `keep` reserved bytes, and all the way to the driver.
void trim_pool(Pool& pool, size_t keep);
// For a device that is short of memory.
void reclaim_from_pools(const Device& device, size_t wanted);

// Call after the program has waited for work: pools then release what they hold above their thresholds.
void shrink_pools();
inline Status shrinking_pools(Status waited) {
  if (waited.ok() && Pool::any_needs_shrinking()) shrink_pools();
  return waited;
}

}  // namespace coxa
