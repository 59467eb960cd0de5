// Copies and fills. Every variant of either call builds one of these values.
#pragma once

#include <hip/hip_runtime_api.h>

#include <optional>

#include "base/bits.h"
#include "base/result.h"
#include "memory/allocation.h"
#include "stream/launch.h"

namespace coxa {

class Stream;
struct MemoryWord;

struct Box {
  size_t width = 0;  // in bytes
  size_t height = 1;
  size_t depth = 1;

  size_t bytes() const { return width * height * depth; }
  bool empty() const { return width == 0 || height == 0 || depth == 0; }
  bool operator==(const Box&) const = default;
};

// Where a box lies in pitched memory.
struct Place {
  void* base = nullptr;
  size_t pitch = 0;
  size_t rows = 1;             // of one slice
  hipPos origin = {};          // x is in bytes
  hipArray_t array = nullptr;  // if the program named one, whose memory `base` is
  size_t array_slice = 0;      // in bytes; a slice of a mipmapped array holds its other levels too

  size_t slice() const { return array ? array_slice : pitch * rows; }
  uint64_t start() const { return address_of(base) + origin.z * slice() + origin.y * pitch + origin.x; }
};

// These hold addresses alone, which are looked up each time that they are submitted or made into a launch.
struct Copy {
  Place to, from;
  Box box;
  hipMemcpyKind kind = hipMemcpyDefault;
};

struct Fill {
  Place to;
  Box box;
  uint32_t value = 0;
  uint32_t element_bytes = 1;  // or 2, or 4
};

// A copy that touches pageable memory has finished on return. All else is only queued.
Status submit_to(Stream& stream, const Copy& copy);
Status submit_to(Stream& stream, const Fill& fill);
Status submit_to(Stream& stream, const MemoryWord& word);

// A launch of one of the runtime's own kernels.
struct BuiltinLaunch {
  // It borrows its arguments from this object.
  Launch launch() const {
    Launch whole = shape;
    whole.packed_arguments = arguments;
    return whole;
  }

  Launch shape;
  std::array<std::byte, 96> arguments = {};
  std::array<Ref<Allocation>, 2> touched;  // either may be null
};

// The launch that does a non-empty operation. A copy has none if the device cannot access all of it.
// A word's launch may wait for as long as the word takes.
Result<std::optional<BuiltinLaunch>> builtin_launch(const Device& device, const Copy& copy);
Result<BuiltinLaunch> builtin_launch(const Device& device, const Fill& fill);
Result<BuiltinLaunch> builtin_launch(const Device& device, const MemoryWord& word);

// Whether a stream of the device would rather give a non-empty copy to an SDMA engine.
Result<bool> suits_engine(const Device& device, const Copy& copy);

// Does any copy outside the program's streams, and returns when it is done. For a worker.
Status copy_blocking(const Device& device, const Copy& copy);

}  // namespace coxa
