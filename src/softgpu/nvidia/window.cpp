#include "softgpu/nvidia/window.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"

namespace coxa::nvidia {

using ptx::kPageBytes;

bool Window::holds(uint64_t address, uint64_t size) const { return fits(address - begin, size, kBytes); }

// It goes round the window, so that a pointer to freed memory stays wild for long.
uint64_t Window::reserve(uint64_t size) {
  if (size == 0 || size > kBytes) return 0;
  const uint64_t padded = align_up(size, kPageBytes);
  const std::scoped_lock lock(mutex_);
  for (uint64_t address : {next_, begin}) {
    auto after = reserved_.upper_bound(address);
    for (; after != reserved_.end() && after->second < address + padded; ++after)
      address = align_up(after->first, kPageBytes);
    if (!holds(address, padded)) continue;
    reserved_.emplace(address + align_up(size, getpagesize()), address);
    next_ = address + padded;
    return address;
  }
  return 0;
}

void Window::release(uint64_t address, uint64_t size) {
  const uint64_t end = address + align_up(size, getpagesize());
  const std::scoped_lock lock(mutex_);
  for (auto range = reserved_.upper_bound(address); range != reserved_.end() && range->second < end;) {
    if (range->second < address) reserved_.emplace(address, range->second);
    range->second = end;
    range = range->first <= end ? reserved_.erase(range) : std::next(range);
  }
  // With the padding around it, so that the system can join the free stretches into one mapping.
  const auto after = reserved_.upper_bound(address);
  const uint64_t first =
      std::max(align_down(address, kPageBytes), after == reserved_.begin() ? 0 : std::prev(after)->first);
  const uint64_t last = std::min(align_up(end, kPageBytes), after == reserved_.end() ? UINT64_MAX : after->second);
  if (mmap(pointer_to(first), last - first, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
           0) == MAP_FAILED)
    mprotect(pointer_to(first), last - first, PROT_NONE);
}

}  // namespace coxa::nvidia
