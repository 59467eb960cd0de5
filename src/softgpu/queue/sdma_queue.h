// A queue of the copy engine (SDMA).
#pragma once

#include <memory>

#include "softgpu/queue/queue.h"

namespace coxa::softgpu {

// Throws MemoryFault if the GPU cannot reach the ring or its pointers.
std::unique_ptr<Queue> make_sdma_queue(Gpu& gpu, const kfd::CreateQueue& args);

}  // namespace coxa::softgpu
