// Copies that no one device can do alone, because a side is pageable or closed to it.
#pragma once

#include "stream/operand.h"

namespace coxa {

// From this size on, a copy between the host and a device is worth an SDMA engine's longer start.
constexpr size_t kMinEngineBytes = 64 * kKiB;

// In stream order. The program's pageable memory is its own again on return.
Status stage(Stream& stream, const LocatedCopy& copy);

// With the host's own loads and stores, at once.
void copy_on_host(const kernels::Rows& to, const kernels::Rows& from, Box box);

}  // namespace coxa
