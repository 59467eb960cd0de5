// Recognises a loop that can do nothing but wait for another wave or the host to change memory.
#pragma once

#include "softgpu/isa/ir.h"

namespace coxa::isa {

// Whether the block branches to its own start, reads memory past the caches, writes none, and carries nothing from one
// round to the next but masks. Another round is then of no use until others have had a turn. A loop that counts its
// rounds is not one of these, since it may end by itself.
bool spins(const Block& block);

}  // namespace coxa::isa
