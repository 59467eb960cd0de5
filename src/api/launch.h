// Builds a Launch from the parameters of HIP's launch calls and kernel nodes.
#pragma once

#include "api/call.h"

namespace coxa::api {

// In blocks. As in AMD's runtime, only hipModuleLaunchKernel holds a launch to it.
constexpr uint32_t kMaxGrid[3] = {INT32_MAX, 65536, 65536};

// `kernel` is a host stub, a hipKernel_t or a hipFunction_t. The launch is not yet validated, and borrows the
// arguments.
Result<Launch> describe_launch(Call call, const Device& device, const void* kernel, dim3 grid, dim3 block,
                               size_t shared_bytes, void** arguments, void** extra = nullptr);

}  // namespace coxa::api
