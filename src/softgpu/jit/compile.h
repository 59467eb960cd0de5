// From a unit to code that the host can run.
#pragma once

#include <memory>
#include <string>

#include "softgpu/compiler/unit.h"
#include "softgpu/jit/backend.h"

namespace coxa::jit {

struct CompiledUnit {
  std::shared_ptr<const NativeCode> code;  // null if there is a problem, or if it was only looked for
  Resources resources;
  bool was_cached = false;
  std::string problem;
};

// What to do if the cache lacks it. Compilations in turn leave half of the cores to the kernels.
enum class Effort : uint8_t { look_up, compile_in_turn, compile_now };

// Any thread may call, even while the process exits.
CompiledUnit compile(const Unit& unit, Effort effort);

// Loading a library waits for the loader's lock, which a thread that waits for a kernel may hold. So whoever will
// compile while kernels wait must call this first.
void load_backend();

}  // namespace coxa::jit
