// The CPU's engines carry out the abstract machine, so they use its names as their own.
#pragma once

#include "softgpu/isa/ir.h"

namespace coxa::cpu {

using namespace isa;

}  // namespace coxa::cpu
