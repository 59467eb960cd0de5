// Long-lived pieces of host memory that devices can reach: a node's kernel arguments, or a condition's value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/result.h"
#include "hsa/device.h"

namespace coxa::graph {

// It returns to its device's pool when destroyed, so its owner must outlive the work that reads it.
class ArgumentBlock {
 public:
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
  struct Shelf;
  struct Pool;

  void give_back();

  std::byte* data_ = nullptr;
  Shelf* shelf_ = nullptr;
};

}  // namespace coxa::graph
