// Carries out the abstract machine's matrix products. The interpreter and the JIT both call this.
#pragma once

#include <cstdint>

#include "softgpu/cpu/isa_names.h"
#include "softgpu/isa/ir.h"

namespace coxa::cpu {

struct Wave;

void multiply(Wave& wave, const MatrixProduct& product);

}  // namespace coxa::cpu
