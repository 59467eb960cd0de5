// What compiled code, the helpers that it calls and the workgroup that runs it agree on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "softgpu/isa/ir.h"
#include "softgpu/isa/wave.h"

namespace coxa::jit {

// A row holds a word for each lane.
constexpr uint32_t kRowBytes = 4 * isa::kMaxLanes;
constexpr uint32_t kRowAlignment = 64;

// How a buffer holds an item for each lane. Lanes come in pieces, and within a piece they lie `stride` bytes apart.
struct Layout {
  uint8_t bytes = 0;  // of an item
  uint8_t stride = 0;
  uint8_t piece = isa::kMaxLanes;  // lanes
  bool split = false;              // each word of the items has a plane to itself

  static Layout dense(uint32_t bytes) { return {static_cast<uint8_t>(bytes), static_cast<uint8_t>(bytes)}; }
  static Layout registers(uint32_t words) { return {static_cast<uint8_t>(4 * words), 4, isa::kMaxLanes, words > 1}; }

  uint32_t words() const { return (bytes + 3) / 4; }
  uint32_t piece_stride() const { return stride != 0 ? piece * stride : bytes; }
  uint32_t word_stride() const { return split ? isa::kMaxLanes * stride : 4; }
  uint32_t size() const { return isa::kMaxLanes / piece * piece_stride() * (split ? words() : 1); }
  uint32_t offset(uint32_t lane, uint32_t word) const {
    return lane / piece * piece_stride() + lane % piece * stride + word * word_stride();
  }
  bool operator==(const Layout&) const = default;
};

// One memory instruction of compiled code.
struct Site {
  isa::Access access;  // naming spare registers, in which helpers stage its data
  Layout layout;       // of what it loads; the stride and the piece also describe a regular access's addresses
  uint32_t scale = 1;  // of an irregular access's indices
  uint32_t slot = 0;   // in the workgroup's cache of regions
};

struct Context {
  int64_t budget;  // of instructions
  const uint64_t* parameters;
  const isa::Region* regions;  // by Site::slot
  uint8_t* lds;
  uint32_t lds_bytes;
  uint64_t last_loaded[isa::RegionCache::kSlots];  // by Site::slot, for loads in loops
};

enum class Outcome : uint8_t {
  preempted,
  asleep,
  barrier,
  ended,
  left,  // the wave's registers are up to date, and the interpreter goes on from its pc
};

// The low byte of the result is an Outcome. After the first three, the rest is the `resume` to go on with; a wave
// enters with 0. Until it leaves, its values live in `frame`.
using Entry = uint32_t (*)(isa::Wave* wave, std::byte* frame, Context* context, uint32_t resume);

}  // namespace coxa::jit
