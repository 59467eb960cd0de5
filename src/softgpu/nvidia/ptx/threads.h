// Running each lane as a thread of its own, which spares divergent loops their arithmetic on masks.
#pragma once

#include <map>

#include "softgpu/nvidia/ptx/schedule.h"

namespace coxa::ptx {

// The graph with a condition for each lane in place of every mask, if that pays and gives the results of a wave in
// lockstep. All of a wave's threads must meet before each store. Every wave must be whole.
std::optional<compiler::Graph> separate_lanes(compiler::Graph graph);

// One copy of a block, in which some conditions are known.
struct Copy {
  compiler::BlockId block;
  std::map<compiler::Id, bool> known;  // on the way in
  std::array<uint32_t, 2> successors;  // copies; kNone for a way that it never takes
};

// Without `specialises`, a copy of each block. With it, more of those that only pass masks on, so that a thread that
// leaves a loop jumps straight to where it next has work.
std::vector<Copy> copy_blocks(const compiler::Graph& graph, const Schedule& plan, bool specialises);

}  // namespace coxa::ptx
