// The program's own reservations, physical memory and mappings.
#pragma once

#include <hip/hip_runtime_api.h>

#include <vector>

#include "base/handles.h"
#include "hsa/virtual_memory.h"
#include "memory/allocation.h"

namespace coxa {

// Its handle lives while the program has retained it more often than released it; its mappings keep the memory.
class PhysicalMemory : public RefCounted {
 public:
  using Handle = hipMemGenericAllocationHandle_t;
  static constexpr HandleKind kKind = HandleKind::physical_memory;

  PhysicalMemory(hsa::PhysicalMemory memory, const hipMemAllocationProp& properties)
      : memory(std::move(memory)), properties(properties) {}

  Handle retain();
  void release();

  const hsa::PhysicalMemory memory;
  const hipMemAllocationProp properties;

 private:
  SpinLock lock_;
  size_t retained_ = 0;
  Handle handle_ = nullptr;
};

// The backing of an allocation of kind `mapped`.
class Mapping : public Backing {
 public:
  static Mapping& of(const Allocation& allocation) { return static_cast<Mapping&>(*allocation.backing); }

  Mapping(Ref<RefCounted> reservation, Ref<PhysicalMemory> memory, hsa::Mapping mapping)
      : Backing(0, std::move(reservation)), memory_(std::move(memory)), mapping_(std::move(mapping)) {}

  PhysicalMemory& memory() const { return *memory_; }
  hsa::Access access(const Device& device) const;
  Status set_access(const Device& device, hsa::Access access);

  bool is_read_only_for(const Device& device) const override { return read_only_ & only(device); }
  // Unmaps at once, whoever may still be looking at the allocation.
  void take_back(const Allocation&) override;

 private:
  const Ref<PhysicalMemory> memory_;
  std::mutex mutex_;
  std::optional<hsa::Mapping> mapping_;
  std::atomic<DeviceSet> read_only_ = 0;
};

// Addresses and sizes are multiples of hsa::kPageBytes.
Result<uint64_t> reserve_addresses(size_t size, size_t alignment, uint64_t hint);
// Of a whole reservation with nothing mapped in it.
Status free_addresses(uint64_t address, size_t size);
Status map_memory(uint64_t address, size_t size, Ref<PhysicalMemory> memory);
// The mappings that tile a range exactly.
Result<std::vector<Ref<Allocation>>> mappings_in(uint64_t address, size_t size);

}  // namespace coxa
