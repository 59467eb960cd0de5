// Allocating and freeing device, pinned and managed memory.
#include "api/call.h"
#include "memory/address_map.h"
#include "memory/heap.h"
#include "memory/host_memory.h"

namespace coxa::api {
namespace {

template <class Allocate>
Status give_memory(void** pointer, size_t bytes, Allocate allocate) {
  TRY(give(pointer, nullptr));
  if (bytes != 0) *pointer = pointer_to(TRY(allocate())->address);
  return {};
}

}  // namespace

Status hipMalloc(Call call, void** pointer, size_t bytes) {
  return give_memory(pointer, bytes,
                     [&] { return Heap::of_device(call.device()).allocate(bytes, MemoryKind::device); });
}

Status hipHostMalloc(Call call, void** pointer, size_t bytes, unsigned int flags) {
  return give_memory(pointer, bytes,
                     [&] { return Heap::of_host(call.device()).allocate(bytes, MemoryKind::pinned, flags); });
}

Status hipMallocManaged(Call call, void** pointer, size_t bytes, unsigned int flags) {
  return give_memory(pointer, bytes, [&] { return allocate_managed(call.device(), bytes, flags); });
}

Status hipFree(Call, void* pointer) {
  if (!pointer) return {};
  const Ref<Allocation> allocation = AddressMap::find(pointer);
  if (!allocation || allocation->address != address_of(pointer) ||
      (allocation->kind != MemoryKind::device && allocation->kind != MemoryKind::pinned &&
       allocation->kind != MemoryKind::managed)) {
    return fail(hipErrorInvalidValue, "{} is not the start of an allocation", pointer);
  }
  for (const Device& device : hsa::devices()) TRY(synchronize_device(device));
  return release(*allocation) ? Status() : fail(hipErrorInvalidValue, "the memory has just been freed");
}

Status hipHostFree(Call call, void* pointer) { return hipFree(call, pointer); }

}  // namespace coxa::api
