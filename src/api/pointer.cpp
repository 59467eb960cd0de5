// What is at an address.
#include <bit>

#include "api/allocation.h"
#include "api/context.h"
#include "base/quirks.h"
#include "memory/address_map.h"
#include "memory/array.h"
#include "memory/pool.h"

namespace coxa::api {
namespace {

hipPointerAttribute_t describe(const Allocation& allocation, uint64_t address) {
  const uint64_t for_host = allocation.on_host ? address
                            : allocation.alias ? address - allocation.address + allocation.alias
                                               : 0;
  return {.type = allocation.managed ? hipMemoryTypeManaged
                  : for_host         ? hipMemoryTypeHost
                                     : hipMemoryTypeDevice,
          .device = allocation.device->index,
          .devicePointer = pointer_to(allocation.for_device(address)),
          .hostPointer = pointer_to(for_host),
          .isManaged = allocation.managed,
          .allocationFlags = allocation.flags};
}

// A pointer or an array's handle, which HIP also takes here.
struct Subject {
  static Subject of(const void* pointer) {
    if (const Ref<Array> array = kind_of(pointer) == HandleKind::array ? Handles<Array>::find(pointer) : nullptr) {
      Subject subject = {array->memory, describe(*array->memory, array->memory->address)};
      subject.attributes.type = hipMemoryTypeArray;
      return subject;
    }
    Subject subject = {AddressMap::find(pointer)};
    if (subject.allocation) subject.attributes = describe(*subject.allocation, address_of(pointer));
    return subject;
  }

  Ref<Allocation> allocation;  // null for memory that the runtime does not know
  hipPointerAttribute_t attributes = {.type = hipMemoryTypeUnregistered, .device = hipInvalidDeviceId};
};

template <class T>
Status put(void* output, T value) {
  std::memcpy(output, &value, sizeof(T));
  return {};
}

Status put_count(void* output, uint64_t value) {
  return quirk::kPointerCountsMayBeNarrow && value <= UINT32_MAX ? put<uint32_t>(output, value) : put(output, value);
}

hipMemAccessFlags access_of(const Allocation& allocation, const Device& device) {
  if (allocation.kind == MemoryKind::pooled) return allocation.pool->access(device);
  if (!(allocation.backing->accessible_to() & only(device))) return hipMemAccessFlagsProtNone;
  return allocation.backing->is_read_only_for(device) ? hipMemAccessFlagsProtRead : hipMemAccessFlagsProtReadWrite;
}

// Writes a neutral value where the attribute does not apply to the memory.
Status read_attribute(const Device& device, void* value, hipPointer_attribute attribute, const Subject& subject) {
  TRY(require(value));
  const Allocation* allocation = subject.allocation.get();
  const hipPointerAttribute_t& known = subject.attributes;
  switch (std::bit_cast<int>(attribute)) {
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put(value, known.type);
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put(value, known.devicePointer);
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(value, known.hostPointer);
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED:
      return put(value, known.isManaged);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put(value, known.device);
    case HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS:
      return put<bool>(value, allocation && allocation->always_waits);
    case HIP_POINTER_ATTRIBUTE_BUFFER_ID:
      return put_count(value, allocation ? allocation->id() : 0);
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put<uint64_t>(value, allocation ? allocation->address : 0);
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put_count(value, allocation ? allocation->size : 0);
    case HIP_POINTER_ATTRIBUTE_MAPPED:
      return put<int>(value, allocation != nullptr);
    case HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return put(value, allocation ? access_of(*allocation, device) : hipMemAccessFlagsProtNone);
    case HIP_POINTER_ATTRIBUTE_CONTEXT:
      return put(value, allocation ? state_of(*allocation->device).primary : nullptr);
    case HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE:
      if (known.type == hipMemoryTypeArray) return invalid("an array is no pointer that could be shared");
      return put<int>(value, allocation && allocation->kind == MemoryKind::device);
    case HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      if (allocation && allocation->kind == MemoryKind::pooled) return put(value, allocation->pool->handle);
      [[fallthrough]];
    case HIP_POINTER_ATTRIBUTE_P2P_TOKENS:
    case HIP_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
    case HIP_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
      return fail(hipErrorNotSupported, "HIP does not define pointer attribute {} here", std::bit_cast<int>(attribute));
    default:
      return invalid("unknown pointer attribute {}", std::bit_cast<int>(attribute));
  }
}

}  // namespace

Status hipPointerGetAttributes(Call, hipPointerAttribute_t* attributes, const void* pointer) {
  TRY(require(attributes));
  const Device* owner = owner_of_plain_memory(address_of(pointer));
  *attributes = owner ? hipPointerAttribute_t{hipMemoryTypeDevice, owner->index, const_cast<void*>(pointer)}
                      : Subject::of(pointer).attributes;
  return {};
}

Status hipPointerGetAttribute(Call call, void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer) {
  TRY(require(pointer));
  const Subject subject = Subject::of(pointer);
  TRY(read_attribute(call.device(), value, attribute, subject));
  if (!subject.allocation && attribute != HIP_POINTER_ATTRIBUTE_MEMORY_TYPE)
    return invalid("{} is in no live allocation", pointer);
  if (attribute == HIP_POINTER_ATTRIBUTE_HOST_POINTER && !subject.attributes.hostPointer) {
    return invalid("the host has no address for {}", pointer);
  }
  return {};
}

Status hipDrvPointerGetAttributes(Call call, unsigned int count, hipPointer_attribute* attributes, void** values,
                                  hipDeviceptr_t pointer) {
  TRY(require(attributes, values, pointer));
  if (count == 0) return invalid("no attribute is asked for");
  const Subject subject = Subject::of(pointer);
  for (unsigned each = 0; each < count; ++each)
    TRY(read_attribute(call.device(), values[each], attributes[each], subject));
  return {};
}

Status hipPointerSetAttribute(Call, const void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer) {
  TRY(require(value, pointer));
  if (std::bit_cast<int>(attribute) != HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS) {
    return invalid("only HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS can be set");
  }
  // The first byte serves a bool and an int alike.
  TRY(allocation_around(pointer, hipErrorInvalidDevicePointer))->always_waits = *static_cast<const char*>(value) != 0;
  return {};
}

Status hipMemGetAddressRange(Call, hipDeviceptr_t* base, size_t* bytes, hipDeviceptr_t pointer) {
  const Ref<Allocation> allocation = TRY(allocation_around(pointer, hipErrorNotFound));
  if (base) *base = pointer_to(allocation->address);
  if (bytes) *bytes = allocation->size;
  return {};
}

Status hipMemPtrGetInfo(Call, void* pointer, size_t* bytes) {
  return give(bytes, pointer ? TRY(allocation_around(pointer))->size : 0);
}

}  // namespace coxa::api
