// The program's memory, exact to the byte, and the gaps and freed blocks between.
#pragma once

#include <map>
#include <memory>
#include <shared_mutex>
#include <string>

#include "softgpu/check/history/history.h"

namespace coxa::check {

// What a report says about some memory.
struct AllocationInfo {
  const char* kind = nullptr;  // such as "device memory"; null for none
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t allocated_at = 0;  // host stacks
  uint32_t freed_at = 0;
  std::string name;  // of a variable
};

class PageUses;

struct Allocation {
  AllocationInfo info;
  bool on_device = false;               // it is the kind that runs out, so that not freeing it is worth a note
  bool staging_may_reuse = false;       // once it is freed, for the runtime's copies
  bool may_hold_flags = false;          // that the host polls
  std::atomic<bool> is_freed = false;   // by the program, which may be ahead of its streams
  std::shared_ptr<PageUses> page_uses;  // of memory that has pages of its own on the host
  std::shared_ptr<History> history;     // null once it is freed

  uint64_t end() const { return info.address + info.size; }
};
using AllocationRef = std::shared_ptr<Allocation>;

// A range of addresses that are all alike.
struct Extent {
  uint64_t begin = 0, end = 0;
  AllocationRef allocation;  // live or freed; null in a gap
  bool in_arena = false;

  bool holds(uint64_t address) const { return address - begin < end - begin; }
  History* history() const { return allocation ? allocation->history.get() : nullptr; }
};

// Any thread may call.
class Allocations {
 public:
  // It replaces whatever it overlaps.
  void add(AllocationRef allocation);
  // Leaves a record of it, until its addresses are used again.
  void free(const Allocation& allocation, uint32_t host_stack);
  void erase(uint64_t begin, uint64_t end);
  void add_arena(uint64_t address, uint64_t size);
  // Any live allocations go with it.
  void remove_arena(uint64_t address);

  Extent find(uint64_t address) const;
  // The allocation that a stray address was most likely meant for, if any is near.
  AllocationRef nearest(uint64_t address) const;

  // Advances whenever find() may give another answer.
  uint64_t generation() const { return generation_.load(std::memory_order_acquire); }

 private:
  void erase_overlaps(uint64_t begin, uint64_t end);

  mutable std::shared_mutex mutex_;
  std::map<uint64_t, AllocationRef> by_end_;
  std::map<uint64_t, uint64_t> arenas_;  // the beginning of each, by its end
  std::atomic<uint64_t> generation_ = 0;
};

}  // namespace coxa::check
