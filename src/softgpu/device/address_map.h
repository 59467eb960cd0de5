// One GPU's page table: which addresses it may reach, and where their bytes lie.
#pragma once

#include <map>
#include <optional>
#include <shared_mutex>
#include <span>

#include "base/bits.h"
#include "softgpu/cpu/host_faults.h"
#include "softgpu/device/kernel_cache.h"
#include "softgpu/device/svm.h"
#include "softgpu/device/translation.h"

namespace coxa::softgpu {

enum class AccessKind : uint8_t { read, write };

// Thrown by the accessors below.
struct MemoryFault {
  uint64_t address;
  AccessKind access;
};

// Any thread may call. Most lookups are answered from a small cache of the calling thread's, with no lock. A
// lookup after insert() finds the new entry; the advance of `generation` publishes a removal.
class AddressMap final : public cpu::HostMemory {
 public:
  AddressMap(const GpuModel& gpu, const SvmRanges& svm);

  // What kernels reach, which in strict mode may be a copy; and what everything else does.
  cpu::Region find(uint64_t address) const override;
  size_t read_some(uint64_t address, std::span<std::byte> bytes) const override;
  Translation translate(uint64_t address) const;
  Translation require(uint64_t address, AccessKind access) const;  // or throws

  // False if it overlaps another.
  bool insert(const Translation& translation);
  // Old translations stay in use until the next grace period ends.
  void erase(uint64_t begin);
  void drop_translations() { ++generation; }

  // Fences of system scope, and upkeep, for the kernels' cache if there is one. No kernel may be running then.
  void acquire();
  void fetch_line(uint64_t address, size_t size);
  void release();
  void trim_cache();

  // These work on any backing, and across entries. What comes before a fault has been done.
  void read(uint64_t address, std::span<std::byte> bytes) const;
  void write(uint64_t address, std::span<const std::byte> bytes) const;
  void copy(uint64_t to, uint64_t from, uint64_t size) const;
  // With the low byte of `value`, or if `words` with all of it, for which the address and size must be multiples of 4.
  void fill(uint64_t address, uint64_t size, uint32_t value, bool words) const;

  template <class T>
  T read(uint64_t address) const {
    T value;
    read(address, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  template <class T>
  T load_acquire(uint64_t address) const {
    if (translate(address).backing) return read<T>(address);
    T value;
    with<T>(address, AccessKind::read, [&](T& source) { value = __atomic_load_n(&source, __ATOMIC_ACQUIRE); });
    return value;
  }

  template <class T>
  void store_release(uint64_t address, T value) const {
    if (translate(address).backing) return write(address, std::as_bytes(std::span(&value, 1)));
    with<T>(address, AccessKind::write, [&](T& target) { __atomic_store_n(&target, value, __ATOMIC_RELEASE); });
  }

  // The rest are for what the GPU shares with the host, such as rings and signals. They fault at any other backing.

  // The host's bytes from `address` to the end of its entry, or `size` of them if that is fewer.
  std::span<std::byte> host_bytes(uint64_t address, uint64_t size, AccessKind access) const;

  // Calls `use` with the object at `address`. It must need no destructors, since the host's page may have gone.
  template <class T, class Use>
  void with(uint64_t address, AccessKind access, Use use) const {
    const std::span<std::byte> bytes = host_bytes(address, sizeof(T), access);
    if (bytes.size() < sizeof(T)) throw MemoryFault{address + bytes.size(), access};
    if (cpu::run_guarded([&] { use(*reinterpret_cast<T*>(bytes.data())); })) throw MemoryFault{address, access};
  }

 private:
  Translation look_up(uint64_t address) const;

  const uint64_t serial_;  // by which threads' caches know it, since a later map may have the same address
  const uint32_t gpu_index_;
  const bool link_has_atomics_;
  const SvmRanges& svm_;
  mutable std::shared_mutex mutex_;
  std::map<uint64_t, Translation> regions_;  // by end
  mutable std::optional<KernelCache> kernel_cache_;
};

}  // namespace coxa::softgpu
