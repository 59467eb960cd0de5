// The interpreter, as the CPU's engine uses it.
#pragma once

#include <memory>

#include "base/targets.h"
#include "softgpu/cpu/executor.h"
#include "softgpu/cpu/host_memory.h"

namespace coxa::interpreter {

// `memory` and `services` must outlive it.
std::unique_ptr<cpu::Executor> make_executor(Target target, const cpu::HostMemory& memory, isa::Services& services);

}  // namespace coxa::interpreter
