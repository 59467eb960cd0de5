#include "softgpu/check/allocations.h"

#include <algorithm>

#include "base/bits.h"

namespace coxa::check {
namespace {

constexpr uint64_t kNear = 16 * kMiB;

}  // namespace

void Allocations::erase_overlaps(uint64_t begin, uint64_t end) {
  for (auto entry = by_end_.upper_bound(begin); entry != by_end_.end() && entry->second->info.address < end;)
    entry = by_end_.erase(entry);
  ++generation_;
}

void Allocations::add(AllocationRef allocation) {
  const std::scoped_lock lock(mutex_);
  const uint64_t end = allocation->end();
  erase_overlaps(allocation->info.address, end);
  by_end_[end] = std::move(allocation);
}

void Allocations::free(const Allocation& allocation, uint32_t host_stack) {
  auto record = std::make_shared<Allocation>();
  record->info = allocation.info;
  record->info.freed_at = host_stack;
  record->staging_may_reuse = allocation.staging_may_reuse;
  const std::scoped_lock lock(mutex_);
  const auto found = by_end_.find(allocation.end());
  if (found != by_end_.end() && found->second.get() == &allocation) found->second.swap(record);
  ++generation_;
}

void Allocations::erase(uint64_t begin, uint64_t end) {
  const std::scoped_lock lock(mutex_);
  erase_overlaps(begin, end);
}

// What was freed there belonged to memory that has gone.
void Allocations::add_arena(uint64_t address, uint64_t size) {
  const std::scoped_lock lock(mutex_);
  arenas_[address + size] = address;
  erase_overlaps(address, address + size);
}

void Allocations::remove_arena(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const auto found = arenas_.upper_bound(address);
  if (found == arenas_.end() || found->second != address) return;
  for (auto entry = by_end_.upper_bound(address); entry != by_end_.end() && entry->first <= found->first;)
    entry = entry->second->history ? by_end_.erase(entry) : std::next(entry);
  arenas_.erase(found);
  ++generation_;
}

Extent Allocations::find(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  Extent extent = {0, UINT64_MAX};
  // Narrows the extent to the entry that holds the address, or else to the gap that does.
  const auto narrow = [&](const auto& entries, auto begin_of) {
    const auto next = entries.upper_bound(address);
    const bool inside = next != entries.end() && begin_of(next->second) <= address;
    if (next != entries.end()) extent.end = std::min(extent.end, inside ? next->first : begin_of(next->second));
    if (inside || next != entries.begin())
      extent.begin = std::max(extent.begin, inside ? begin_of(next->second) : std::prev(next)->first);
    return inside ? next : entries.end();
  };
  const auto found = narrow(by_end_, [](const AllocationRef& allocation) { return allocation->info.address; });
  if (found != by_end_.end()) extent.allocation = found->second;
  extent.in_arena = narrow(arenas_, [](uint64_t begin) { return begin; }) != arenas_.end();
  return extent;
}

AllocationRef Allocations::nearest(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto next = by_end_.upper_bound(address);
  if (next != by_end_.end() && next->second->info.address <= address) return next->second;
  const uint64_t ahead = next == by_end_.end() ? UINT64_MAX : next->second->info.address - address;
  const uint64_t behind = next == by_end_.begin() ? UINT64_MAX : address - std::prev(next)->first;
  if (std::min(ahead, behind) > kNear) return nullptr;
  return (behind <= ahead ? std::prev(next) : next)->second;
}

}  // namespace coxa::check
