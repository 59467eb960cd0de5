#include "memory/peers.h"

#include <hip/hip_runtime_api.h>

#include "hsa/device_memory.h"
#include "memory/address_map.h"

namespace coxa {
namespace {

constinit std::array<std::atomic<DeviceSet>, kMaxDevices> enabled_peers = {};

}  // namespace

bool can_reach(const Device& from, const Device& owner) {
  return &from == &owner || hsa::link_between(from, owner).usable;
}

DeviceSet peers_of(const Device& owner) { return enabled_peers[owner.index].load(); }

Status enable_peer_access(const Device& from, const Device& owner) {
  if (&from == &owner || !can_reach(from, owner)) {
    return fail(hipErrorInvalidDevice, "device {} cannot be a peer of device {}", from.index, owner.index);
  }
  if (enabled_peers[owner.index].fetch_or(only(from)) & only(from)) return hipErrorPeerAccessAlreadyEnabled;
  for (const Ref<Allocation>& allocation : AddressMap::all()) {
    if (allocation->device != &owner || allocation->kind != MemoryKind::device) continue;
    if (!allocation->backing->open_to(only(from))) {
      enabled_peers[owner.index] &= ~only(from);
      return fail(hipErrorOutOfMemory, "could not map the memory of device {} on device {}", owner.index, from.index);
    }
  }
  return {};
}

Status disable_peer_access(const Device& from, const Device& owner) {
  if (enabled_peers[owner.index].fetch_and(~only(from)) & only(from)) return {};
  return hipErrorPeerAccessNotEnabled;
}

}  // namespace coxa
