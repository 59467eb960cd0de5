// A GPU has no atomics on less than a word. For a smaller item a compiler takes the aligned word around it, and leaves
// the other bytes as they are; those may be a neighbour's, unwritten, or past the end of the allocation.
#pragma once

#include "softgpu/cpu/wave.h"

namespace coxa::check {

// A bit for each byte that has any of these bits.
uint64_t bytes_with_any(uint64_t bits);

// Whether the lane's access has the form of such an atomic, or of the load that starts its loop.
bool may_be_widened(const isa::Access& access, uint64_t address);

// As bits, the bytes that the lane's atomic may change, and those whose new value does not depend on the old.
uint64_t changed_bytes(const cpu::Wave& wave, const isa::Access& access, uint32_t lane);
uint64_t replaced_bytes(const cpu::Wave& wave, const isa::Access& access, uint32_t lane);

}  // namespace coxa::check
