// One GPU's page table: which addresses it may reach, and where the host keeps them.
#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <shared_mutex>
#include <span>

#include "base/bits.h"
#include "softgpu/driver/host_faults.h"
#include "softgpu/driver/kernel_cache.h"
#include "softgpu/driver/svm.h"
#include "softgpu/isa/execution.h"

namespace coxa::softgpu {

enum class Access : uint8_t { read, write };

// Thrown by the accessors below.
struct MemoryFault {
  uint64_t address;
  Access access;
};

// Any thread may call. Most lookups are answered from a small cache of the calling thread's, with no lock.
class AddressMap final : public isa::Memory {
 public:
  AddressMap(const GpuModel& gpu, const SvmRanges& svm);

  // What kernels reach, which in strict mode may be a copy; and what everything else does.
  isa::Region find(uint64_t address) const override;
  Translation translate(uint64_t address) const;

  // False if it overlaps another.
  bool insert(const Translation& translation);
  // Old translations stay in use until the next grace period ends.
  void erase(uint64_t begin);
  void drop_translations() { ++generation; }

  // Fences of system scope, and upkeep, for the kernels' cache if there is one. No kernel may be running then.
  void acquire();
  void release();
  void trim_cache();

  // The host's bytes from `address` to the end of its region, or `size` of them if that is fewer.
  std::span<std::byte> reach(uint64_t address, uint64_t size, Access access) const;

  // Calls `use` with the object at `address`. It must need no destructors, since the host's page may have gone.
  template <class T, class Use>
  void with(uint64_t address, Access access, Use use) const {
    const std::span<std::byte> bytes = reach(address, sizeof(T), access);
    if (bytes.size() < sizeof(T)) throw MemoryFault{address + bytes.size(), access};
    if (run_guarded([&] { use(*reinterpret_cast<T*>(bytes.data())); })) throw MemoryFault{address, access};
  }

  template <class T>
  T read(uint64_t address) const {
    T value;
    with<std::byte[sizeof(T)]>(address, Access::read, [&](auto& bytes) { std::memcpy(&value, bytes, sizeof value); });
    return value;
  }

  template <class T>
  T load_acquire(uint64_t address) const {
    T value;
    with<T>(address, Access::read, [&](T& source) { value = __atomic_load_n(&source, __ATOMIC_ACQUIRE); });
    return value;
  }

  template <class T>
  void store_release(uint64_t address, T value) const {
    with<T>(address, Access::write, [&](T& target) { __atomic_store_n(&target, value, __ATOMIC_RELEASE); });
  }

 private:
  Translation look_up(uint64_t address) const;

  const uint32_t gpu_index_;
  const bool link_has_atomics_;
  const SvmRanges& svm_;
  mutable std::shared_mutex mutex_;
  std::map<uint64_t, Translation> regions_;  // by end
  mutable std::optional<KernelCache> kernel_cache_;
};

}  // namespace coxa::softgpu
