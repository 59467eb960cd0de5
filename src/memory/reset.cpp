#include "memory/reset.h"

#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/array.h"
#include "memory/peers.h"
#include "memory/pool.h"

namespace coxa {
namespace {

void free_allocation(Allocation& allocation) {
  switch (allocation.kind) {
    case MemoryKind::device:
    case MemoryKind::pinned:
    case MemoryKind::registered:
    case MemoryKind::managed:
    case MemoryKind::imported:
      release(allocation);
      break;
    case MemoryKind::pooled:
      Pool::of(allocation).free(allocation, nullptr, 0);
      break;
    case MemoryKind::array:     // goes with its handle
    case MemoryKind::variable:  // the rest belong to modules, graphs and the process
    case MemoryKind::graph:
    case MemoryKind::mapped:
      break;
  }
}

}  // namespace

void free_device_memory(const Device& device) {
  for (const Ref<Array>& array : Handles<Array>::all()) {
    if (array->memory->device == &device) Array::destroy(array->handle);
  }
  for (const Ref<Allocation>& allocation : AddressMap::all()) {
    if (allocation->device == &device) free_allocation(*allocation);
  }
  for (const Ref<Pool>& pool : Handles<Pool>::all()) {
    if (&pool->device() == &device && pool->origin != Pool::Origin::built_in) pool->destroy();
  }
  for (const Device& other : hsa::devices()) {
    // Most were never enabled.
    (void)disable_peer_access(device, other);
    (void)disable_peer_access(other, device);
  }
  make_room(device, 0);
}

}  // namespace coxa
