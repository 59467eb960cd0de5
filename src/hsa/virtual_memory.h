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

class AddressRange {
 public:
  // `alignment` is zero or a power of two. `hint` is honoured if that range is free.
  static Result<AddressRange> reserve(size_t size, size_t alignment = 0, uint64_t hint = 0);
  AddressRange(AddressRange&& other) noexcept : address_(std::exchange(other.address_, 0)), size_(other.size_) {}
  ~AddressRange();

  uint64_t address() const { return address_; }
  size_t size() const { return size_; }

 private:
  AddressRange(uint64_t address, size_t size) : address_(address), size_(size) {}

  uint64_t address_;
  size_t size_;
};

// The memory goes back once this and all its mappings have gone.
class PhysicalMemory {
 public:
  // From the device's coarse-grained pool, unless another of its pools is named.
  static Result<PhysicalMemory> create(const Device& device, size_t size, uint64_t pool = 0);
  // The descriptor stays the caller's.
  static Result<PhysicalMemory> import(int descriptor);
  PhysicalMemory(PhysicalMemory&& other) noexcept
      : handle_(std::exchange(other.handle_, 0)),
        size_(other.size_),
        device_(other.device_),
        imported_from_(other.imported_from_) {}
  ~PhysicalMemory();

  size_t size() const { return size_; }
  const Device& device() const { return *device_; }
  // A new file descriptor, for the caller to close.
  Result<int> export_descriptor() const;

 private:
  friend class Mapping;
  PhysicalMemory(uint64_t handle, size_t size, const Device* device) : handle_(handle), size_(size), device_(device) {}

  uint64_t handle_;
  size_t size_;
  const Device* device_;
  int imported_from_ = -1;  // a descriptor that ROCR holds
};

// The values are those of hipMemAccessFlags.
enum class Access { none = 0, read = 1, read_write = 3 };

// It must go before the range that it lies in.
class Mapping {
 public:
  // Maps the first `size` bytes of the memory. No device can reach them yet.
  static Result<Mapping> map(uint64_t address, size_t size, const PhysicalMemory& memory);
  Mapping(Mapping&& other) noexcept : address_(std::exchange(other.address_, 0)), size_(other.size_) {}
  ~Mapping();

  Status set_access(const Device& device, Access access) const;

 private:
  Mapping(uint64_t address, size_t size) : address_(address), size_(size) {}

  uint64_t address_;
  size_t size_;
};

}  // namespace coxa::hsa
