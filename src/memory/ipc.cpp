#include "memory/ipc.h"

#include <hip/hip_runtime_api.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <random>

#include "base/log.h"
#include "base/quirks.h"
#include "hsa/system.h"
#include "hsa/virtual_memory.h"
#include "memory/address_map.h"
#include "memory/attached_buffer.h"
#include "memory/heap.h"
#include "memory/host_memory.h"
#include "memory/peers.h"
#include "memory/virtual_memory.h"

namespace coxa {
namespace {

static_assert(sizeof(ExportedMemory) == HIP_IPC_HANDLE_SIZE);

using ExportKey = std::pair<uint32_t, uint64_t>;  // the process and its allocation

struct Imports {
  std::recursive_mutex mutex;
  std::map<ExportKey, Ref<Allocation>> open;
};

class Import : public AttachedBuffer {
 public:
  Import(const Device* sole_user, Owned buffer, ExportKey key, const void* context)
      : AttachedBuffer(sole_user, std::move(buffer)), key(key), context(context) {}

  void take_back(const Allocation&) override {
    const std::scoped_lock lock(immortal<Imports>().mutex);
    immortal<Imports>().open.erase(key);
  }

  const ExportKey key;
  const void* const context;
  size_t opened = 1;  // under the imports' lock
};

// FNV-1a. It keeps bytes that are no handle away from ROCR, which trusts them.
uint32_t checksum_of(ExportedMemory exported) {
  exported.checksum = 0;
  uint32_t sum = 2166136261;
  for (const uint8_t byte : std::bit_cast<std::array<uint8_t, sizeof(exported)>>(exported))
    sum = (sum ^ byte) * 16777619;
  return sum;
}

// Tells this process from the others that share its GPUs, whatever their PID namespaces.
uint32_t process_token() {
  static const uint32_t token = std::random_device()();
  return token;
}

// Processes may number their devices differently.
uint64_t bus_address(const Device& device) { return uint64_t{device.pci_domain} << 32 | device.pci_location; }

// The contents of an exported pool's file.
struct ExportedPool {
  struct Access {
    uint64_t device = 0, flags = hipMemAccessFlagsProtNone;
  };

