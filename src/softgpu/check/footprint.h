// Where the lanes of one access reach. Most waves reach consecutive addresses or repeat a few, so an access is checked
// by runs and not by lanes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "softgpu/cpu/access.h"
#include "softgpu/cpu/lanes.h"
#include "softgpu/isa/memory.h"

namespace coxa::check {

// Of a flat address.
inline bool is_shared(uint64_t address) { return address >> 32 == isa::kSharedAperture >> 32; }
inline bool is_private(uint64_t address) { return address >> 32 == isa::kPrivateAperture >> 32; }

// What `lane` and some lanes after it reach.
struct Run {
  uint64_t address;
  uint32_t size;
  uint32_t lane;
};
using Runs = std::array<Run, isa::kMaxLanes>;

// Lanes that each reach `bytes` at `origin` plus their offset.
struct Footprint {
  uint64_t origin = 0;
  uint64_t lanes = 0;   // less most of those that repeat another's address
  uint64_t starts = 0;  // the lanes that begin a run
  uint32_t bytes = 0;
  uint32_t least = 0, most = 0;  // of the offsets
  alignas(32) std::array<uint32_t, isa::kMaxLanes> offsets;

  static Footprint of_range(uint64_t address, uint32_t size) { return {address, 1, 1, size, 0, 0, {}}; }

  // From the lowest byte to the highest, with any gaps.
  uint64_t begin() const { return origin + least; }
  uint64_t extent() const { return uint64_t{most} - least + bytes; }

  template <class Visit>
  [[gnu::always_inline]] void for_each_run(Visit visit) const {
    const uint64_t continued = (lanes & ~starts) >> 1;
    cpu::for_each_lane(starts, [&](uint32_t lane) {
      visit(Run{origin + offsets[lane], (1 + std::countr_one(continued >> lane)) * bytes, lane});
    });
  }
  std::span<const Run> runs(Runs& room) const;
};

// The access in hand. It keeps its addresses after the instruction has overwritten their registers.
class Reach {
 public:
  void take(const cpu::Wave& wave, const isa::Access& access, const cpu::Addresses& addresses);

  // Those that take part, as cpu::flat_addresses() has them.
  uint64_t lanes() const { return lanes_; }
  uint64_t distinct_lanes() const { return compact_ ? footprint_.lanes : lanes_; }
  uint32_t first_lane() const { return std::countr_zero(lanes_); }
  uint64_t address(uint32_t lane) const {
    return compact_ ? footprint_.origin + footprint_.offsets[lane] : flat_[lane];
  }

  // Null if the lanes' addresses differ in their upper words.
  const Footprint* footprint() const { return compact_ ? &footprint_ : nullptr; }
  std::span<const Run> runs(Runs& room) const;

 private:
  void take_flat(const cpu::Wave& wave, const isa::Access& access, const cpu::Addresses& addresses);

  Footprint footprint_;
  uint64_t lanes_ = 0;
  bool compact_ = false;
  std::array<uint64_t, isa::kMaxLanes> flat_;
};

}  // namespace coxa::check
