// Unset bits in a matrix product. The edge tiles of a matrix often have unset rows or columns, whose results are
// dropped.
#pragma once

#include "softgpu/check/unset/taint_map.h"
#include "softgpu/cpu/wave.h"

namespace coxa::check {

// Does to the taints what the product is about to do to the wave's registers.
void follow_product(TaintMap& taints, const cpu::Wave& wave, const isa::MatrixProduct& product);

}  // namespace coxa::check
