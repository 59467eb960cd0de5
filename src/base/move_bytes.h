// Copying that suits one piece of a large transfer.
#pragma once

#include <cstddef>

namespace coxa {

// memmove, but large pieces bypass the cache. The C library does that only for sizes far beyond one piece's.
void move_bytes(void* to, const void* from, size_t size);

}  // namespace coxa
