// Pooled host memory that kernels read their arguments from.
#pragma once

#include <vector>

#include "base/bits.h"
#include "base/ref.h"
#include "base/spin_lock.h"
#include "hsa/buffer.h"

namespace coxa {

// It returns to its device's pool with the last reference. One thread at a time takes space from it.
class ArgumentChunk : public RefCounted {
 public:
  static constexpr size_t kBytes = 128 * kKiB;
  struct Pool {
    static constexpr size_t kMaxFree = 128;
    Pool() { free.reserve(kMaxFree); }

    SpinLock lock;
    std::vector<ArgumentChunk*> free;
  };

  static Result<Ref<ArgumentChunk>> create(const Device& device);

  // Null when there is no room. `alignment` is a power of two.
  std::byte* take(size_t size, size_t alignment) {
    const size_t start = (used_ + alignment - 1) & ~(alignment - 1);
    if (start + size > kBytes) return nullptr;
    used_ = start + size;
    return buffer_.data() + start;
  }

 private:
  ArgumentChunk(const Device& device, hsa::Buffer buffer) : device_(device), buffer_(std::move(buffer)) {}
  void dispose() override;

  const Device& device_;
  const hsa::Buffer buffer_;
  size_t used_ = 0;
};

}  // namespace coxa
