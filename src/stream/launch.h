// A kernel launch: what every launch call builds, and how it becomes a packet.
#pragma once

#include <array>

#include "hsa/packet.h"
#include "library/module.h"
#include "stream/argument_block.h"

namespace coxa {

using Extent3 = std::array<uint32_t, 3>;

struct MultiGrid;

struct Launch {
  Ref<Function> function;
  Extent3 blocks = {1, 1, 1};  // whole ones
  Extent3 block = {1, 1, 1};
  Extent3 remainder = {};  // threads in a last, partial block
  size_t shared_bytes = 0;

  // Borrowed from the caller: a pointer to each argument, or all of them already laid out.
  void* const* arguments = nullptr;
  std::span<const std::byte> packed_arguments;

  bool cooperative = false;
  bool any_order = false;                 // it may start before earlier work has finished
  const MultiGrid* multi_grid = nullptr;  // borrowed
  const void* named_as = nullptr;         // the host stub or handle that the program gave

  uint64_t block_threads() const { return uint64_t{block[0]} * block[1] * block[2]; }
  uint64_t block_count() const;
  uint64_t threads(int axis) const { return uint64_t{blocks[axis]} * block[axis] + remainder[axis]; }
  // Each thread's stack.
  uint32_t private_bytes() const;

  // Checks the shape, the shared memory and the arguments against the function and its device.
  Status validate() const;

  // The size and alignment of the memory that encode() fills. It ends in a byte of encode()'s own, and starts a cache
  // line, since the device may have cached the line before without what is yet to be written there.
  size_t encoded_bytes() const { return function->info.argument_bytes + 1; }
  size_t encoded_alignment() const { return std::max<size_t>(function->info.argument_alignment, ArgumentBlock::kLine); }
  // When the arguments are sure to be in the device's memory. `later` is after ArgumentMemory::wait_until_landed().
  enum class Landing { at_once, later };
  // Of a valid launch. Writes all its arguments to `space`, which a device can access, and gives its packet.
  Result<hsa::DispatchPacket> encode(std::byte* space, Landing landing = Landing::at_once) const;
};

constexpr uint32_t kMaxStackBytes = 128 * kKiB - 16;

}  // namespace coxa
