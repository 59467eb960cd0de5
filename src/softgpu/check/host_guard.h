// Catches the host touching managed or pinned memory that work it has not waited for is using.
//
// The host's loads and stores show only as faults. So between two HIP calls, if that work has in fact finished, pages
// that it used are protected. A system call that met such a page would fail, so a page is protected only if every touch
// of it would be a mistake: the work has used all of its bytes, and has set no flag from which the host could know
// more.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "softgpu/check/findings.h"
#include "softgpu/check/history/page_bits.h"
#include "softgpu/check/order.h"

namespace coxa::check {

// Where plain accesses have been in an allocation that the host can reach. Any thread may call.
class PageUses {
 public:
  PageUses(uint64_t base, uint64_t size) : base_(base), reads_(base, size), writes_(base, size) {}

  // Whether it is the first since clear().
  bool add(uint32_t operation, bool writes, const Footprint& print);

 private:
  friend class HostGuard;

  void clear() {
    first_ = UINT64_MAX;
    last_ = 0;
  }

  const uint64_t base_;
  PageBits reads_, writes_;
  // The pages between these may have been used by work that the host has not waited for.
  std::atomic<uint64_t> first_ = UINT64_MAX, last_ = 0;
};

// Any thread may call.
class HostGuard {
 public:
  HostGuard(Order& order, Sites& sites, Findings& findings) : order_(order), sites_(sites), findings_(findings) {}

  void add_use(const AllocationRef& allocation, uint32_t operation, bool writes, const Footprint& print);
  // Work has written something that the host may be polling.
  void note_flag() { has_flags_.store(true, std::memory_order_relaxed); }

  // Only while no work is queued, and no thread is in a HIP call.
  void protect();
  // Also reports what has been caught.
  void lift();

  // For the handler of SIGSEGV. Whether the instruction should be tried again.
  bool catch_fault(uint64_t address, bool writes, uint64_t pc);

 private:
  struct Range {
    AllocationRef allocation;
    uint64_t begin, end;
    int protection;
  };
  struct Touch {
    AllocationRef allocation;
    uint64_t address;
    bool writes;
    uint32_t host_stack;
  };

  // These need the lock.
  void protect(const AllocationRef& allocation, const Knowledge& known);
  void unprotect();
  void report(const Touch& touch);

  Order& order_;
  Sites& sites_;
  Findings& findings_;
  std::atomic<bool> has_flags_ = false;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Allocation>> used_;  // since the host last waited for their users
  std::vector<Range> protected_;
  uint64_t rounds_ = 0;  // of protection
  std::optional<Touch> caught_;
};

}  // namespace coxa::check
