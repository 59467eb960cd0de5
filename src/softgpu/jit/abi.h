// What compiled code, the helpers that it calls and the workgroup that runs it agree on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "softgpu/compiler/graph.h"
#include "softgpu/cpu/matrix_unit.h"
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
  Layout layout;       // of its items in a buffer; the stride and the piece also describe a regular access's addresses
  uint32_t scale = 1;  // of an irregular access's indices
  Type index = Type::none;  // of those of a spread one
  uint32_t slot = 0;        // in the workgroup's cache of regions

  // The bytes that one piece of a regular access spans.
  uint32_t piece_extent() const { return (layout.piece - 1) * layout.stride + layout.bytes; }
};

// Where an access last found its memory. A piece at `begin + offset` lies wholly in it if the offset is below a
// limit. A host page that only inactive lanes point to may have gone, so for host memory a partial wave's limit is
// zero.
struct Window {
  uint64_t begin;
  uint64_t whole_wave_limit, partial_wave_limit;
  uint64_t host_offset;
};

// The start of the memory in which a wave's values live while it is in a unit.
struct Frame {
  // A kernel is entered again for another workgroup of the same launch and size. Its other places follow these.
  static constexpr uint32_t kNowhere = 0, kEntry = 1, kEntryAgain = 2;

  uint32_t resume = kEntry;
  uint32_t barriers;  // that it has come to
  Frame* next;
  Frame* previous;
  cpu::Wave* wave;
  uint64_t last_loaded[8];  // by the loads of a loop, for prefetching
};

// One workgroup's part in one unit. Its windows, parameters and arguments follow it.
struct Context {
  enum Table : uint8_t { kSites, kWindows, kProducts, kImages };

  int64_t budget;  // of instructions
  Frame* frame;    // of the wave that is to run first, and then of the one that stopped
  cpu::Group* group;
  uint8_t* lds;
  uint64_t helpers;  // see helper_offset()
  const void* tables[4];
  uint32_t lds_bytes, private_bytes;
  uint32_t workgroup_registers[4];
  uint32_t is_large;  // the launch, so that its data is unlikely to be in the nearest caches
};

// The immediate of a resource.
struct ResourceAddress {
  Context::Table table;
  uint32_t offset;  // in bytes

  static ResourceAddress of(uint64_t immediate) {
    return {static_cast<Context::Table>(immediate >> 32), static_cast<uint32_t>(immediate)};
  }
  uint64_t immediate() const { return uint64_t{table} << 32 | offset; }
};

// What compiled code needs beside itself.
struct Resources {
  struct Needs {
    uint32_t frame_bytes = 0;
    uint32_t argument_bytes = 0;
    uint32_t split_barriers = false;  // see Graph
  };

  Needs needs;
  std::vector<uint64_t> parameters;
  std::vector<Site> sites;  // in the order of Graph::accesses
  std::vector<cpu::PlacedProduct> products;
  std::vector<isa::ImageAccess> images;

  // Offsets from the start of a context.
  static size_t window_at(size_t site) { return sizeof(Context) + site * sizeof(Window); }
  size_t parameter_at(size_t index) const { return window_at(sites.size()) + index * sizeof(uint64_t); }
  size_t argument_at(size_t byte) const { return parameter_at(parameters.size()) + byte; }
};

// Runs a ring of frames, from the context's. A wave that comes to a barrier gives way to the next, so all must have
// come before it runs again. In a loop it may also give way, if no other has come to the barrier. One that ends leaves
// the ring, and resumes nowhere. The outcome is `ended` when the turn comes to a frame that resumes nowhere; any other
// is that of the context's frame.
using Entry = Outcome (*)(Context* context);

}  // namespace coxa::jit
