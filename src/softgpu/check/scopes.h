// Whom an atomic or volatile access is made visible to, as far as its instruction says.
#pragma once

#include "base/targets.h"
#include "softgpu/isa/memory.h"

namespace coxa::check {

enum class Visibility : uint8_t { workgroup, device, everyone };

// On a target whose instruction is the same for several scopes, it is the widest of them.
Visibility visibility_of(Target target, const isa::Memory& memory, uint64_t pc);

bool marks_atomic_stores(Target target);

}  // namespace coxa::check
