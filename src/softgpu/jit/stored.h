// Units and their resources as bytes for the cache, which hold no address. Only the same build may read them.
#pragma once

#include <string>
#include <string_view>

#include "softgpu/compiler/unit.h"
#include "softgpu/jit/abi.h"

namespace coxa::jit {

// All that the meaning of its compiled code depends on. Which blocks are rare only affects its speed.
std::string describe(const Unit& unit);

// The two units must have the same description.
std::string store(Resources resources, const Unit& unit);
Resources restore(std::string_view bytes, const Unit& unit);

}  // namespace coxa::jit
