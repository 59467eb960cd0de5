// The engine that a software GPU runs kernels with.
#pragma once

#include <memory>

#include "base/settings.h"
#include "softgpu/isa/execution.h"

namespace coxa::jit {

// As isa::make_engine(), which it is for Engine::interpreter. Engine::automatic compiles what proves hot, and
// Engine::jit all that it can.
std::unique_ptr<isa::Engine> make_engine(isa::Target target, const isa::Memory& memory, isa::Services& services,
                                         Engine choice);

}  // namespace coxa::jit
