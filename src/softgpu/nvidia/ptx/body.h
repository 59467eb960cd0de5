// The statements of a kernel's function.
#pragma once

#include "softgpu/nvidia/ptx/emitter.h"

namespace coxa::ptx {

// Throws Refusal.
std::string write_body(Emitter& e);

}  // namespace coxa::ptx
