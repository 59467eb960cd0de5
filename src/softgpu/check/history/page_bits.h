// For each page of an allocation, the bytes that the last operation to come there has reached.
#pragma once

#include "base/spin_lock.h"
#include "softgpu/check/footprint.h"
#include "softgpu/check/history/bitmaps.h"

namespace coxa::check {

// Any thread may call.
class PageBits {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  PageBits(uint64_t base, uint64_t size);

  // False if the operation has reached any of the bytes already.
  bool add(uint32_t operation, const Footprint& print);
  // The last operation, if it has reached all of the allocation's bytes in that page. Otherwise zero.
  uint32_t coverer(uint64_t page) const;

 private:
  static constexpr uint64_t kWords = kPageBytes / 64;

  struct Page {
    SpinLock lock;
    uint32_t operation;
    std::array<uint64_t, kWords> words;
  };

  const uint64_t base_, size_;
  const Zeroed<Page> pages_;
};

}  // namespace coxa::check
