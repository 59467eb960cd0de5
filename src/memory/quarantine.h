// What the allocators do for the checker, so that a stray access does not land in another allocation.
#pragma once

#include <algorithm>
#include <functional>

#include "base/bits.h"
#include "base/checker.h"

namespace coxa {

// The size with room for a gap after it, if there is a checker.
inline size_t with_red_zone(size_t size) {
  if (!checker) [[likely]]
    return size;
  return std::max(size, size + std::clamp<size_t>(size, 256, kMiB));
}

// Keeps freed memory from being used again: calls `release` once much more has been freed. Only with a checker.
void quarantine(size_t bytes, std::function<void()> release);
void empty_quarantine();

}  // namespace coxa
