// What the checker remembers about each byte of an allocation: whether it was written, and who last touched it.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/spin_lock.h"
#include "softgpu/check/happens_before.h"
#include "softgpu/check/runs.h"

namespace coxa::check {

// An earlier access that nothing orders before the present one, where at least one of them writes and one is plain.
struct Conflict {
  Stamp earlier;
  bool earlier_writes;
  uint64_t offset, size;
};

// It takes memory only for pages that are touched, and in each, only as finely as the accesses cut it.
// Offsets are from the start of the allocation. With Users::many any thread may call, and each page has a lock.
class Shadow {
 public:
  enum class Users : uint8_t { one, many };  // threads at a time

  // With `starts_written`, no byte is ever unwritten.
  Shadow(uint64_t size, bool starts_written, Users users = Users::many);
  ~Shadow();

  // Each records the access of `view.now`, and appends its conflicts. Each returns whether every byte had been written.
  // A marked read is not recorded, since the only store that it could race with may be a flag's.
  bool read(HappensBefore& view, uint64_t offset, uint64_t size, std::vector<Conflict>& conflicts);
  bool write(HappensBefore& view, uint64_t offset, uint64_t size, std::vector<Conflict>& conflicts);

  struct Progress {
    size_t runs;
    bool written;  // every byte of the last of them
  };
  // The same for an instruction's runs, which all lie in the allocation at `base` and have `bytes` for each lane. It
  // stops after one that has conflicts or an unwritten byte, and leaves `view` aimed at the last that it took.
  Progress read(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                std::vector<Conflict>& conflicts);
  Progress write(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                 std::vector<Conflict>& conflicts);
  // Starts to fetch the runs' records, so that scattered lanes wait for memory together and not in turn.
  void prefetch(std::span<const Run> runs, uint64_t base) const;

  // The conflicts of a free: one for each site that has any.
  std::vector<Conflict> unordered_accesses(HappensBefore& view) const;

  // A bit for each of the 64 bytes from `offset`, set if it was written.
  uint64_t written(uint64_t offset) const;
  // Makes the bytes that `bytes` names in that way unwritten.
  void unwrite(uint64_t offset, uint64_t bytes);
  // Makes the target of a copy unwritten wherever its source is.
  void inherit_unwritten(uint64_t offset, const Shadow& source, uint64_t source_offset, uint64_t size);
  void unwrite_all();
  void count_all_as_written() { always_written_ = true; }

 private:
  struct Page;
  class Cursor;

  Page& page_at(uint64_t offset);
  Page* find_page(uint64_t offset) const;
  std::unique_lock<SpinLock> lock(Page& page) const;
  template <auto kRecord>
  Progress record(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                  std::vector<Conflict>& conflicts);

  const uint64_t page_count_;
  // From calloc, so that the entries of a large allocation take no room until they are set.
  const std::unique_ptr<std::atomic<Page*>[], decltype(&std::free)> pages_;
  std::atomic<bool> always_written_;
  const Users users_;
};

}  // namespace coxa::check
