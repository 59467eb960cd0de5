// From a plan to LLVM's intermediate form.
#pragma once

#include <llvm-c/Core.h>

#include "softgpu/jit/plan.h"

namespace coxa::jit {

// Adds an Entry to an empty module, and returns it. The code names no address, so it serves any process.
LLVMValueRef emit(const Plan& plan, LLVMModuleRef module);

}  // namespace coxa::jit
