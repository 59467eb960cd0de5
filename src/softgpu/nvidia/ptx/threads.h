// Running each lane as a thread of its own, which spares divergent loops their arithmetic on masks.
#pragma once

#include "softgpu/compiler/graph.h"

namespace coxa::ptx {

// The graph with a condition for each lane in place of every mask, if that pays and gives the results of a wave in
// lockstep. All of a wave's threads must meet before each store. Every wave must be whole.
std::optional<compiler::Graph> separate_lanes(compiler::Graph graph);

}  // namespace coxa::ptx
