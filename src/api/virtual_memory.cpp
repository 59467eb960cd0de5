// Reservations, physical memory and mappings that the program manages by hand.
#include "memory/virtual_memory.h"

#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "api/allocation.h"
#include "memory/heap.h"
#include "memory/ipc.h"
#include "memory/pool.h"

namespace coxa::api {
namespace {

// One entry of a GPU's page directory.
constexpr size_t kRecommendedGranularity = 2 * kMiB;

Result<Ref<PhysicalMemory>> memory_of(hipMemGenericAllocationHandle_t handle) {
  return resolve<PhysicalMemory>(handle, "handle of physical memory", hipErrorInvalidValue);
}

// Null for any location on the host. A device that does not exist gives `otherwise`.
Result<const Device*> device_or_host(hipMemLocation location, hipError_t otherwise = hipErrorInvalidValue) {
  if (!is_on_host(location)) return device_at(location, otherwise);
  TRY(check_host_node(location));
  return nullptr;
}

Result<const Device*> owner_of(const hipMemAllocationProp* properties, hipError_t otherwise) {
  TRY(require(properties));
  if (properties->type != hipMemAllocationTypePinned && properties->type != hipMemAllocationTypeUncached) {
    return invalid("physical memory is pinned or uncached");
  }
  return device_or_host(properties->location, otherwise);
}

Status check_pages(uint64_t address, size_t bytes) {
  if (bytes != 0 && (address | bytes) % hsa::kPageBytes == 0) return {};
  return invalid("{} bytes at {:#x} are not whole granules of {}", bytes, address, hsa::kPageBytes);
}

Result<Ref<Allocation>> mapping_around(const void* pointer) {
  Ref<Allocation> allocation = TRY(allocation_around(pointer));
  if (allocation->kind == MemoryKind::mapped) return allocation;
  return invalid("{} did not come from hipMemMap", pointer);
}

Status check_handle_type(hipMemAllocationHandleType type) {
  if (type == hipMemHandleTypePosixFileDescriptor) return {};
  return invalid("physical memory is shared by a file descriptor");
}

}  // namespace

Status hipMemGetAllocationGranularity(Call, size_t* granularity, const hipMemAllocationProp* properties,
                                      hipMemAllocationGranularity_flags option) {
  TRY(owner_of(properties, hipErrorInvalidValue));
  const auto choice = std::bit_cast<unsigned>(option);
  TRY(check_flags(choice, hipMemAllocationGranularityRecommended));
  return give(granularity, choice ? kRecommendedGranularity : hsa::kPageBytes);
}

Status hipMemAddressReserve(Call, void** pointer, size_t bytes, size_t alignment, void* hint,
                            unsigned long long flags) {
  TRY(require(pointer));
  TRY(check_flags(flags, 0));
  if (std::popcount(alignment) > 1) return invalid("an alignment of {} is no power of two", alignment);
  TRY(check_pages(0, bytes));
  if (bytes >= kRecommendedGranularity && !hint) alignment = std::max(alignment, kRecommendedGranularity);
  return give(pointer, pointer_to(TRY(reserve_addresses(bytes, alignment, address_of(hint)))));
}

Status hipMemAddressFree(Call, void* pointer, size_t bytes) { return free_addresses(address_of(pointer), bytes); }

Status hipMemCreate(Call call, hipMemGenericAllocationHandle_t* handle, size_t bytes,
                    const hipMemAllocationProp* properties, unsigned long long flags) {
  TRY(require(handle));
  const Device* owner = TRY(owner_of(properties, hipErrorInvalidDevice));
  TRY(check_flags(flags, 0));
  TRY(check_pages(0, bytes));
  if (std::bit_cast<unsigned>(properties->requestedHandleTypes) &
      ~unsigned{hipMemHandleTypePosixFileDescriptor | hipMemHandleTypeFabric}) {
    return fail(hipErrorNotSupported, "physical memory is shared by a file descriptor");
  }
  const Device& current = call.device();
  const Ref<PhysicalMemory> memory = TRY(
      owner ? PhysicalMemory::on_device(*owner, bytes, *properties)
            : PhysicalMemory::on_host_node(current, host_node_at(current, properties->location), bytes, *properties));
  return give(handle, memory->retain());
}

Status hipMemRelease(Call, hipMemGenericAllocationHandle_t handle) {
  TRY(memory_of(handle))->release();
  return {};
}

Status hipMemRetainAllocationHandle(Call, hipMemGenericAllocationHandle_t* handle, void* pointer) {
  TRY(require(handle));
  return give(handle, Mapping::of(*TRY(mapping_around(pointer))).memory().retain());
}

Status hipMemGetAllocationPropertiesFromHandle(Call, hipMemAllocationProp* properties,
                                               hipMemGenericAllocationHandle_t handle) {
  return give(properties, TRY(memory_of(handle))->properties);
}

Status hipMemMap(Call, void* pointer, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t handle,
                 unsigned long long flags) {
  TRY(check_flags(flags, 0));
  TRY(check_pages(address_of(pointer), bytes));
  if (offset != 0) return invalid("the offset must be zero");
  return map_memory(address_of(pointer), bytes, TRY(memory_of(handle)));
}

Status hipMemUnmap(Call, void* pointer, size_t bytes) {
  const std::vector<Ref<Allocation>> mappings = TRY(mappings_in(address_of(pointer), bytes));
  for (const Ref<Allocation>& mapping : mappings) TRY(wait_for_users(*mapping));
  for (const Ref<Allocation>& mapping : mappings) TRY(check_freed(release(*mapping)));
  return {};
}

Status hipMemSetAccess(Call, void* pointer, size_t bytes, const hipMemAccessDesc* access, size_t count) {
  TRY(require(access));
  if (count == 0) return invalid("no access is described");
  const std::vector<Ref<Allocation>> mappings = TRY(mappings_in(address_of(pointer), bytes));
  std::vector<std::pair<const Device*, hsa::Access>> changes;
  for (const hipMemAccessDesc& each : std::span(access, count)) {
    const Device* device = TRY(device_or_host(each.location));
    TRY(check_access_flags(each.flags));
    const auto wanted = static_cast<hsa::Access>(each.flags);
    for (const Ref<Allocation>& allocation : mappings) TRY(Mapping::of(*allocation).check_access(device, wanted));
    changes.emplace_back(device, wanted);
  }
  for (const Ref<Allocation>& allocation : mappings) {
    Mapping& mapping = Mapping::of(*allocation);
    for (const auto& [device, wanted] : changes) {
      // A change unmaps the memory for a moment, and queued work counts on the access that it had.
      if (const hsa::Access had = mapping.access(device); had != hsa::Access::none && had != wanted) {
        TRY(device ? synchronize_device(*device) : wait_for_users(*allocation));
      }
      TRY(mapping.set_access(device, wanted));
      if (!device && memory_observer) memory_observer->exported(*allocation);
    }
  }
  return {};
}

Status hipMemGetAccess(Call, unsigned long long* flags, const hipMemLocation* location, void* pointer) {
  TRY(require(location));
  const Device* device = TRY(device_or_host(*location));
  // AMD's pools are made of mappings, so programs ask about their memory too.
  if (const Ref<Allocation> known = TRY(allocation_around(pointer)); known->kind == MemoryKind::pooled) {
    return give(flags, device           ? known->pool->access(*device)
                       : known->on_host ? hipMemAccessFlagsProtReadWrite
                                        : hipMemAccessFlagsProtNone);
  }
  return give(flags, Mapping::of(*TRY(mapping_around(pointer))).access(device));
}

Status hipMemExportToShareableHandle(Call, void* shareable, hipMemGenericAllocationHandle_t handle,
                                     hipMemAllocationHandleType type, unsigned long long flags) {
  TRY(require(shareable));
  TRY(check_flags(flags, 0));
  TRY(check_handle_type(type));
  const Ref<PhysicalMemory> memory = TRY(memory_of(handle));
  if (!(memory->properties.requestedHandleTypes & type)) {
    return invalid("the memory was not created with that handle type");
  }
  return give(static_cast<int*>(shareable), TRY(memory->export_descriptor()));
}

Status hipMemImportFromShareableHandle(Call call, hipMemGenericAllocationHandle_t* handle, void* shareable,
                                       hipMemAllocationHandleType type) {
  TRY(require(handle, shareable));
  TRY(check_handle_type(type));
  return give(handle, TRY(PhysicalMemory::import(call.device(), descriptor_in(shareable)))->retain());
}

Status hipMemGetHandleForAddressRange(Call, void* shareable, hipDeviceptr_t pointer, size_t bytes,
                                      hipMemRangeHandleType type, unsigned long long flags) {
  TRY(require(shareable));
  TRY(check_flags(flags, hipMemRangeFlagDmaBufMappingTypePcie));
  if (type != hipMemRangeHandleTypeDmaBufFd) return invalid("unknown handle type");
  const Ref<Allocation> allocation = TRY(allocation_around(pointer));
  if (bytes == 0 || !fits(address_of(pointer) - allocation->address, bytes, allocation->size)) {
    return invalid("the {} bytes at {} are not within one allocation", bytes, pointer);
  }
  return give(static_cast<int*>(shareable), TRY(export_range(*allocation, address_of(pointer), bytes)));
}

}  // namespace coxa::api
