#include "hsa/virtual_memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/bits.h"
#include "hsa/device_memory.h"
#include "hsa/rocr.h"
#include "hsa/system.h"

namespace coxa::hsa {
namespace {

// ROCR's import may check nothing and name no owner, and where it names one, that may be a pool which it hides. Mapping
// the buffer for a moment asks the driver. That works only for the owner and its peers.
Result<const Device*> owner_of_dma_buf(int descriptor) {
  for (const Device& device : devices()) {
    const Result<Owned> mapped = attach_dma_buf(descriptor, &device);
    if (!mapped.ok()) continue;
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    hsa_amd_pointer_info(pointer_to(mapped->address()), &info, nullptr, nullptr, nullptr);
    const auto owner = std::ranges::find(devices(), info.agentOwner.handle, &Device::agent);
    if (owner != devices().end()) return &*owner;
    return fail(hipErrorInvalidDevice, "the memory is on a device that this process cannot see");
  }
  return invalid("file descriptor {} is not of exported GPU memory", descriptor);
}

void release_physical(uint64_t handle, size_t) { hsa_amd_vmem_handle_release({handle}); }

Result<PhysicalMemory> create_in(uint64_t pool, size_t size, const Device* owner) {
  hsa_amd_vmem_alloc_handle_t handle = {};
  TRY(check(hsa_amd_vmem_handle_create({pool}, size, MEMORY_TYPE_PINNED, 0, &handle), "allocate physical memory"));
  return PhysicalMemory{{handle.handle, size, release_physical}, owner};
}

}  // namespace

Result<int> duplicate(int descriptor) {
  if (const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0); copy >= 0) return copy;
  if (errno == EBADF) return invalid("file descriptor {} is not open", descriptor);
  return fail(hipErrorOutOfMemory, "the process has no file descriptor to spare");
}

Owned own_descriptor(int descriptor, size_t size) {
  return {static_cast<uint64_t>(descriptor), size, [](uint64_t file, size_t) { close(static_cast<int>(file)); }};
}

Result<AddressRange> AddressRange::reserve(size_t size, size_t alignment, uint64_t hint) {
  void* address = nullptr;
  TRY(check(hsa_amd_vmem_address_reserve_align(&address, size, hint, std::max(alignment, kPageBytes), 0),
            "reserve addresses"));
  return AddressRange{
      {address_of(address), size, [](uint64_t at, size_t all) { hsa_amd_vmem_address_free(pointer_to(at), all); }}};
}

Result<PhysicalMemory> PhysicalMemory::create(const Device& device, size_t size, uint64_t pool) {
  if (size > device.memory_bytes) return fail(hipErrorOutOfMemory, "{} bytes are more than the device has", size);
  return create_in(pool ? pool : device.pools.coarse, size, &device);
}

Result<PhysicalMemory> PhysicalMemory::create_on_host(size_t size, uint64_t host_pool) {
  return create_in(host_pool, size, nullptr);
}

Result<PhysicalMemory> PhysicalMemory::import(int descriptor) {
  const Device* owner = TRY(owner_of_dma_buf(descriptor));
  const int copy = TRY(duplicate(descriptor));
  hsa_amd_vmem_alloc_handle_t handle = {};
  const Status imported = check(hsa_amd_vmem_import_shareable_handle(copy, &handle), "import memory");
  hsa_amd_memory_pool_t pool = {};
  hsa_amd_memory_type_t type = MEMORY_TYPE_NONE;
  if (imported.ok()) hsa_amd_vmem_get_alloc_properties_from_handle(handle, &pool, &type);
  // A ROCR that names no pool has only kept the descriptor. It closes that with the handle, and will not export it.
  const bool kept = imported.ok() && pool.handle == 0;
  if (!kept) close(copy);
  TRY(imported);
  return PhysicalMemory{Owned(handle.handle, lseek(descriptor, 0, SEEK_END), release_physical), owner,
                        kept ? copy : -1};
}

Result<int> PhysicalMemory::export_descriptor() const {
  if (imported_from >= 0) return duplicate(imported_from);
  int descriptor = -1;
  TRY(check(hsa_amd_vmem_export_shareable_handle(&descriptor, {handle()}, 0), "export memory"));
  return descriptor;
}

Result<Mapping> Mapping::map(uint64_t address, size_t size, const PhysicalMemory& memory) {
  TRY(check(hsa_amd_vmem_map(pointer_to(address), size, 0, {memory.handle()}, 0), "map memory"));
  return Mapping{{address, size, [](uint64_t at, size_t all) { hsa_amd_vmem_unmap(pointer_to(at), all); }}};
}

Status Mapping::set_access(const Device& device, Access access) const {
  const hsa_amd_memory_access_desc_t wanted = {static_cast<hsa_access_permission_t>(access), {device.agent}};
  return check(hsa_amd_vmem_set_access(pointer_to(address()), size(), &wanted, 1), "set access to mapped memory");
}

}  // namespace coxa::hsa
