// Which lane each lane reads under a data-parallel (DPP) control.
#pragma once

#include <cstdint>
#include <optional>

#include "softgpu/isa/instruction.h"
#include "softgpu/isa/ir.h"

namespace coxa::isa {

struct DppPattern {
  LaneTable source{};
  uint64_t has_source = 0;  // lanes whose source lies within their row or wave
  uint64_t enabled = 0;     // lanes that the row and bank masks let be written
};

// Nothing if the target has no such control.
std::optional<DppPattern> dpp_pattern(const Dpp& dpp, DppControls controls);

}  // namespace coxa::isa
