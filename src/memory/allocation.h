// A range of addresses that the program was given, and the memory behind it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/ref.h"
#include "base/spin_lock.h"
#include "hsa/device.h"

namespace coxa {

class Allocation;
class Pool;

// A set of devices, by ordinal.
using DeviceSet = uint64_t;
constexpr DeviceSet kAllDevices = UINT64_MAX;
inline DeviceSet only(const Device& device) { return DeviceSet{1} << device.index; }

// Memory as the driver knows it. It may lie behind many allocations, and goes back with the last reference.
class Backing : public RefCounted {
 public:
  explicit Backing(DeviceSet accessible_to, Ref<RefCounted> owner = nullptr)
      : accessible_to_(accessible_to), owner_(std::move(owner)) {}

  // Lets the devices access it if the hardware allows, and says whether they now do.
  bool open_to(DeviceSet devices) { return (devices & ~accessible_to()) == 0 || grant(devices); }
  DeviceSet accessible_to() const { return accessible_to_.load(std::memory_order_acquire); }

  virtual bool is_read_only_for(const Device&) const { return false; }
  // Of memory on the host: whether the host's own loads and stores would reach it now.
  virtual bool is_open_to_host() const { return true; }
  // The allocation has left the map, and no work uses it.
  virtual void take_back(const Allocation&) {}

 protected:
  virtual bool grant(DeviceSet) { return false; }

  std::atomic<DeviceSet> accessible_to_;

 private:
  const Ref<RefCounted> owner_;
};

// Each kind has its own call to free it.
enum class MemoryKind : uint8_t {
  device,
  pinned,
  registered,
  managed,
  pooled,
  array,
  variable,  // of a loaded module; it may be a managed one
  mapped,    // physical memory placed in a reservation
  graph,     // of a graph's allocation node
  imported,  // from another process
  external,  // from another API
};

// Constant while the allocation has a reference.
struct Placement {
  uint64_t address = 0;
  size_t size = 0;
  MemoryKind kind = MemoryKind::device;
  bool on_host = false;  // the memory is not a device's own, and the host may use `address`; of a mapping, once let
  bool managed = false;
  bool coherent = false;  // fine-grained: the host and running kernels see each other's writes
  unsigned flags = 0;     // as the program gave them
  const Device* device = nullptr;
  Ref<Backing> backing;
  Pool* pool = nullptr;  // that it came from, which the allocation keeps alive
  uint64_t alias = 0;    // of registered memory: its other address, the devices' for the host's and the reverse
};

// A reference keeps the memory from going back to the driver, though not from being freed and handed out again.
class Allocation : public RefCounted, public Placement {
 public:
  uint64_t id() const { return id_; }  // never reused
  bool contains(uint64_t where) const { return where - address < size; }
  // The address by which devices know a byte of it.
  uint64_t for_device(uint64_t where) const { return on_host && alias ? where - address + alias : where; }

  // Makes the synchronous copies and fills that touch it always wait (HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS).
  std::atomic<bool> always_waits = false;

 private:
  friend class AddressMap;

  Allocation() = default;
  void dispose() override;

  SpinLock lock_;
  std::atomic<bool> listed_ = false;  // set once the rest is; cleared under the lock
  uint64_t id_ = 0;
  uint64_t listed_bytes_ = 0;
  Allocation* next_spare_ = nullptr;
};

}  // namespace coxa
