// An atomic load from LDS is the same instruction as a plain one. But a compiler moves a plain load out of a loop that
// changes neither its address nor any memory, so one that is still in such a loop is polling a flag.
#pragma once

#include "base/targets.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/memory.h"

namespace coxa::check {

bool polls(Target target, const isa::Memory& memory, isa::Location load);

}  // namespace coxa::check
