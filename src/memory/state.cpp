#include "memory/state.h"

#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/array.h"
#include "memory/external_memory.h"
#include "memory/mipmap.h"
#include "memory/texture.h"

namespace coxa {

using enum Heap::Grain;

MemoryState::MemoryState(const Device& device)
    : DeviceState(device),
      heaps{{{device, false, coarse}, {device, false, fine}, {device, false, uncached}, {device, false, contiguous}}},
      host_heaps{{{device, true, coarse}, {device, true, fine}, {device, true, uncached}}} {}

Status MemoryState::reset() {
  Texture::destroy_all(device);
  Mipmap::destroy_all(device);
  for (const Ref<Array>& array : Handles<Array>::all()) {
    if (array->memory->device == &device) Array::destroy(array->handle);
  }
  for (const Ref<ExternalMemory>& memory : Handles<ExternalMemory>::all()) {
    if (&memory->device == &device) Handles<ExternalMemory>::erase(memory->handle);
  }
  for (const Ref<Allocation>& allocation : AddressMap::all()) {
    using enum MemoryKind;
    const MemoryKind kind = allocation->kind;
    // These go with their handles, or belong to modules, graphs and the process.
    if (allocation->device != &this->device || kind == array || kind == variable || kind == graph || kind == mapped)
      continue;
    kind == pooled ? allocation->pool->free(*allocation, nullptr, 0) : release(*allocation);
  }
  for (const Ref<Pool>& pool : Handles<Pool>::all()) {
    if (&pool->device() == &device && pool->origin != Pool::Origin::built_in) pool->destroy();
  }
  peers = 0;
  for (const Device& other : hsa::devices()) other.state<MemoryState>().peers &= ~only(device);
  return {};
}

void MemoryState::reclaim(size_t) {
  if (memory_observer) memory_observer->empty_quarantine();
  for (Heap& heap : heaps) heap.release_idle();
  for (Heap& heap : host_heaps) heap.release_idle();
}

}  // namespace coxa
