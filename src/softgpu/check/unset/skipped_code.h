// A wave with no active lane jumps over code. If unset bits made a lane inactive, what matters is whether that code
// would have done more than compute.
#pragma once

#include <optional>
#include <vector>

#include "base/targets.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/memory.h"

namespace coxa::check {

// The vector registers that the code from `start` may write before it comes to `join`. Nothing if it may store, call,
// loop, wait or trap, or if it is long.
std::optional<std::vector<uint16_t>> registers_written(Target target, const isa::Memory& memory, isa::Location start,
                                                       uint64_t join);

}  // namespace coxa::check
