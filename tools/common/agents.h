// Which GPUs a program started now would see, found without starting the runtime.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace coxa::tools {

// One target name for each GPU, such as "gfx942". Fails if a setting is mistyped.
Result<std::vector<std::string>> gpu_targets();

// The GPUs among the nodes of a topology folder of AMD's kernel driver, in node order.
std::vector<std::string> hardware_targets(const std::string& nodes);

}  // namespace coxa::tools
