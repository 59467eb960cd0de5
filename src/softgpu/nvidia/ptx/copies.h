// Copies of blocks, by what a thread that goes its own way knows of its conditions when it comes to them.
#pragma once

#include <map>

#include "softgpu/nvidia/ptx/schedule.h"

namespace coxa::ptx {

using Facts = std::map<compiler::Id, bool>;

struct Copy {
  compiler::BlockId block;
  Facts known;                         // on the way in
  std::array<uint32_t, 2> successors;  // copies; kNone for a way that it never takes
};

// Which blocks may have more than one. The cheap ones only pass masks on, so with their copies a thread that leaves a
// loop jumps straight to where it next has work.
enum class Copying : uint8_t { none, cheap, all };

std::vector<Copy> copy_blocks(const compiler::Graph& graph, const Schedule& plan, Copying copying);

std::optional<bool> evaluate(const compiler::Graph& graph, compiler::Id condition, const Facts& facts);

}  // namespace coxa::ptx
