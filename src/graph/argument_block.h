// Long-lived pieces of host memory that devices can access: a node's kernel arguments, or a condition's value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/bits.h"
#include "base/result.h"
#include "base/spin_lock.h"
#include "hsa/buffer.h"
#include "hsa/device.h"

namespace coxa::graph {

// It returns to its device's pool when destroyed, so its owner must outlive the work that reads it.
class ArgumentBlock {
 public:
  // The blocks of one size. Any thread may call.
  struct Shelf {
    std::byte* take();
    Status restock(const Device& device, size_t size);

    SpinLock lock;
    std::vector<std::byte*> spare;
    std::vector<hsa::Buffer> slabs;
  };
  // Sizes go up by lines to the largest fine one, and by powers of two beyond.
  static constexpr size_t kLine = 64, kLargestFine = kKiB;
  using Shelves = std::array<Shelf, kLargestFine / kLine + 65>;

  ArgumentBlock() = default;
  // `alignment` is a power of two. No two blocks share a cache line.
  static Result<ArgumentBlock> allocate(const Device& device, size_t size, size_t alignment);

  ArgumentBlock(ArgumentBlock&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), shelf_(std::exchange(other.shelf_, nullptr)) {}
  ArgumentBlock& operator=(ArgumentBlock other) noexcept {
    std::swap(data_, other.data_);
    std::swap(shelf_, other.shelf_);
    return *this;
  }
  ~ArgumentBlock() {
    if (data_) give_back();
  }

  std::byte* data() const { return data_; }

 private:
  void give_back();

  std::byte* data_ = nullptr;
  Shelf* shelf_ = nullptr;
};

}  // namespace coxa::graph
