// Most waves reach consecutive addresses or repeat a few, so an access is checked by runs and not by lanes.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "softgpu/isa/memory.h"
#include "softgpu/isa/registers.h"

namespace coxa::check {

// Of a flat address.
inline bool is_shared(uint64_t address) { return address >> 32 == isa::kSharedAperture >> 32; }
inline bool is_private(uint64_t address) { return address >> 32 == isa::kPrivateAperture >> 32; }

using LaneAddresses = std::array<uint64_t, isa::kMaxLanes>;

// What `lane` and some lanes after it reach.
struct Run {
  uint64_t address;
  uint32_t size;
  uint32_t lane;
};
using Runs = std::array<Run, isa::kMaxLanes>;

// Covers the `bytes` at each of the lanes' addresses, leaving out most repeats. Without `merge`, a run is one lane's.
std::span<const Run> find_runs(const LaneAddresses& addresses, uint64_t lanes, uint32_t bytes, bool merge, Runs& room);

}  // namespace coxa::check
