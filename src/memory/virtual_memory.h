// The program's own reservations, and its mappings of physical memory in them.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "memory/allocation.h"
#include "memory/physical_memory.h"

namespace coxa {

// The backing of an allocation of kind `mapped`.
class Mapping : public Backing {
 public:
  static Mapping& of(const Allocation& allocation) { return static_cast<Mapping&>(*allocation.backing); }
  // Nothing can access it yet.
  static Result<Ref<Mapping>> create(Ref<RefCounted> reservation, Ref<PhysicalMemory> memory, uint64_t address,
                                     size_t size);

  Mapping(Ref<RefCounted> reservation, Ref<PhysicalMemory> memory)
      : Backing(0, std::move(reservation)), memory_(std::move(memory)) {}

  PhysicalMemory& memory() const { return *memory_; }
  // A null device is the host.
  hsa::Access access(const Device* device) const;
  Status check_access(const Device* device, hsa::Access access) const;
  Status set_access(const Device* device, hsa::Access access);

  bool is_read_only_for(const Device& device) const override { return read_only_ & only(device); }
  bool is_open_to_host() const override { return host_access_ == hsa::Access::read_write; }
  // Unmaps at once, whoever may still be looking at the allocation.
  void take_back(const Allocation&) override;

 private:
  // These need the lock.
  Status open_view(uint64_t address, size_t size);
  Status set_host_access(hsa::Access access);
  Status protect_file(DeviceSet readers, hsa::Access host);
  Status open_file_to(DeviceSet readers, DeviceSet writers);

  const Ref<PhysicalMemory> memory_;
  std::mutex mutex_;
  std::optional<hsa::Mapping> mapping_;  // none for a HostFile
  std::optional<HostView> view_;         // always for a HostFile, and otherwise once the host has had access
  std::atomic<DeviceSet> read_only_ = 0;
  std::atomic<hsa::Access> host_access_ = hsa::Access::none;
};

// Addresses and sizes are multiples of hsa::kPageBytes.
Result<uint64_t> reserve_addresses(size_t size, size_t alignment, uint64_t hint);
// Of a whole reservation with nothing mapped in it.
Status free_addresses(uint64_t address, size_t size);
Status map_memory(uint64_t address, size_t size, Ref<PhysicalMemory> memory);
// The mappings that tile a range exactly.
Result<std::vector<Ref<Allocation>>> mappings_in(uint64_t address, size_t size);

}  // namespace coxa
