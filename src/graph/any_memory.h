// Allocating and freeing, where the memory may be of any kind and the stream may be captured.
#pragma once

#include "memory/pool.h"
#include "stream/stream.h"

namespace coxa::graph {

// `size` is not zero.
Result<Ref<Allocation>> allocate_on(Stream& stream, Pool& pool, size_t size);
Status free_on(Stream& stream, Allocation& allocation);
// It waits for the work that may use the memory.
Status free_now(Allocation& allocation);

}  // namespace coxa::graph
