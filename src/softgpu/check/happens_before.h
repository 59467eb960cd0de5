// Happens-before, as one wave or one transfer sees it at one moment.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "softgpu/check/knowledge.h"
#include "softgpu/cpu/lazy_memory.h"

namespace coxa::check {

// The latest release of each wave of a running kernel, for Knowledge::has_all_releases(). Any thread may call.
class ReleaseTable {
 public:
  ReleaseTable(uint64_t groups, uint32_t waves_per_group);

  void add(const Release& release);
  // The writes of that wave's workgroup before `time` have been sent on to the whole device.
  void add_fence(uint32_t wave, uint32_t time);
  void count_all_as_fenced() { all_are_fenced_.store(true, std::memory_order_relaxed); }
  // Only once a release has been added.
  bool covers(const Stamp& access) const;
  bool is_fenced(const Stamp& write) const;

 private:
  // A workgroup's row has these, and then one more than each wave's time.
  enum Column : uint8_t { kBarrierTime, kFenceTime, kFirstWave };

  // Null if the host has no room for the table.
  std::atomic<uint32_t>* row(uint32_t wave) const;
  std::atomic<uint32_t>* make_row(uint32_t wave);

  const uint64_t groups_;
  const uint32_t row_size_;
  std::atomic<bool> all_are_fenced_ = false;
  std::once_flag reserved_;
  cpu::LazyMemory table_;
};

// Each belongs to the thread that checks that access.
class HappensBefore {
 public:
  // For an operation that is no kernel.
  HappensBefore(const Operations& operations, uint32_t operation, const Knowledge& known)
      : now{.operation = operation}, operations_(operations), known_{&known} {}

  // `known` is what the kernel, the workgroup and the wave have each learned, and `fenced` what the workgroup had
  // learned by its last fence.
  HappensBefore(const Operations& operations, const Moment& moment, std::array<const Knowledge*, 3> known,
                const Knowledge& fenced, const ReleaseTable& releases)
      : now(moment.stamp),
        operations_(operations),
        barrier_time_(moment.barrier_time),
        known_(known),
        fenced_(&fenced),
        releases_(&releases),
        informed_(known[1]->has_parts() || known[2]->has_parts()) {}

  Moment moment() const { return {now, barrier_time_}; }
  void move_to(const Moment& moment) {
    now = moment.stamp;
    barrier_time_ = moment.barrier_time;
  }

  // Whether the access, if there was one, happens before now.
  [[gnu::always_inline]] bool follows(const Stamp& access) {
    if (access.operation != now.operation)
      return access.operation == whole_[0] || access.operation == whole_[1] || access.operation == 0 || in_lds ||
             knows_of_other(access);
    if (access.group() != now.group()) return in_lds || (informed_ && knows_of_own(access));
    return access.wave == now.wave || access.time < barrier_time_ || (informed_ && knows_of_own(access));
  }

  // A flag orders a plain write before another workgroup's plain read, but only fences carry the data between their
  // caches. This names the side that lacks one, for a write that happens before now.
  enum class Unfenced : uint8_t { neither, writer, reader };
  Unfenced unfenced_side(const Stamp& write) const;

  // Whether a plain read is sure to find what the plain write left.
  [[gnu::always_inline]] bool sees(const Stamp& write) {
    return follows(write) && (!informed_ || unfenced_side(write) == Unfenced::neither);
  }

  Stamp now;
  bool in_lds = false;  // where other workgroups' stamps are merely left over

 private:
  bool knows_of_own(const Stamp& access) const;
  bool knows_of_other(const Stamp& access);

  const Operations& operations_;
  uint32_t barrier_time_ = 0;
  std::array<const Knowledge*, 3> known_;
  const Knowledge* fenced_ = nullptr;
  const ReleaseTable* releases_ = nullptr;
  bool informed_ = false;
  // The last operations found to have finished. Two, since memory often has one writer and another reader.
  std::array<uint32_t, 2> whole_ = {};
};

}  // namespace coxa::check
