// Allocating and freeing device and pinned memory, and registering the program's own.
#include "api/allocation.h"

#include <algorithm>
#include <bit>

#include "base/settings.h"
#include "graph/any_memory.h"
#include "hsa/host_nodes.h"
#include "memory/address_map.h"
#include "memory/array.h"
#include "memory/heap.h"
#include "memory/host_memory.h"

namespace coxa::api {
namespace {

Status allocate_from(Heap& heap, void** pointer, size_t bytes, MemoryKind kind, unsigned flags = 0) {
  return give_memory(pointer, bytes, [&] { return heap.allocate(bytes, kind, flags); });
}

// A word that streams wait on and write, and that the host may too.
Status allocate_signal(const Device& device, void** pointer, size_t bytes) {
  if (bytes != sizeof(uint64_t)) return invalid("signal memory has 8 bytes, not {}", bytes);
  TRY(allocate_from(Heap::of_host(device, Heap::Grain::uncached), pointer, bytes, MemoryKind::pinned));
  *static_cast<uint64_t*>(*pointer) = 0;
  return {};
}

Result<Ref<Allocation>> host_allocation_around(const void* pointer) {
  Ref<Allocation> allocation = TRY(allocation_around(pointer));
  if (allocation->on_host) return allocation;
  return invalid("{} is not host memory", pointer);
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

Result<const Device*> device_at(hipMemLocation location, hipError_t otherwise) {
  if (location.type != hipMemLocationTypeDevice) return invalid("the location is not a device");
  const Result<const Device*> device = device_at(location.id);
  return device.ok() ? device : fail(otherwise, "{}", device.status().message());
}

bool is_on_host(hipMemLocation location) {
  return location.type == hipMemLocationTypeHost || location.type == hipMemLocationTypeHostNuma ||
         location.type == hipMemLocationTypeHostNumaCurrent;
}

Status check_host_node(hipMemLocation location) {
  if (location.type != hipMemLocationTypeHostNuma || hsa::is_host_node(location.id)) return {};
  return invalid("there is no NUMA node {}", location.id);
}

uint32_t host_node_at(const Device& current, hipMemLocation location) {
  return location.type == hipMemLocationTypeHostNuma          ? location.id
         : location.type == hipMemLocationTypeHostNumaCurrent ? hsa::current_host_node()
                                                              : current.host_node;
}

Status check_access_flags(hipMemAccessFlags flags) {
  const auto bits = std::bit_cast<unsigned>(flags);
  if (bits <= hipMemAccessFlagsProtRead || bits == hipMemAccessFlagsProtReadWrite) return {};
  return invalid("unknown access {:#x}", bits);
}

Status hipMalloc(Call call, void** pointer, size_t bytes) {
  return allocate_from(Heap::of_device(call.device()), pointer, bytes, MemoryKind::device);
}

Status hipExtMallocWithFlags(Call call, void** pointer, size_t bytes, unsigned int flags) {
  if (flags == hipMallocSignalMemory) return allocate_signal(call.device(), pointer, bytes);
  if (flags > hipDeviceMallocContiguous) return invalid("unknown flags {:#x}", flags);
  const Heap::Grain grain = flags == hipDeviceMallocFinegrained  ? Heap::Grain::fine
                            : flags == hipDeviceMallocUncached   ? Heap::Grain::uncached
                            : flags == hipDeviceMallocContiguous ? Heap::Grain::contiguous
                                                                 : Heap::Grain::coarse;
  return allocate_from(Heap::of_device(call.device(), grain), pointer, bytes, MemoryKind::device, flags);
}

Status hipMalloc3D(Call call, hipPitchedPtr* pointer, hipExtent extent) {
  TRY(require(pointer));
  const auto [width, height, depth] = extent;
  if (width > SIZE_MAX - kPitchAlignment) return invalid("a width of {} has no pitch", width);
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
    return invalid("an element has 4, 8 or 16 bytes, not {}", elementBytes);
  }
  if (width == 0 || height == 0) return invalid("the width or the height is zero");
  return hipMallocPitch(call, pointer, pitch, width, height);
}

// It also serves hipHostFree: HIP lets either call free the other's memory, and programs do.
Status hipFree(Call, void* pointer) { return pointer ? graph::free_now(*TRY(allocation_at(pointer))) : Status(); }

Status hipMemGetInfo(Call call, size_t* freeBytes, size_t* totalBytes) {
  if (freeBytes) {
    const size_t free = TRY(free_memory(call.device()));
    *freeBytes = free - std::min(free, settings().hidden_free_bytes);
  }
  if (totalBytes) *totalBytes = call.device().memory_bytes;
  return {};
}

Status hipHostMalloc(Call call, void** pointer, size_t bytes, unsigned int flags) {
  TRY(check_flags(flags, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocWriteCombined |
                             hipHostMallocUncached | hipHostMallocNumaUser | hipHostMallocCoherent |
                             hipHostMallocNonCoherent));
  if (flags & hipHostMallocNonCoherent && flags & (hipHostMallocCoherent | hipHostMallocUncached)) {
    return invalid("the flags ask for both coherent and non-coherent memory");
  }
  const Heap::Grain grain = flags & hipHostMallocNonCoherent ? Heap::Grain::coarse
                            : flags & hipHostMallocUncached  ? Heap::Grain::uncached
                                                             : Heap::Grain::fine;
  return allocate_from(Heap::of_host(call.device(), grain), pointer, bytes, MemoryKind::pinned, flags);
}

// It has CUDA's flags, and not those that choose coherence or a NUMA policy.
Status hipHostAlloc(Call call, void** pointer, size_t bytes, unsigned int flags) {
  TRY(check_flags(flags, hipHostAllocPortable | hipHostAllocMapped | hipHostAllocWriteCombined | hipHostAllocUncached));
  return hipHostMalloc(call, pointer, bytes, flags);
}

Status hipHostRegister(Call call, void* pointer, size_t bytes, unsigned int flags) {
  TRY(require(pointer));
  TRY(check_flags(flags, hipHostRegisterPortable | hipHostRegisterMapped | hipHostRegisterIoMemory |
                             hipExtHostRegisterCoarseGrained | hipExtHostRegisterUncached));
  if (bytes == 0) return invalid("the range is empty");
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
  if (allocation->managed) return invalid("{} is managed memory", pointer);
  return give(flags, allocation->flags);
}

}  // namespace coxa::api
