// AMD's compiler takes all that follows from a thread's id to differ between lanes, the number of its wave included.
#pragma once

#include "softgpu/compiler/graph.h"

namespace coxa::ptx {

// Finds the values that are the same in all lanes and the masks that hold all lanes or none, and drops such a mask
// where a branch has shown that it is not empty.
void find_whole_waves(compiler::Graph& graph);

}  // namespace coxa::ptx
