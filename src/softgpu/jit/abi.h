// What compiled code, the helpers that it calls and the workgroup that runs it agree on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <deque>
#include <vector>
#include "softgpu/compiler/graph.h"
#include "softgpu/cpu/wave.h"
#include "softgpu/isa/ir.h"

namespace coxa::jit {

using namespace compiler;

// A row holds a word for each lane.
constexpr uint32_t kRowBytes = 4 * isa::kMaxLanes;
constexpr uint32_t kRowAlignment = 64;

// One memory instruction of compiled code.
struct Site {
  isa::Access access;  // naming spare registers, in which helpers stage its data
  Layout layout;       // of what it loads; the stride and the piece also describe a regular access's addresses
  uint32_t scale = 1;  // of an irregular access's indices
  uint32_t slot = 0;   // in the workgroup's cache of regions
};

// What compiled code points to.
struct Resources {
  std::vector<uint64_t> parameters;
  std::deque<Site> sites;  // in the order of Graph::accesses
  std::deque<isa::MatrixProduct> products;
  std::deque<isa::ImageAccess> images;
};

struct Context {
  int64_t budget;  // of instructions
  const uint64_t* parameters;
  const cpu::Region* regions;  // by Site::slot
  uint8_t* lds;
  uint32_t lds_bytes;
  uint64_t last_loaded[cpu::RegionCache::kSlots];  // by Site::slot, for loads in loops
};

// The low byte of the result is an Outcome. After the first three, the rest is the `resume` to go on with; a wave
// enters with 0. Until it leaves, its values live in `frame`.
using Entry = uint32_t (*)(cpu::Wave* wave, std::byte* frame, Context* context, uint32_t resume);

}  // namespace coxa::jit
