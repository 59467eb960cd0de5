// Who last touched each byte of an allocation.
#pragma once

#include <atomic>
#include <vector>

#include "base/spin_lock.h"
#include "softgpu/check/footprint.h"
#include "softgpu/check/happens_before.h"
#include "softgpu/check/history/written_bytes.h"

namespace coxa::check {

// An earlier access that the present one may not see or follow, where at least one of them writes.
struct Conflict {
  Stamp earlier;
  bool earlier_writes;
  uint64_t offset, size;
};

// It takes memory only for pages that are touched, and in each, only as finely as the accesses cut it.
// Offsets are from the start of the allocation. With Users::many any thread may call, and each page has a lock.
class Shadow {
 public:
  Shadow(uint64_t size, Users users);
  ~Shadow();

  // Records the access of `view.now` for runs that all lie in the allocation at `base` and have `bytes` for each lane.
  // It stops after one that has conflicts, leaves `view` aimed at that, and returns how many it took.
  // Two marked accesses do not conflict. A marked read is not recorded, since the only store that it could race with
  // may be a flag's.
  size_t check(HappensBefore& view, bool writes, std::span<const Run> runs, uint64_t base, uint32_t bytes,
               std::vector<Conflict>& conflicts);
  // The same for an access that is known to have none.
  void mark(HappensBefore& view, bool writes, std::span<const Run> runs, uint64_t base, uint32_t bytes);
  // Appends the marked writes that nothing orders before the runs, as check() would.
  size_t find_updates(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                      std::vector<Conflict>& conflicts);

  // The accesses to those bytes that nothing orders before now: one for each site that has any.
  std::vector<Conflict> unordered_accesses(HappensBefore& view, uint64_t begin, uint64_t end) const;

 private:
  struct Page;

  Page& page_at(uint64_t offset);
  Page* find_page(uint64_t offset) const;
  std::unique_lock<SpinLock> lock(Page& page) const;
  void prefetch(std::span<const Run> runs, uint64_t base) const;
  template <auto kVisit>
  size_t visit(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
               std::vector<Conflict>& conflicts);

  const uint64_t page_count_;
  const Zeroed<std::atomic<Page*>> pages_;
  const Users users_;
};

}  // namespace coxa::check
