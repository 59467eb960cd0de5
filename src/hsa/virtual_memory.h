// Address ranges and physical memory, made apart and mapped together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/result.h"
#include "hsa/device.h"

namespace coxa::hsa {

// Every size and address here is a multiple of this.
constexpr size_t kPageBytes = 4096;

// A copy of a file descriptor, for the caller to close.
Result<int> duplicate(int descriptor);
// The descriptor is the handle, and is closed at the end.
Owned own_descriptor(int descriptor, size_t size);

struct AddressRange : Owned {
  // `alignment` is zero or a power of two. `hint` is honoured if that range is free.
  static Result<AddressRange> reserve(size_t size, size_t alignment = 0, uint64_t hint = 0);
};

// The memory goes back once this and all its mappings have gone.
struct PhysicalMemory : Owned {
  // From the device's coarse-grained pool, unless another of its pools is named.
  static Result<PhysicalMemory> create(const Device& device, size_t size, uint64_t pool = 0);
  static Result<PhysicalMemory> create_on_host(size_t size, uint64_t host_pool);
  // The descriptor stays the caller's.
  static Result<PhysicalMemory> import(int descriptor);

  // A new file descriptor, for the caller to close.
  Result<int> export_descriptor() const;

  const Device* owner;     // null for the host
  int imported_from = -1;  // a descriptor that ROCR holds
};

// The values are those of hipMemAccessFlags.
enum class Access { none = 0, read = 1, read_write = 3 };

// It must go before the range that it lies in.
struct Mapping : Owned {
  // Maps the first `size` bytes of the memory. No device can access them yet.
  static Result<Mapping> map(uint64_t address, size_t size, const PhysicalMemory& memory);
  Status set_access(const Device& device, Access access) const;
};

}  // namespace coxa::hsa
