#include "memory/host_memory.h"

#include <hip/hip_runtime_api.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "hsa/host_pages.h"
#include "hsa/system.h"
#include "hsa/virtual_memory.h"
#include "memory/address_map.h"
#include "memory/state.h"

namespace coxa {
namespace {

// Tells an observer that whole pages hold one allocation and nothing else.
struct OwnPages : RefCounted {
  OwnPages(void* start, size_t size, Ref<RefCounted> owner)
      : owner(std::move(owner)), arena(address_of(start), align_up(size, hsa::kPageBytes)) {}

  const Ref<RefCounted> owner;
  const ObservedArena arena;
};

class Locked : public Backing {
 public:
  explicit Locked(hsa::LockedPages pages, Ref<RefCounted> owner = nullptr)
      : Backing(kAllDevices, std::move(owner)), pages_(std::move(pages)) {}

  // Where devices know it by another address, both are in the map, and leave it together.
  void take_back(const Allocation& allocation) override {
    if (const Ref<Allocation> other = AddressMap::find(allocation.alias)) AddressMap::erase(*other);
  }

 private:
  const hsa::LockedPages pages_;
};

Result<Ref<Backing>> share(const Device& device, void* pages, size_t size, Ref<RefCounted> owner) {
  if (device.svm) {
    if (const Status opened = hsa::SharedPages{pages, size}.open_to_all_devices(); !opened.ok()) {
      return fail(hipErrorOutOfMemory, "{}", opened.message());
    }
    return make_ref<Backing>(kAllDevices, std::move(owner));
  }
  hsa::LockedPages locked = TRY(hsa::LockedPages::lock(pages, size, device.host_pools.fine));
  if (locked.device_address != address_of(pages)) {
    return fail(hipErrorNotSupported, "managed variables need a driver that supports SVM").loud();
  }
  return make_ref<Locked>(std::move(locked), std::move(owner));
}

Result<Ref<Allocation>> list_managed(const Device& device, void* pages, size_t size, size_t span, Ref<RefCounted> owner,
                                     MemoryKind kind, unsigned flags) {
  if (memory_observer) owner = make_ref<OwnPages>(pages, span, std::move(owner));
  Ref<Backing> backing = TRY(share(device, pages, span, std::move(owner)));
  Placement placement = {.address = address_of(pages),
                         .size = size,
                         .kind = kind,
                         .on_host = true,
                         .managed = true,
                         .coherent = true,
                         .flags = flags,
                         .device = &device,
                         .backing = std::move(backing)};
  Ref<Allocation> allocation = AddressMap::insert(std::move(placement), align_up(size, hsa::kPageBytes));
  if (!allocation) return stale_registration();
  return allocation;
}

uint64_t pool_for_registering(const Device& device, unsigned flags) {
  const MemoryPools& pools = device.host_pools;
  const uint64_t pool = flags & hipExtHostRegisterCoarseGrained ? pools.coarse
                        : flags & hipExtHostRegisterUncached    ? pools.uncached
                                                                : pools.fine;
  return pool ? pool : pools.uncached;
}

}  // namespace

Result<Ref<Allocation>> allocate_managed(const Device& device, size_t size, unsigned flags) {
  if (!device.svm) return Heap::of_host(device).allocate(size, MemoryKind::managed, flags);
  const size_t span = with_gap(size);
  auto [pages, owner] = TRY(device.state<MemoryState>().managed_pages.take(span));
  return list_managed(device, pages, size, span, std::move(owner), MemoryKind::managed, flags);
}

Status register_host_memory(const Device& device, void* start, size_t size, unsigned flags) {
  if (const Ref<Allocation> known = AddressMap::find(start); known && known->kind != MemoryKind::registered) {
    return invalid("{} is the runtime's memory already", start);
  }
  if (!is_mapped(start, size)) return invalid("not all of the {} bytes at {} are mapped", size, start);

  // Claiming the range first keeps ROCR from locking it twice: unlocking the second would undo the first.
  Placement placement = {.address = address_of(start),
                         .size = size,
                         .kind = MemoryKind::registered,
                         .on_host = true,
                         .coherent = !(flags & hipExtHostRegisterCoarseGrained),
                         .flags = flags,
                         .device = &device};
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  placement.backing = make_ref<Backing>(DeviceSet{0});
  const Ref<Allocation> claim = AddressMap::insert(placement);
  if (!claim)
    return fail(hipErrorHostMemoryAlreadyRegistered, "some of the {} bytes at {} are registered", size, start);
  AddressMap::erase(*claim);

  hsa::LockedPages pages = TRY(hsa::LockedPages::lock(start, size, pool_for_registering(device, flags)));
  if (pages.device_address != placement.address) placement.alias = pages.device_address;
  placement.backing = make_ref<Locked>(std::move(pages));
  AddressMap::insert(placement);
  if (placement.alias) {
    std::swap(placement.address, placement.alias);
    placement.on_host = false;
    AddressMap::insert(placement);
  }
  return {};
}

bool is_mapped(const void* start, size_t size) {
  const uint64_t first = align_down(address_of(start), hsa::kPageBytes);
  return fits(address_of(start), size, INT64_MAX) &&
         msync(pointer_to(first), address_of(start) + size - first, MS_ASYNC) == 0;
}

bool is_readable(const void* byte) {
  char copy = 0;
  const iovec to = {&copy, 1}, from = {const_cast<void*>(byte), 1};
  // A sandbox may forbid the call itself.
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || (errno != EFAULT && is_mapped(byte, 1));
}

Ref<Allocation> adopt_variable(const Device& device, uint64_t address, size_t size, Ref<RefCounted> owner) {
  const Placement placement = {.address = address,
                               .size = size,
                               .kind = MemoryKind::variable,
                               .device = &device,
                               .backing = make_ref<Backing>(only(device), std::move(owner))};
  return AddressMap::insert(placement);
}

Result<Ref<Allocation>> adopt_managed(void* pages, size_t size, Ref<RefCounted> owner) {
  return list_managed(hsa::devices().front(), pages, size, size, std::move(owner), MemoryKind::variable,
                      hipMemAttachGlobal);
}

void forget(Allocation& allocation) { AddressMap::erase(allocation); }

}  // namespace coxa
