// The memory behind malloc and new in kernels. The allocator itself is device code, which keeps its books in a block
// that the host provides and asks the host for slabs and for large objects.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "hsa/buffer.h"

namespace coxa {

// A device has one. Any thread.
class DeviceHeap {
 public:
  explicit DeviceHeap(const Device& device) : device_(device) {}

  Result<uint64_t> books_address();

  // Zero if there is no memory.
  uint64_t allocate(uint64_t size);
  // Ignores an address that allocate() did not give.
  void free(uint64_t address);
  // Frees everything. No kernel may be running.
  Status reset();

 private:
  const Device& device_;
  std::mutex mutex_;
  std::optional<hsa::Buffer> books_;
  std::unordered_map<uint64_t, hsa::Buffer> blocks_;
};

}  // namespace coxa
