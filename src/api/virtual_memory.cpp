// Reservations, physical memory and mappings that the program manages by hand.
#include "memory/virtual_memory.h"

#include <bit>

#include "api/allocation.h"
#include "hsa/device_memory.h"
#include "memory/heap.h"
#include "memory/ipc.h"

namespace coxa::api {
namespace {

// One entry of a GPU's page directory.
constexpr size_t kRecommendedGranularity = 2 * kMiB;

Result<Ref<PhysicalMemory>> memory_of(hipMemGenericAllocationHandle_t handle) {
  return resolve<PhysicalMemory>(handle, "handle of physical memory", hipErrorInvalidValue);
}

Result<const Device*> owner_of(const hipMemAllocationProp* properties) {
  TRY(require(properties));
  if (properties->type != hipMemAllocationTypePinned && properties->type != hipMemAllocationTypeUncached) {
    return invalid("physical memory is pinned or uncached");
  }
  return device_at(properties->location, hipErrorInvalidValue);
}

Status check_pages(uint64_t address, size_t bytes, hipError_t otherwise = hipErrorInvalidValue) {
  if (bytes != 0 && (address | bytes) % hsa::kPageBytes == 0) return {};
  return fail(otherwise, "{} bytes at {:#x} are not whole granules of {}", bytes, address, hsa::kPageBytes);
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
  TRY(owner_of(properties));
  const auto choice = std::bit_cast<unsigned>(option);
  TRY(check_flags(choice, hipMemAllocationGranularityRecommended));
  return give(granularity, choice ? kRecommendedGranularity : hsa::kPageBytes);
}

Status hipMemAddressReserve(Call, void** pointer, size_t bytes, size_t alignment, void* hint,
                            unsigned long long flags) {
  TRY(require(pointer));
  TRY(check_flags(flags, 0));
  if (std::popcount(alignment) > 1) return invalid("an alignment of {} is no power of two", alignment);
  TRY(check_pages(0, bytes, hipErrorOutOfMemory));
  if (bytes >= kRecommendedGranularity && !hint) alignment = std::max(alignment, kRecommendedGranularity);
  return give(pointer, pointer_to(TRY(reserve_addresses(bytes, alignment, address_of(hint)))));
}

Status hipMemAddressFree(Call, void* pointer, size_t bytes) { return free_addresses(address_of(pointer), bytes); }

Status hipMemCreate(Call, hipMemGenericAllocationHandle_t* handle, size_t bytes, const hipMemAllocationProp* properties,
                    unsigned long long flags) {
  TRY(require(handle));
  const Device& owner = *TRY(owner_of(properties));
  TRY(check_flags(flags, 0));
  TRY(check_pages(0, bytes));
  // On gfx120x ROCR has no uncached pool, and takes no flag for virtual memory. AMD's runtime gives ordinary memory
  // too.
  const bool uncached = properties->type == hipMemAllocationTypeUncached && owner.pools.uncached;
  const uint64_t pool = uncached ? owner.pools.uncached : owner.pools.coarse;
  hsa::PhysicalMemory memory =
      TRY(with_room_made(owner, bytes, [&] { return hsa::PhysicalMemory::create(owner, bytes, pool); }));
  return give(handle, make_ref<PhysicalMemory>(std::move(memory), *properties)->retain());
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
  for (const hipMemAccessDesc& each : std::span(access, count)) {
    TRY(device_at(each.location, hipErrorInvalidValue));
    TRY(check_access_flags(each.flags));
  }
  for (const Ref<Allocation>& allocation : TRY(mappings_in(address_of(pointer), bytes))) {
    Mapping& mapping = Mapping::of(*allocation);
    for (const hipMemAccessDesc& each : std::span(access, count)) {
      const Device& device = hsa::devices()[each.location.id];
      const auto wanted = static_cast<hsa::Access>(each.flags);
      // A change unmaps the memory for a moment, and queued work counts on the access that it had.
      if (const hsa::Access had = mapping.access(device); had != hsa::Access::none && had != wanted) {
        TRY(synchronize_device(device));
      }
      TRY(mapping.set_access(device, wanted));
    }
  }
  return {};
}

Status hipMemGetAccess(Call, unsigned long long* flags, const hipMemLocation* location, void* pointer) {
  TRY(require(location));
  const Device& device = *TRY(device_at(*location, hipErrorInvalidValue));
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
  return give(static_cast<int*>(shareable), TRY(memory->memory.export_descriptor()));
}

Status hipMemImportFromShareableHandle(Call, hipMemGenericAllocationHandle_t* handle, void* shareable,
                                       hipMemAllocationHandleType type) {
  TRY(require(handle, shareable));
  TRY(check_handle_type(type));
  hsa::PhysicalMemory memory = TRY(hsa::PhysicalMemory::import(descriptor_in(shareable)));
  hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned,
                                     .location = {hipMemLocationTypeDevice, memory.device().index}};
  properties.requestedHandleTypes = type;
  return give(handle, make_ref<PhysicalMemory>(std::move(memory), properties)->retain());
}

Status hipMemGetHandleForAddressRange(Call, void* shareable, hipDeviceptr_t pointer, size_t bytes,
                                      hipMemRangeHandleType type, unsigned long long flags) {
  TRY(require(shareable));
  TRY(check_flags(flags, hipMemRangeFlagDmaBufMappingTypePcie));
  if (type != hipMemRangeHandleTypeDmaBufFd) return invalid("unknown handle type");
  const Ref<Allocation> allocation = TRY(allocation_around(pointer));
  if (allocation->on_host || bytes == 0 || !fits(address_of(pointer) - allocation->address, bytes, allocation->size)) {
    return invalid("the {} bytes at {} are not within one allocation of a device", bytes, pointer);
  }
  return give(static_cast<int*>(shareable), TRY(export_range(*allocation, address_of(pointer), bytes)));
}

}  // namespace coxa::api