  std::array<char, 16> magic = {"coxa pool 1"};
  uint64_t owner = 0;
  std::array<Access, kMaxDevices> access;
};

}  // namespace

bool ExportedMemory::is_from_this_process() const {
  return process == process_token() && checksum == checksum_of(*this);
}

Result<ExportedMemory> export_memory(const Allocation& allocation) {
  const hsa::Buffer& buffer = static_cast<const Chunk&>(*allocation.backing).buffer();
  ExportedMemory exported = {
      .chunk = TRY(hsa::export_buffer(buffer.data(), buffer.size())),
      .size = allocation.size,
      .allocation_id = allocation.id(),
      .offset = static_cast<uint32_t>(allocation.address - address_of(buffer.data())),
      .chunk_pages = static_cast<uint32_t>(buffer.size() / hsa::kPageBytes),
      .process = process_token(),
  };
  exported.checksum = checksum_of(exported);
  if (memory_observer) memory_observer->exported(allocation);
  return exported;
}

Result<uint64_t> open_memory(const Device& device, const ExportedMemory& exported, const void* context, Pool* pool) {
  if (exported.checksum != checksum_of(exported)) return invalid("not a handle of exported memory");
  const ExportKey key = {exported.process, exported.allocation_id};
  Imports& imports = immortal<Imports>();
  const std::scoped_lock lock(imports.mutex);
  if (const auto found = imports.open.find(key); found != imports.open.end()) {
    auto& known = static_cast<Import&>(*found->second->backing);
    if (known.context != context && found->second->device == &device) {
      return fail(hipErrorInvalidHandle, "another context of this device has the memory open");
    }
    ++known.opened;
    return found->second->address;
  }

  const Device* user = sole_user(device);
  Owned buffer = TRY(hsa::attach_buffer(exported.chunk, exported.chunk_pages * hsa::kPageBytes, user));
  const uint64_t address = buffer.address() + exported.offset;
  Ref<Allocation> allocation = AddressMap::insert({.address = address,
                                                   .size = exported.size,
                                                   .kind = MemoryKind::imported,
                                                   .device = &device,
                                                   .backing = make_ref<Import>(user, std::move(buffer), key, context),
                                                   .pool = pool});
  if (!allocation) return stale_registration();
  imports.open[key] = std::move(allocation);
  return address;
}

bool close_memory(Allocation& allocation) {
  const std::scoped_lock lock(immortal<Imports>().mutex);
  size_t& opened = static_cast<Import&>(*allocation.backing).opened;
  if (opened == 0) return false;
  return --opened != 0 || release(allocation);
}

Result<int> export_pool(const Pool& pool) {
  if (pool.properties.handleTypes != hipMemHandleTypePosixFileDescriptor) {
    return invalid("the pool was not created with that handle type");
  }
  ExportedPool record = {.owner = bus_address(pool.device())};
  for (const Device& device : hsa::devices()) record.access[device.index] = {bus_address(device), pool.access(device)};
  const int descriptor = memfd_create("coxa-pool", 0);
  if (write(descriptor, &record, sizeof(record)) == sizeof(record)) return descriptor;
  if (descriptor >= 0) close(descriptor);
  return fail(hipErrorOutOfMemory, "could not make a file for the pool");
}

Result<Ref<Pool>> import_pool(const Device& fallback, int descriptor) {
  ExportedPool record = {.magic = {}};
  if (pread(descriptor, &record, sizeof(record), 0) != sizeof(record) || record.magic != ExportedPool().magic) {
    return invalid("file descriptor {} is not of an exported pool", descriptor);
  }
  const auto found = std::ranges::find(hsa::devices(), record.owner, bus_address);
  const Device& home = found != hsa::devices().end() ? *found : fallback;
  Ref<Pool> pool =
      Pool::create(home, {hipMemAllocationTypePinned, hipMemHandleTypeNone, {hipMemLocationTypeDevice, home.index}},
                   Pool::Origin::imported);
  for (const Device& device : hsa::devices()) {
    const auto* given = std::ranges::find(record.access, bus_address(device), &ExportedPool::Access::device);
    if (given == record.access.end() || &device == &home || !can_access(device, home)) continue;
    TRY(pool->set_access(device, static_cast<hipMemAccessFlags>(given->flags & hipMemAccessFlagsProtReadWrite)));
  }
  return pool;
}

Result<int> export_range(const Allocation& allocation, uint64_t address, size_t size) {
  if (allocation.kind == MemoryKind::mapped) {
    const PhysicalMemory& memory = Mapping::of(allocation).memory();
    if (memory.in_driver()) return memory.export_descriptor();
    return fail(hipErrorNotSupported, "this ROCR cannot make a dma-buf of host memory").loud();
  }
  // ROCR crashes on memory that it did not allocate.
  if (allocation.on_host || allocation.alias || allocation.kind == MemoryKind::imported ||
      allocation.kind == MemoryKind::external) {
    return invalid("the memory at {:#x} is not a device's that this process allocated", address);
  }
  const hsa::DmaBuf exported = TRY(hsa::export_dma_buf(address, size));
  if (memory_observer) memory_observer->exported(allocation);
  // The call has no way to tell the importer.
  static constinit std::atomic_flag warned;
  if (const uint64_t start = exported.offset - (address - allocation.address); start != 0 && !warned.test_and_set()) {
    report("the allocation at {:#x} lies {} bytes into its dma-buf. One of more than 1 MiB would start it.",
           allocation.address, start);
  }
  return exported.descriptor;
}

int descriptor_in(const void* shareable) {
  return quirk::kShareableMayBePointer && is_readable(shareable) ? *static_cast<const int*>(shareable)
                                                                 : static_cast<int>(address_of(shareable));
}

}  // namespace coxa
