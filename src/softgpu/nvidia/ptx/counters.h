// Bounds on the counters of loops, which prove many addresses in LDS.
#pragma once

#include "softgpu/compiler/graph.h"

namespace coxa::ptx {

// Finds the phis that step from one constant to another.
void bound_counters(compiler::Graph& graph);

}  // namespace coxa::ptx
