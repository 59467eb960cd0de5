#include "softgpu/check/host_guard.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "base/atomics.h"
#include "base/bits.h"
#include "softgpu/cpu/host_faults.h"

namespace coxa::check {
namespace {

constexpr uint64_t kPageBytes = PageBits::kPageBytes;

// Every HIP call pays for what is protected, so it is only this many pages at each end of what was used of an
// allocation, in the last few allocations.
constexpr uint64_t kPagesAtEachEnd = 32;
constexpr size_t kMostAllocations = 16;

}  // namespace

bool PageUses::add(uint32_t operation, bool writes, const Footprint& print) {
  (writes ? writes_ : reads_).add(operation, print);
  const uint64_t first = (print.begin() - base_) / kPageBytes;
  const uint64_t last = (print.begin() - base_ + print.extent() - 1) / kPageBytes;
  raise_to(last_, last);
  uint64_t seen = first_;
  while (seen > first && !first_.compare_exchange_weak(seen, first)) continue;
  return seen == UINT64_MAX;
}

void HostGuard::add_use(const AllocationRef& allocation, uint32_t operation, bool writes, const Footprint& print) {
  if (!allocation->page_uses->add(operation, writes, print)) return;
  const std::scoped_lock lock(mutex_);
  used_.push_back(allocation);
}

void HostGuard::protect() {
  const std::scoped_lock lock(mutex_);
  if (used_.empty() && !has_flags_) return;
  const Knowledge known = order_.known_to_host();
  if (order_.host_knows_all()) has_flags_ = false;
  size_t left = used_.size();
  std::erase_if(used_, [&](const std::weak_ptr<Allocation>& used) {
    const AllocationRef allocation = used.lock();
    const bool stays = left-- <= kMostAllocations && allocation && !allocation->is_freed &&
                       !allocation->history->is_wholly_before(known);
    if (stays && !has_flags_) protect(allocation, known);
    if (!stays && allocation) allocation->page_uses->clear();
    return !stays;
  });
  if (protected_.empty()) return;
  ++rounds_;
  cpu::catch_host_faults();
  for (const Range& range : protected_) mprotect(pointer_to(range.begin), range.end - range.begin, range.protection);
}

void HostGuard::protect(const AllocationRef& allocation, const Knowledge& known) {
  const PageUses& uses = *allocation->page_uses;
  const auto is_in_use = [&](const PageBits& bits, uint64_t page) {
    return !known.has_whole(order_.operations(), bits.coverer(page));
  };
  for (uint64_t page = uses.first_, last = uses.last_; page <= last; ++page) {
    if (page == uses.first_ + kPagesAtEachEnd && last - page >= kPagesAtEachEnd) page = last + 1 - kPagesAtEachEnd;
    const bool is_written = is_in_use(uses.writes_, page);
    if (!is_written && !is_in_use(uses.reads_, page)) continue;
    const uint64_t begin = allocation->info.address + page * kPageBytes;
    const Range range = {allocation, begin, begin + kPageBytes, is_written ? PROT_NONE : PROT_READ};
    Range* before = protected_.empty() ? nullptr : &protected_.back();
    if (before && before->end == begin && before->protection == range.protection && before->allocation == allocation) {
      before->end = range.end;
    } else {
      protected_.push_back(range);
    }
  }
}

void HostGuard::unprotect() {
  for (const Range& range : std::exchange(protected_, {}))
    mprotect(pointer_to(range.begin), range.end - range.begin, PROT_READ | PROT_WRITE);
}

void HostGuard::lift() {
  const std::scoped_lock lock(mutex_);
  unprotect();
  if (const std::optional<Touch> touch = std::exchange(caught_, std::nullopt)) report(*touch);
}

// The handler's stack may be small, so the report waits. Another thread's fault may have ended the protection since
// this one's, so each tries once more in each round.
bool HostGuard::catch_fault(uint64_t address, bool writes, uint64_t pc) {
  thread_local uint64_t retried_round = 0;
  const std::scoped_lock lock(mutex_);
  const auto range =
      std::ranges::find_if(protected_, [&](const Range& r) { return address - r.begin < r.end - r.begin; });
  if (range == protected_.end()) return std::exchange(retried_round, rounds_) != rounds_;
  caught_ = {range->allocation, address, writes, sites_.host_stack(pc)};
  unprotect();
  return true;
}

void HostGuard::report(const Touch& touch) {
  const AllocationInfo& info = touch.allocation->info;
  if (touch.address >= touch.allocation->end() || sites_.is_in_runtime(touch.host_stack)) return;
  const Knowledge known = order_.known_to_host();
  const uint32_t operation = order_.add_note({.kind = Operation::Kind::host_access, .host_stack = touch.host_stack});
  HappensBefore view(order_.operations(), operation, known);
  const uint64_t offset = touch.address - info.address;
  for (const Conflict& conflict : touch.allocation->history->settle().unordered_accesses(view, offset, offset + 1)) {
    if (!touch.writes && !conflict.earlier_writes) continue;
    return findings_.report({.kind = Finding::Kind::host_access,
                             .address = touch.address,
                             .access = {view.now, touch.writes},
                             .earlier = {conflict.earlier, conflict.earlier_writes},
                             .detail = "the host has not waited for that work"},
                            info);
  }
}

}  // namespace coxa::check
