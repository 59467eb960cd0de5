#include "memory/virtual_memory.h"

#include <map>

#include "memory/address_map.h"
#include "memory/peers.h"

namespace coxa {
namespace {

// Each of its mappings holds a reference.
struct Reservation : RefCounted {
  explicit Reservation(hsa::AddressRange range) : range(std::move(range)) {}
  const hsa::AddressRange range;
};

struct Reservations {
  std::mutex mutex;
  std::map<uint64_t, Ref<Reservation>, std::greater<>> by_address;
};

}  // namespace

PhysicalMemory::Handle PhysicalMemory::retain() {
  const std::scoped_lock lock(lock_);
  if (retained_++ == 0) handle_ = Handles<PhysicalMemory>::insert(Ref(this));
  return handle_;
}

void PhysicalMemory::release() {
  Ref<PhysicalMemory> listed;
  const std::scoped_lock lock(lock_);
  if (retained_ == 0) return;
  if (--retained_ == 0) listed = Handles<PhysicalMemory>::erase(handle_);
}

hsa::Access Mapping::access(const Device& device) const {
  if (!(accessible_to() & only(device))) return hsa::Access::none;
  return is_read_only_for(device) ? hsa::Access::read : hsa::Access::read_write;
}

Status Mapping::set_access(const Device& device, hsa::Access access) {
  const std::scoped_lock lock(mutex_);
  if (!mapping_) return invalid("the memory has been unmapped");
  if (access == this->access(device)) return {};
  if (!can_access(device, memory_->memory.device())) {
    return fail(hipErrorInvalidDevice, "device {} cannot access the memory of device {}", device.index,
                memory_->memory.device().index);
  }
  TRY(mapping_->set_access(device, access));
  access == hsa::Access::read ? read_only_ |= only(device) : read_only_ &= ~only(device);
  access == hsa::Access::none ? accessible_to_ &= ~only(device) : accessible_to_ |= only(device);
  return {};
}

void Mapping::take_back(const Allocation&) {
  const std::scoped_lock lock(mutex_);
  accessible_to_ = 0;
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
  if (size > memory->memory.size()) {
    return invalid("the memory has {} bytes, not {}", memory->memory.size(), size);
  }
  Reservations& all = immortal<Reservations>();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.by_address.lower_bound(address);
  if (found == all.by_address.end() || !fits(address - found->first, size, found->second->range.size())) {
    return invalid("{} bytes at {:#x} are not within one reservation", size, address);
  }
  // ROCR refuses a range that overlaps a mapping.
  hsa::Mapping mapping = TRY(hsa::Mapping::map(address, size, memory->memory));
  const bool listed =
      static_cast<bool>(AddressMap::insert({.address = address,
                                            .size = size,
                                            .kind = MemoryKind::mapped,
                                            .device = &memory->memory.device(),
                                            .backing = make_ref<Mapping>(found->second, memory, std::move(mapping))}));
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
