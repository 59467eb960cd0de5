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
  // Only once something has been added.
  bool covers(const Stamp& access) const;

 private:
  // A group's barrier time, and then one more than each wave's time. Null if the host has no room for the table.
  std::atomic<uint32_t>* row(uint32_t wave) const;

  const uint64_t groups_;
  const uint32_t row_size_;
  std::once_flag reserved_;
  cpu::LazyMemory table_;
};

// Each belongs to the thread that checks that access.
class HappensBefore {
 public:
  // For an operation that is no kernel.
  HappensBefore(const Operations& operations, uint32_t operation, const Knowledge& known)
      : now{.operation = operation}, operations_(operations), known_{&known} {}

  // `known` is what the kernel, the workgroup and the wave have each learned.
  HappensBefore(const Operations& operations, Stamp now, uint32_t barrier_time, std::array<const Knowledge*, 3> known,
                const ReleaseTable& releases)
      : now(now),
        operations_(operations),
        barrier_time_(barrier_time),
        known_(known),
        releases_(&releases),
        informed_(known[1]->has_parts() || known[2]->has_parts()) {}

  // Whether the access, if there was one, happens before now.
  [[gnu::always_inline]] bool follows(const Stamp& access) {
    if (access.operation != now.operation)
      return access.operation == whole_[0] || access.operation == whole_[1] || access.operation == 0 || in_lds ||
             knows_of_other(access);
    if (access.group() != now.group()) return in_lds || (informed_ && knows_of_own(access));
    return access.wave == now.wave || access.time < barrier_time_ || (informed_ && knows_of_own(access));
  }

  Stamp now;
  bool in_lds = false;  // where other workgroups' stamps are merely left over

 private:
  bool knows_of_own(const Stamp& access) const;
  bool knows_of_other(const Stamp& access);

  const Operations& operations_;
  uint32_t barrier_time_ = 0;
  std::array<const Knowledge*, 3> known_;
  const ReleaseTable* releases_ = nullptr;
  bool informed_ = false;
  // The last operations found to have finished. Two, since memory often has one writer and another reader.
  std::array<uint32_t, 2> whole_ = {};
};

}  // namespace coxa::check
