// Which devices can reach each other's memory, and which the program has allowed to.
#pragma once

#include "base/result.h"
#include "memory/allocation.h"

namespace coxa {

// As far as the hardware goes. A device reaches its own.
bool can_reach(const Device& from, const Device& owner);

// The devices whose kernels may use all that hipMalloc gives on `owner`.
DeviceSet peers_of(const Device& owner);
Status enable_peer_access(const Device& from, const Device& owner);
// What is already mapped stays so: copies in flight may rely on it.
Status disable_peer_access(const Device& from, const Device& owner);

}  // namespace coxa
