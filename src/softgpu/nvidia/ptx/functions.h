// The functions that a call through a pointer may reach.
#pragma once

#include <vector>

#include "base/targets.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/memory.h"

namespace coxa::ptx {

// The addresses of code that the loaded code object around `entry` keeps in its data, or that its code computes for any
// other end than an immediate call.
std::vector<uint64_t> functions_pointed_to(Target target, const isa::Memory& memory, isa::Location entry);

}  // namespace coxa::ptx
