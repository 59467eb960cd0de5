// Which devices can access each other's memory, and which the program has allowed to.
#pragma once

#include "base/result.h"
#include "memory/allocation.h"

namespace coxa {

// As far as the hardware goes. A device accesses its own.
bool can_access(const Device& from, const Device& owner);
bool all_are_peers();

Status enable_peer_access(const Device& from, const Device& owner);
// What is already mapped stays so: copies in flight may rely on it.
Status disable_peer_access(const Device& from, const Device& owner);

}  // namespace coxa
