// One device's access to another's memory.
#include <bit>

#include "api/call.h"
#include "hsa/device_memory.h"
#include "memory/peers.h"

namespace coxa::api {
namespace {

Result<hsa::Link> link_of(int device, int peer, hipError_t if_same) {
  const Device &from = *TRY(device_at(device)), &to = *TRY(device_at(peer));
  if (device == peer) return fail(if_same, "a device has no link to itself");
  return hsa::link_between(from, to);
}

}  // namespace

Status hipDeviceCanAccessPeer(Call, int* canAccess, int device, int peer) {
  TRY(give(canAccess, 0));
  const Device &from = *TRY(device_at(device)), &owner = *TRY(device_at(peer));
  return give(canAccess, device != peer && can_access(from, owner));
}

Status hipDeviceEnablePeerAccess(Call call, int peer, unsigned int flags) {
  TRY(check_flags(flags, 0));
  return enable_peer_access(call.device(), *TRY(device_at(peer)));
}

Status hipDeviceDisablePeerAccess(Call call, int peer) {
  return disable_peer_access(call.device(), *TRY(device_at(peer)));
}

Status hipDeviceGetP2PAttribute(Call, int* value, hipDeviceP2PAttr attribute, int srcDevice, int dstDevice) {
  TRY(require(value));
  const hsa::Link link = TRY(link_of(srcDevice, dstDevice, hipErrorInvalidDevice));
  switch (std::bit_cast<int>(attribute)) {
    case hipDevP2PAttrPerformanceRank:
      return give(value, link.distance);
    case hipDevP2PAttrAccessSupported:
    case hipDevP2PAttrHipArrayAccessSupported:
      return give(value, link.usable);
    case hipDevP2PAttrNativeAtomicSupported:
      return give(value, link.atomics);
    default:
      return invalid("unknown peer attribute {}", std::bit_cast<int>(attribute));
  }
}

Status hipExtGetLinkTypeAndHopCount(Call, int device, int peer, uint32_t* linkType, uint32_t* hopCount) {
  TRY(require(linkType, hopCount));
  if (device < 0 || peer < 0) return invalid("a device's number cannot be negative");
  const hsa::Link link = TRY(link_of(device, peer, hipErrorInvalidValue));
  *linkType = link.type;
  *hopCount = link.hops;
  return {};
}

}  // namespace coxa::api
