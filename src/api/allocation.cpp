// Allocating and freeing device and pinned memory, and registering the program's own.
#include "api/allocation.h"

#include <bit>

#include "graph/memory.h"
#include "memory/address_map.h"
#include "memory/array.h"
#include "memory/heap.h"
#include "memory/host_memory.h"
#include "memory/ipc.h"
#include "stream/pooled_memory.h"

namespace coxa::api {
namespace {

Status allocate_from(Heap& heap, void** pointer, size_t bytes, MemoryKind kind, unsigned flags = 0) {
  return give_memory(pointer, bytes, [&] { return heap.allocate(bytes, kind, flags); });
}

// A word that streams wait on and write, and that the host may too.
Status allocate_signal(const Device& device, void** pointer, size_t bytes) {
  if (bytes != sizeof(uint64_t)) return fail(hipErrorInvalidValue, "signal memory has 8 bytes, not {}", bytes);
  TRY(allocate_from(Heap::of_host(device, Heap::Grain::uncached), pointer, bytes, MemoryKind::pinned));
  *static_cast<uint64_t*>(*pointer) = 0;
  return {};
}

Result<Ref<Allocation>> host_allocation_around(const void* pointer) {
  Ref<Allocation> allocation = TRY(allocation_around(pointer));
  if (allocation->on_host) return allocation;
  return fail(hipErrorInvalidValue, "{} is not host memory", pointer);
}

Status wrong_kind(const Allocation& allocation) {
  return fail(hipErrorInvalidValue, "the memory at {:#x} is not this call's to free", allocation.address);
}

}  // namespace

Result<Ref<Allocation>> allocation_around(const void* pointer, hipError_t otherwise) {
  if (Ref<Allocation> allocation = AddressMap::find(pointer)) [[likely]]
    return allocation;
  return fail(otherwise, "{} is in no live allocation", pointer);
}

Result<Ref<Allocation>> allocation_at(const void* pointer, hipError_t otherwise) {
  if (Ref<Allocation> allocation = AddressMap::find(pointer); allocation && allocation->address == address_of(pointer))
      [[likely]]
    return allocation;
  return fail(otherwise, "{} is not the start of a live allocation", pointer);
}

Status wait_for_users(const Allocation& allocation) {
  const DeviceSet users = allocation.backing->reached_by();
  for (const Device& device : hsa::devices()) {
    if (users & only(device)) TRY(synchronize_device(device));
  }
  return {};
}

Status check_freed(bool freed) {
  return freed ? Status() : fail(hipErrorInvalidValue, "another thread has just freed the memory");
}

Status free_now(Allocation& allocation) {
  switch (allocation.kind) {
    case MemoryKind::device:
    case MemoryKind::pinned:
    case MemoryKind::managed:
      TRY(wait_for_users(allocation));
      return check_freed(release(allocation));
    case MemoryKind::pooled:  // from HIP 7 on, as in CUDA, the program must have waited for its work
      TRY(check_freed(Pool::of(allocation).free(allocation, nullptr, 0)));
      settle_pools();
      return {};
    case MemoryKind::graph:
      TRY(wait_for_users(allocation));
      return graph::free_allocation(allocation, nullptr);
    case MemoryKind::imported:
      if (!allocation.origin) return wrong_kind(allocation);
      TRY(wait_for_users(allocation));
      return check_freed(close_memory(allocation));
    default:
      return wrong_kind(allocation);
  }
}

Result<const Device*> device_at(hipMemLocation location, hipError_t otherwise) {
  if (location.type != hipMemLocationTypeDevice) return fail(hipErrorInvalidValue, "the location is not a device");
  const Result<const Device*> device = device_at(location.id);
  return device.ok() ? device : fail(otherwise, "{}", device.status().message());
}

Status check_access_flags(hipMemAccessFlags flags) {
  const auto bits = std::bit_cast<unsigned>(flags);
  if (bits <= hipMemAccessFlagsProtRead || bits == hipMemAccessFlagsProtReadWrite) return {};
  return fail(hipErrorInvalidValue, "unknown access {:#x}", bits);
}

Status hipMalloc(Call call, void** pointer, size_t bytes) {
  return allocate_from(Heap::of_device(call.device()), pointer, bytes, MemoryKind::device);
}

Status hipExtMallocWithFlags(Call call, void** pointer, size_t bytes, unsigned int flags) {
  if (flags == hipMallocSignalMemory) return allocate_signal(call.device(), pointer, bytes);
  if (flags > hipDeviceMallocContiguous) return fail(hipErrorInvalidValue, "unknown flags {:#x}", flags);
  const Heap::Grain grain = flags == hipDeviceMallocFinegrained  ? Heap::Grain::fine
                            : flags == hipDeviceMallocUncached   ? Heap::Grain::uncached
                            : flags == hipDeviceMallocContiguous ? Heap::Grain::contiguous
                                                                 : Heap::Grain::coarse;
  return allocate_from(Heap::of_device(call.device(), grain), pointer, bytes, MemoryKind::device, flags);
}

Status hipMalloc3D(Call call, hipPitchedPtr* pointer, hipExtent extent) {
  TRY(require(pointer));
  const auto [width, height, depth] = extent;
  if (width > SIZE_MAX - kPitchAlignment) return fail(hipErrorInvalidValue, "a width of {} has no pitch", width);
  const size_t pitch = align_up(width, kPitchAlignment);
  const size_t rows = checked_product(height, depth).value_or(SIZE_MAX);
  *pointer = {nullptr, pitch, width, height};
  return hipMalloc(call, &pointer->ptr, checked_product(pitch, rows).value_or(SIZE_MAX));
}

Status hipMallocPitch(Call call, void** pointer, size_t* pitch, size_t width, size_t height) {
  TRY(require(pointer, pitch));
  hipPitchedPtr pitched = {};
  const Status allocated = hipMalloc3D(call, &pitched, {width, height, 1});
  *pointer = pitched.ptr;
  *pitch = pitched.pitch;
  return allocated;
}

Status hipMemAllocPitch(Call call, hipDeviceptr_t* pointer, size_t* pitch, size_t width, size_t height,
                        unsigned int elementBytes) {
  if (elementBytes != 4 && elementBytes != 8 && elementBytes != 16) {
    return fail(hipErrorInvalidValue, "an element has 4, 8 or 16 bytes, not {}", elementBytes);
  }
  if (width == 0 || height == 0) return fail(hipErrorInvalidValue, "the width or the height is zero");
  return hipMallocPitch(call, pointer, pitch, width, height);
}

Status hipFree(Call, void* pointer) { return pointer ? free_now(*TRY(allocation_at(pointer))) : Status(); }

Status hipMemGetInfo(Call call, size_t* freeBytes, size_t* totalBytes) {
  if (freeBytes) *freeBytes = TRY(free_memory(call.device()));
  if (totalBytes) *totalBytes = call.device().memory_bytes;
  return {};
}

Status hipHostMalloc(Call call, void** pointer, size_t bytes, unsigned int flags) {
  TRY(check_flags(flags, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocWriteCombined |
                             hipHostMallocUncached | hipHostMallocNumaUser | hipHostMallocCoherent |
                             hipHostMallocNonCoherent));
  if (flags & hipHostMallocNonCoherent && flags & (hipHostMallocCoherent | hipHostMallocUncached)) {
    return fail(hipErrorInvalidValue, "the flags ask for both coherent and non-coherent memory");
  }
  const Heap::Grain grain = flags & hipHostMallocNonCoherent ? Heap::Grain::coarse
                            : flags & hipHostMallocUncached  ? Heap::Grain::uncached
                                                             : Heap::Grain::fine;
  return allocate_from(Heap::of_host(call.device(), grain), pointer, bytes, MemoryKind::pinned, flags);
}

Status hipHostAlloc(Call call, void** pointer, size_t bytes, unsigned int flags) {
  return hipHostMalloc(call, pointer, bytes, flags);
}

Status hipMallocHost(Call call, void** pointer, size_t bytes) { return hipHostMalloc(call, pointer, bytes, 0); }
Status hipMemAllocHost(Call call, void** pointer, size_t bytes) { return hipHostMalloc(call, pointer, bytes, 0); }

// HIP lets either call free the other's memory, and programs do.
Status hipHostFree(Call call, void* pointer) { return hipFree(call, pointer); }
Status hipFreeHost(Call call, void* pointer) { return hipFree(call, pointer); }

Status hipHostRegister(Call call, void* pointer, size_t bytes, unsigned int flags) {
  TRY(require(pointer));
  TRY(check_flags(flags, hipHostRegisterPortable | hipHostRegisterMapped | hipHostRegisterIoMemory |
                             hipExtHostRegisterCoarseGrained | hipExtHostRegisterUncached));
  if (bytes == 0) return fail(hipErrorInvalidValue, "the range is empty");
  return register_host_memory(call.device(), pointer, bytes, flags);
}

Status hipHostUnregister(Call, void* pointer) {
  TRY(require(pointer));
  const Ref<Allocation> allocation = TRY(allocation_at(pointer, hipErrorHostMemoryNotRegistered));
  if (allocation->kind != MemoryKind::registered || !allocation->on_host) {
    return fail(hipErrorHostMemoryNotRegistered, "{} did not come from hipHostRegister", pointer);
  }
  TRY(wait_for_users(*allocation));
  return check_freed(release(*allocation));
}

Status hipHostGetDevicePointer(Call, void** devicePointer, void* hostPointer, unsigned int flags) {
  TRY(check_flags(flags, 0));
  return give(devicePointer, pointer_to(TRY(host_allocation_around(hostPointer))->for_device(address_of(hostPointer))));
}

Status hipHostGetFlags(Call, unsigned int* flags, void* pointer) {
  const Ref<Allocation> allocation = TRY(host_allocation_around(pointer));
  if (allocation->managed) return fail(hipErrorInvalidValue, "{} is managed memory", pointer);
  return give(flags, allocation->flags);
}

}  // namespace coxa::api
