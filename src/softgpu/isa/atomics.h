// The atomic operations, on host memory.
#pragma once

#include <cstdint>

#include "softgpu/isa/ir.h"

namespace coxa::isa {

// Updates the aligned word or pair of words at `place`, and returns what it held. `contended` says whether another
// thread can reach it, as none can reach a workgroup's LDS.
uint64_t update_atomically(const Access& access, void* place, uint64_t data, uint64_t second, bool contended);

}  // namespace coxa::isa
