// Carries out the abstract machine's memory accesses, with every address checked. The interpreter and the JIT both call
// this.
#pragma once

#include <cstdint>

#include "softgpu/cpu/wave.h"
#include "softgpu/isa/ir.h"

namespace coxa::cpu {

// The arguments of an Op::access node. The arrays have an entry for each lane, or are null.
struct Addresses {
  uint64_t base = 0;
  const uint32_t* low = nullptr;
  const uint32_t* high = nullptr;
  const uint32_t* index = nullptr;
};

// Moves data between the wave's registers and memory, or raises a fault. Not for scalar loads.
void access_memory(Wave& wave, const Access& access, const Addresses& addresses);

void load_scalars(Wave& wave, const Access& access, uint64_t address);

// Where each lane would reach, with LDS and private memory in their apertures. Returns the lanes that take part: lane 0
// for a scalar load, and none that a buffer's bounds cut off.
uint64_t flat_addresses(const Wave& wave, const Access& access, const Addresses& addresses,
                        std::array<uint64_t, kMaxLanes>& flat);

// For the dispatcher's own reads. Raises a fault unless all of the bytes are there.
void read_memory(Group& group, uint64_t address, void* to, uint32_t bytes);

}  // namespace coxa::cpu
