// The checker behind `coxa check`. The runtime tells it of memory and order, and the CPU's engine hands it dispatches.
#pragma once

#include <hsa/hsa.h>

#include "base/checker.h"
#include "softgpu/cpu/observer.h"

namespace coxa::check {

// Null unless the process is being checked.
Checker* process_checker();

// Whether the runtime has asked for it, and so tags its dispatches.
bool is_checking();

// Null unless the process is being checked, and for a dispatch with no tag, such as one of ROCR's own.
std::unique_ptr<cpu::DispatchObserver> start_dispatch(const isa::Dispatch& dispatch);

}  // namespace coxa::check
