#include "memory/peers.h"

#include <hip/hip_runtime_api.h>

#include "hsa/device_memory.h"
#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/state.h"

namespace coxa {

bool can_access(const Device& from, const Device& owner) {
  return &from == &owner || hsa::link_between(from, owner).usable;
}

bool all_are_peers() {
  for (const Device& from : hsa::devices()) {
    for (const Device& owner : hsa::devices()) {
      if (!can_access(from, owner)) return false;
    }
  }
  return true;
}

Status enable_peer_access(const Device& from, const Device& owner) {
  if (&from == &owner || !can_access(from, owner)) {
    return fail(hipErrorInvalidDevice, "device {} cannot be a peer of device {}", from.index, owner.index);
  }
  if (owner.state<MemoryState>().peers.fetch_or(only(from)) & only(from)) return hipErrorPeerAccessAlreadyEnabled;
  for (const Ref<Allocation>& allocation : AddressMap::all()) {
    if (allocation->device != &owner || allocation->kind != MemoryKind::device) continue;
    if (!allocation->backing->open_to(only(from))) {
      owner.state<MemoryState>().peers &= ~only(from);
      return fail(hipErrorOutOfMemory, "could not map the memory of device {} on device {}", owner.index, from.index);
    }
  }
  return {};
}

Status disable_peer_access(const Device& from, const Device& owner) {
  if (owner.state<MemoryState>().peers.fetch_and(~only(from)) & only(from)) return {};
  return hipErrorPeerAccessNotEnabled;
}

}  // namespace coxa
