// One dispatch on its way to the card: it waits for its translation, for a context that has that, and then for its end.
#pragma once

#include "softgpu/nvidia/engine.h"

namespace coxa::nvidia {

// As far as it follows from the packet.
ptx::Shape shape_of(const hsa_kernel_dispatch_packet_t& packet);

std::shared_ptr<isa::Execution> make_execution(Engine& engine, const isa::Dispatch& dispatch);

}  // namespace coxa::nvidia
