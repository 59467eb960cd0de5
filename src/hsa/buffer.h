// Memory straight from one of ROCR's pools.
#pragma once

#include <span>

#include "base/bits.h"
#include "hsa/device.h"

namespace coxa::hsa {

struct Buffer : Owned {
  // The values are ROCR's. One that predates a flag ignores it.
  enum Flags : uint32_t { plain = 0, contiguous = 1 << 1, executable = 1 << 2, uncached = 1 << 3 };

  // Page-aligned. Only the pool's owner can access it until access is granted.
  static Result<Buffer> allocate(uint64_t pool, size_t size, Flags flags = plain);
  // Host memory that every device can access.
  static Result<Buffer> allocate_shared(uint64_t host_pool, size_t size, Flags flags = plain);

  std::byte* data() const { return pointer_to<std::byte>(address()); }
  // These agents can access it from now on, beside the pool's owner; any others lose their access.
  Status grant(std::span<const uint64_t> agents) const;
};

// Copies between any two kinds of memory, outside all streams, and returns when done.
Status copy_now(void* to, const void* from, size_t size);

}  // namespace coxa::hsa
