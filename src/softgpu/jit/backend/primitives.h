// The abstract machine's primitives in LLVM's terms.
#pragma once

#include <vector>

#include "softgpu/jit/abi.h"
#include "softgpu/jit/backend/builder.h"

namespace coxa::jit {

// The operands are all scalars, or all vectors of one length.
Value emit_primitive(Builder& builder, const Node& node, const std::vector<Value>& operands);

}  // namespace coxa::jit
