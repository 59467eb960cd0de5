// Copies that no one device can do alone, because a side is pageable or closed to it.
#pragma once

#include "stream/operand.h"

namespace coxa {

// In stream order. The program's pageable memory is its own again on return.
Status stage(Stream& stream, LocatedCopy copy);

// For an idle stream. An engine does as much of a large copy as it can straight to or from the program's pages. Gives
// how many bytes from its start are done, which is none for any other copy.
Result<size_t> copy_locked_in_place(Stream& stream, const LocatedCopy& copy);

// With the host's own loads and stores, at once.
void copy_on_host(const kernels::Rows& to, const kernels::Rows& from, Box box);

// Reads the source now, which must stay on the host, into new pinned memory that becomes the copy's source.
Result<Ref<Allocation>> take_snapshot(const Device& device, Copy& copy);

}  // namespace coxa
