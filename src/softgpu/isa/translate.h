// From machine code to blocks of the abstract machine.
#pragma once

#include <cstdint>
#include <span>

#include "base/targets.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/memory.h"

namespace coxa::isa {

// The block that begins at `start`, where `code` lies. It runs to the first instruction that changes control, or to the
// last that `code` holds whole. Bad code is no error here: the block's exit reports it, should a wave get that far.
// Every node of the result is needed, and a branch that can go only one way is a jump, unless it is a call.
// The branch of a loop that only spins is a wait.
Block translate(Target target, Location start, std::span<const uint32_t> code);

// Likewise from a GPU's memory, going no further than `end` or 1 KiB.
Block translate(Target target, const Memory& memory, Location start, uint64_t end = UINT64_MAX);

}  // namespace coxa::isa
