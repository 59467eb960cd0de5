// The JIT, as the CPU's engine uses it.
#pragma once

#include <memory>

#include "base/settings.h"
#include "softgpu/interpreter/executor.h"

namespace coxa::jit {

// As interpreter::make_executor(), which it is for Engine::interpreter. Engine::automatic compiles what proves hot, and
// Engine::jit all that it can.
std::unique_ptr<cpu::Executor> make_executor(Target target, const cpu::HostMemory& memory, isa::Services& services,
                                             Engine choice);

}  // namespace coxa::jit
