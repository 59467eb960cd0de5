// The packet processor of a compute queue.
#pragma once

#include <memory>

#include "softgpu/queue/queue.h"

namespace coxa::softgpu {

// Throws MemoryFault if the GPU cannot reach the ring or its indices.
std::unique_ptr<Queue> make_aql_queue(Gpu& gpu, const kfd::CreateQueue& args);

}  // namespace coxa::softgpu
