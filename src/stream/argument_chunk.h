// The memory that a timeline's kernels read their arguments from, one after another.
#pragma once

#include "base/ref.h"
#include "stream/argument_block.h"

namespace coxa {

// It returns to its device's pool with the last reference. One thread at a time takes space from it.
class ArgumentChunk : public RefCounted {
 public:
  // A timeline starts with the smallest, so that thousands of streams cost little, and moves up as it fills each.
  static constexpr std::array kSizes = {2 * kKiB, 16 * kKiB, 128 * kKiB, kMiB};

  struct Pool {
    SpinLock lock;
    std::array<ArgumentChunk*, kSizes.size() + 1> free = {};  // by size; last, the largest that have their own buffers
    size_t free_buffers = 0;
  };

  // Of the first size that holds `bytes`, or else of the largest.
  static Result<Ref<ArgumentChunk>> create(const Device& device, size_t bytes);

  size_t size() const { return size_; }
  // Null when there is no room. `alignment` is a power of two.
  std::byte* take(size_t size, size_t alignment) {
    const size_t start = (used_ + alignment - 1) & ~(alignment - 1);
    if (start + size > size_) return nullptr;
    used_ = start + size;
    return data_ + start;
  }

 private:
  ArgumentChunk(Pool& pool, size_t rank) : pool_(pool), rank_(rank), size_(kSizes[rank]) {}
  void dispose() override;

  Pool& pool_;
  size_t rank_;  // its list in the pool
  const size_t size_;
  ArgumentBlock block_;
  std::optional<hsa::Buffer> buffer_;
  std::byte* data_ = nullptr;
  size_t used_ = 0;
  ArgumentChunk* next_free_ = nullptr;
};

}  // namespace coxa
