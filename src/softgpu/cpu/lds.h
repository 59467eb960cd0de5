// A workgroup's LDS. A load beyond it gives zero, so it lies between zeros that a whole wave's load may stray into.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/targets.h"
#include "softgpu/cpu/lazy_memory.h"

namespace coxa::cpu {

class Lds {
 public:
  static constexpr uint32_t kMargin = 4096;

  // Of any target that runs code.
  static constexpr uint32_t kMostBytes = info(std::ranges::max(kRunnableTargets, {}, [](Target target) {
                                           return info(target).unit.lds_bytes;
                                         })).unit.lds_bytes;

  // Always the same address; null if the host has no memory.
  uint8_t* resize(uint32_t bytes) {
    if (!memory_.reserve(kMostBytes + 2 * kMargin)) return nullptr;
    uint8_t* const start = memory_.as<uint8_t>() + kMargin;
    // Even zeros are written, since a masked load from a page that has never been touched is very slow.
    if (bytes != bytes_) {
      if (std::exchange(bytes_, bytes) == 0) std::memset(start - kMargin, 0, kMargin);
      std::memset(start + bytes, 0, kMargin);
    }
    return start;
  }

 private:
  LazyMemory memory_;
  uint32_t bytes_ = 0;
};

}  // namespace coxa::cpu
