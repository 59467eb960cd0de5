#include "hsa/virtual_memory.h"

#include <unistd.h>

#include <algorithm>

#include "base/bits.h"
#include "hsa/rocr.h"
#include "hsa/system.h"

namespace coxa::hsa {

Result<AddressRange> AddressRange::reserve(size_t size, size_t alignment, uint64_t hint) {
  void* address = nullptr;
  TRY(check(hsa_amd_vmem_address_reserve_align(&address, size, hint, std::max(alignment, kPageBytes), 0),
            "reserve addresses"));
  return AddressRange(address_of(address), size);
}

AddressRange::~AddressRange() {
  if (address_) hsa_amd_vmem_address_free(pointer_to(address_), size_);
}

Result<PhysicalMemory> PhysicalMemory::create(const Device& device, size_t size, uint64_t pool) {
  if (size > device.memory_bytes) return fail(hipErrorOutOfMemory, "{} bytes are more than the device has", size);
  hsa_amd_vmem_alloc_handle_t handle = {};
  TRY(check(hsa_amd_vmem_handle_create({pool ? pool : device.pools.coarse}, size, MEMORY_TYPE_PINNED, 0, &handle),
            "allocate physical memory"));
  return PhysicalMemory(handle.handle, size, &device);
}

Result<PhysicalMemory> PhysicalMemory::import(int descriptor) {
  const off_t size = lseek(descriptor, 0, SEEK_END);
  hsa_amd_vmem_alloc_handle_t handle = {};
  if (size <= 0 || hsa_amd_vmem_import_shareable_handle(descriptor, &handle) != HSA_STATUS_SUCCESS) {
    return fail(hipErrorInvalidValue, "file descriptor {} is not of exported GPU memory", descriptor);
  }
  PhysicalMemory memory(handle.handle, size, nullptr);
  hsa_amd_memory_pool_t pool = {};
  hsa_amd_memory_type_t type = MEMORY_TYPE_NONE;
  TRY(check(hsa_amd_vmem_get_alloc_properties_from_handle(handle, &pool, &type), "describe imported memory"));
  for (const Device& device : devices()) {
    const auto [coarse, fine, uncached] = device.pools;
    if (pool.handle == coarse || pool.handle == fine || pool.handle == uncached) memory.device_ = &device;
  }
  if (!memory.device_) return fail(hipErrorInvalidDevice, "the memory is on a device that this process cannot see");
  return memory;
}

PhysicalMemory::~PhysicalMemory() {
  if (handle_) hsa_amd_vmem_handle_release({handle_});
}

Result<int> PhysicalMemory::export_descriptor() const {
  int descriptor = -1;
  TRY(check(hsa_amd_vmem_export_shareable_handle(&descriptor, {handle_}, 0), "export memory"));
  return descriptor;
}

Result<Mapping> Mapping::map(uint64_t address, size_t size, const PhysicalMemory& memory) {
  TRY(check(hsa_amd_vmem_map(pointer_to(address), size, 0, {memory.handle_}, 0), "map memory"));
  return Mapping(address, size);
}

Mapping::~Mapping() {
  if (address_) hsa_amd_vmem_unmap(pointer_to(address_), size_);
}

Status Mapping::set_access(const Device& device, Access access) const {
  const hsa_amd_memory_access_desc_t wanted = {static_cast<hsa_access_permission_t>(access), {device.agent}};
  return check(hsa_amd_vmem_set_access(pointer_to(address_), size_, &wanted, 1), "set access to mapped memory");
}

}  // namespace coxa::hsa
