// The GPUs, as a HIP program sees them.
#pragma once

#include <hip/hip_runtime_api.h>

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"

namespace coxa::tools {

// Starts the runtime. The failure's message says why there is no GPU.
Result<std::vector<hipDeviceProp_t>> find_devices();

// Runs a HIP call, and makes what the runtime says of a failure the message, instead of letting it be printed.
// `remarks` gets whatever else it says.
Status explained(const std::function<hipError_t()>& call, std::string* remarks = nullptr);

}  // namespace coxa::tools
