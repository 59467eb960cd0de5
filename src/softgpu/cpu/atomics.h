// The atomic operations, on host memory.
#pragma once

#include <cstdint>

#include "softgpu/cpu/isa_names.h"
#include "softgpu/isa/ir.h"

namespace coxa::cpu {

// Updates the aligned word or pair of words at `host`, and returns what it held. `contended` says whether another
// thread can reach it, as none can reach a workgroup's LDS.
uint64_t update_atomically(const Access& access, void* host, uint64_t data, uint64_t second, bool contended);

}  // namespace coxa::cpu
