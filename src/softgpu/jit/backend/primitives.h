// The abstract machine's primitives in LLVM's terms.
#pragma once

#include <vector>

#include "softgpu/jit/abi.h"
#include "softgpu/jit/backend/builder.h"

namespace coxa::jit {

// The operands are all scalars, or all vectors of one length.
Value emit_primitive(Builder& builder, const Node& node, const std::vector<Value>& operands);

// With AVX-512, and for vectors, the routine is one instruction.
Value emit_ldexp(Builder& builder, Value x, Value exponent);

}  // namespace coxa::jit
