// CUDA maps a card's memory only at addresses that it has reserved. So ROCR's reservations come from one such range.
#pragma once

#include <map>
#include <mutex>

#include "softgpu/nvidia/ptx/abi.h"

namespace coxa::nvidia {

// Any thread may call.
class Window {
 public:
  static constexpr uint64_t kBytes = ptx::kWindowPages * ptx::kPageBytes;

  explicit Window(uint64_t begin) : begin(begin), next_(begin) {}

  const uint64_t begin;

  bool holds(uint64_t address, uint64_t size) const;

  // Addresses that share none of the card's pages with any others, or zero.
  uint64_t reserve(uint64_t size);

  // As munmap, of any part of any reservations.
  void release(uint64_t address, uint64_t size);

 private:
  std::mutex mutex_;
  std::map<uint64_t, uint64_t> reserved_;  // the begin of each range, by its end
  uint64_t next_;
};

}  // namespace coxa::nvidia
