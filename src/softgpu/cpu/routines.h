// The CPU's code for the abstract machine's routines.
#pragma once

#include <cstdint>

#include "softgpu/cpu/isa_names.h"
#include "softgpu/isa/routines.h"

namespace coxa::cpu {

struct HostRoutine {
  Type result;

  // For one lane, on bits.
  uint64_t (*one)(uint64_t a, uint64_t b, uint64_t c);

  // For 32 lanes, laid out as lanes.h says. `out` may be one of the inputs; an input that it lacks may be null.
  void (*half_wave)(uint32_t* out, const uint32_t* a, const uint32_t* b, const uint32_t* c);
};

const HostRoutine& host_routine(Routine routine);

}  // namespace coxa::cpu
