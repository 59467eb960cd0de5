// From a unit to code that the host can run.
#pragma once

#include <memory>
#include <string>

#include "softgpu/compiler/graph.h"
#include "softgpu/compiler/unit.h"
#include "softgpu/jit/backend.h"

namespace coxa::jit {

struct CompiledUnit {
  Generated native;
  Resources resources;
  uint32_t frame_bytes = 0;
};

// Any thread may call; units are compiled one at a time. Check `native.code` for success.
CompiledUnit compile(const Unit& unit);

// Loading a library waits for the loader's lock, which a thread that waits for a kernel may hold. So whoever will
// compile while kernels wait must call this first.
void load_backend();

// Makes the calling thread, if it is the process's first, wait in exit() for a compilation in progress.
void finish_compiling_before_exit();

}  // namespace coxa::jit
