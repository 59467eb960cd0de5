// Gives each live node a block, and a place in it.
#pragma once

#include "softgpu/compiler/graph.h"

namespace coxa::ptx {

struct Schedule {
  std::vector<compiler::BlockId> block_of;       // by node; kNone if it is not live
  std::vector<std::vector<compiler::Id>> nodes;  // by block
};

// It keeps to the machine code's order, which AMD's compiler chose to hide latency and to spare registers.
Schedule schedule(const compiler::Graph& graph);

}  // namespace coxa::ptx
