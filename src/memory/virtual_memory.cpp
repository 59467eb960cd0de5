#include "memory/virtual_memory.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "hsa/host_pages.h"
#include "memory/address_map.h"
#include "memory/peers.h"

namespace coxa {
namespace {

// Each of its mappings holds a reference.
struct Reservation : RefCounted {
  explicit Reservation(hsa::AddressRange range) : range(std::move(range)) {}
  const hsa::AddressRange range;
  std::map<uint64_t, uint64_t> mapped;  // from end to start, under the reservations' lock
};

struct Reservations {
  std::mutex mutex;
  std::map<uint64_t, Ref<Reservation>, std::greater<>> by_address;
};

}  // namespace

Result<Ref<Mapping>> Mapping::create(Ref<RefCounted> reservation, Ref<PhysicalMemory> memory, uint64_t address,
                                     size_t size) {
  auto made = make_ref<Mapping>(std::move(reservation), std::move(memory));
  if (const hsa::PhysicalMemory* in_driver = made->memory_->in_driver()) {
    made->mapping_.emplace(TRY(hsa::Mapping::map(address, size, *in_driver)));
  } else {
    TRY(made->open_view(address, size));
  }
  return made;
}

hsa::Access Mapping::access(const Device* device) const {
  if (!device) return host_access_;
  if (!(accessible_to() & only(*device))) return hsa::Access::none;
  return is_read_only_for(*device) ? hsa::Access::read : hsa::Access::read_write;
}

Status Mapping::check_access(const Device* device, hsa::Access access) const {
  if (access == hsa::Access::none || memory_->on_host()) return {};
  const Device& owner = memory_->device;
  if (device && !can_access(*device, owner)) {
    return fail(hipErrorInvalidDevice, "device {} cannot access the memory of device {}", device->index, owner.index);
  }
  // The driver names a device even for the host's memory once that is exported, so there it must decide.
  if (device || owner.large_bar || memory_->imported) return {};
  return fail(hipErrorNotSupported, "the host cannot access the memory of device {}, whose BAR is small", owner.index)
      .loud();
}

Status Mapping::set_access(const Device* device, hsa::Access access) {
  const std::scoped_lock lock(mutex_);
  if (!mapping_ && !view_) return invalid("the memory has been unmapped");
  if (access == this->access(device)) return {};
  if (!device) return set_host_access(access);
  const auto with = [&](DeviceSet devices, bool in) { return in ? devices | only(*device) : devices & ~only(*device); };
  const DeviceSet readers = with(accessible_to(), access != hsa::Access::none);
  const DeviceSet read_only = with(read_only_, access == hsa::Access::read);
  TRY(mapping_ ? mapping_->set_access(*device, access) : open_file_to(readers, readers & ~read_only));
  read_only_ = read_only;
  accessible_to_ = readers;
  return {};
}

Status Mapping::open_view(uint64_t address, size_t size) {
  const int descriptor = TRY(memory_->export_descriptor());
  const Owned file = hsa::own_descriptor(descriptor, size);
  view_.emplace(TRY(HostView::map(address, size, descriptor)));
  return {};
}

// ROCR could map the memory for the host too. But 6.3 then leaves a hole in the reservation, and 1.21 cannot for an
// import.
Status Mapping::set_host_access(hsa::Access access) {
  if (!view_) TRY(open_view(mapping_->address(), mapping_->size()));
  TRY(mapping_ ? view_->protect(access) : protect_file(accessible_to(), access));
  host_access_ = access;
  return {};
}

// Devices have no more access to a file's pages than the host does. Nor can the pages be read-only: ROCR 6.3 has
// registered the reservation as writable memory, and the driver would keep the process's queues stopped until it was.
Status Mapping::protect_file(DeviceSet readers, hsa::Access host) {
  return view_->protect(readers || host != hsa::Access::none ? hsa::Access::read_write : hsa::Access::none);
}

// SVM has one protection for all devices.
Status Mapping::open_file_to(DeviceSet readers, DeviceSet writers) {
  TRY(protect_file(readers | accessible_to(), host_access_));
  TRY(hsa::SharedPages{pointer_to(view_->address()), view_->size()}.open_in_place(readers, writers != 0));
  return protect_file(readers, host_access_);
}

void Mapping::take_back(const Allocation&) {
  const std::scoped_lock lock(mutex_);
  accessible_to_ = 0;
  host_access_ = hsa::Access::none;
  view_.reset();
  mapping_.reset();
}

Result<uint64_t> reserve_addresses(size_t size, size_t alignment, uint64_t hint) {
  // The driver's own sums would wrap.
  if (size >> 47 || alignment >> 47) return fail(hipErrorOutOfMemory, "there are not that many addresses");
  if (hint % std::max(alignment, hsa::kPageBytes) != 0) hint = 0;
  const auto reservation = make_ref<Reservation>(TRY(hsa::AddressRange::reserve(size, alignment, hint)));
  Reservations& all = immortal<Reservations>();
  const std::scoped_lock lock(all.mutex);
  all.by_address[reservation->range.address()] = reservation;
  return reservation->range.address();
}

Status free_addresses(uint64_t address, size_t size) {
  Reservations& all = immortal<Reservations>();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.by_address.find(address);
  if (found == all.by_address.end() || found->second->range.size() != size) {
    return invalid("{} bytes at {:#x} are not one whole reservation", size, address);
  }
  if (!found->second->is_unique()) return invalid("memory is still mapped in the reservation");
  all.by_address.erase(found);
  return {};
}

Status map_memory(uint64_t address, size_t size, Ref<PhysicalMemory> memory) {
  if (size > memory->size()) return invalid("the memory has {} bytes, not {}", memory->size(), size);
  Reservations& all = immortal<Reservations>();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.by_address.lower_bound(address);
  if (found == all.by_address.end() || !fits(address - found->first, size, found->second->range.size())) {
    return invalid("{} bytes at {:#x} are not within one reservation", size, address);
  }
  // ROCR does not know the mappings of a HostFile. Those that have gone are forgotten as they are met.
  auto& mapped = found->second->mapped;
  for (auto next = mapped.upper_bound(address); next != mapped.end() && next->second < address + size;
       next = mapped.erase(next)) {
    if (const Ref<Allocation> there = AddressMap::find(next->second); there && there->kind == MemoryKind::mapped) {
      return invalid("memory is mapped at {:#x} already", there->address);
    }
  }
  Ref<Mapping> mapping = TRY(Mapping::create(found->second, memory, address, size));
  mapped[address + size] = address;
  const bool listed = static_cast<bool>(AddressMap::insert({.address = address,
                                                            .size = size,
                                                            .kind = MemoryKind::mapped,
                                                            .on_host = memory->on_host(),
                                                            .coherent = memory->on_host(),
                                                            .device = &memory->device,
                                                            .backing = std::move(mapping)}));
  return listed ? Status() : stale_registration();
}

Result<std::vector<Ref<Allocation>>> mappings_in(uint64_t address, size_t size) {
  std::vector<Ref<Allocation>> mappings;
  for (size_t done = 0; done < size || mappings.empty(); done += mappings.back()->size) {
    Ref<Allocation> next = AddressMap::find(address + done);
    if (!next || next->kind != MemoryKind::mapped || next->address != address + done || next->size > size - done) {
      return invalid("{} bytes at {:#x} are not made of whole mappings", size, address);
    }
    mappings.push_back(std::move(next));
  }
  return mappings;
}

}  // namespace coxa
