// From a block of the abstract machine to the interpreter's steps.
#pragma once

#include <vector>

#include "softgpu/interpreter/step.h"
#include "softgpu/isa/ir.h"

namespace coxa::interpreter {

// The steps point into the block's accesses, products and tables, but not into its nodes.
// If `observed`, they call the workgroup's observer, and need the whole block.
std::vector<Step> make_steps(const Block& block, bool observed = false);

}  // namespace coxa::interpreter
