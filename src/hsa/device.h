// A GPU, as ROCR describes it.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/result.h"

namespace coxa {

constexpr int kMaxDevices = 64;

// Owns one of ROCR's handles or addresses, and gives it to `release` at the end.
class Owned {
 public:
  using Release = void (*)(uint64_t handle, size_t size);

  Owned(uint64_t handle, size_t size, Release release) : handle_(handle), size_(size), release_(release) {}
  Owned(Owned&& other) noexcept : Owned(other.handle_, other.size_, std::exchange(other.release_, nullptr)) {}
  ~Owned() {
    if (release_) release_(handle_, size_);
  }

  uint64_t address() const { return handle_; }
  uint64_t handle() const { return handle_; }
  size_t size() const { return size_; }

 private:
  uint64_t handle_;
  size_t size_;
  Release release_;
};

// ROCR's handles of memory pools; zero where there is none.
struct MemoryPools {
  static MemoryPools of(uint64_t agent);

  uint64_t coarse = 0;
  uint64_t fine = 0;
  uint64_t uncached = 0;  // on the host, this is where kernel arguments go
};

struct Device;

// All that one layer of the runtime keeps for one device. It is made as the runtime starts, and never destroyed. Any
// thread may use it; each member says what guards it.
class DeviceState {
 public:
  enum class Layer { api, graph, stream, library, memory, count };

  // Resetting a device first ends the work of each layer, from the top down, and then frees what each one has.
  virtual Status wind_down() { return {}; }
  virtual Status reset() { return {}; }
  // Gives cached memory back, when an allocation of `wanted` bytes has failed. It may wait for work.
  virtual void reclaim(size_t /*wanted*/) {}

  const Device& device;

 protected:
  explicit DeviceState(const Device& device) : device(device) {}
  ~DeviceState() = default;
};

// Constant once the runtime has started.
struct Device {
  int index = 0;  // HIP's ordinal
  uint64_t agent = 0;
  uint64_t host_agent = 0;   // the nearest CPU
  uint32_t host_node = 0;    // its NUMA node
  uint32_t driver_node = 0;  // its number in the driver's topology, where CPUs count too
  MemoryPools pools;
  MemoryPools host_pools;

  std::string name;
  std::string target;  // such as gfx942:sramecc+:xnack-
  std::string uuid;    // 16 hexadecimal digits
  uint32_t major = 0, minor = 0, stepping = 0;
  uint32_t revision = 0;
  uint32_t pci_domain = 0, pci_location = 0, pci_chip = 0;

  uint32_t compute_units = 0;
  uint32_t unit_width = 1;  // how many of the hardware's compute units are one of HIP's
  uint32_t simds_per_unit = 0;
  uint32_t waves_per_unit = 0;
  uint32_t wave_size = 0;
  uint32_t max_block_threads = 0;
  uint32_t dies = 1;
  uint32_t clock_mhz = 0;
  uint64_t wall_clock_hz = 0;

  uint64_t memory_bytes = 0;
  uint64_t shared_memory_bytes = 0;
  uint32_t l2_cache_bytes = 0;
  uint32_t l3_cache_bytes = 0;
  uint32_t memory_clock_mhz = 0;
  uint32_t memory_bus_bits = 0;
  std::array<uint32_t*, 2> host_path_flush = {};  // the HDP registers for memory and for registers

  bool large_bar = false;
  bool takes_arguments_in_own_memory = false;
  bool acquires_system_always = false;
  bool integrated = false;
  bool cooperative = false;
  bool global_wave_sync = false;
  bool host_atomics = false;
  bool svm = false;              // ordinary host pages can be given to it
  bool pageable_access = false;  // it accesses all host pages unasked
  bool direct_svm_access = false;
  bool virtual_memory = false;
  bool images = false;  // it has texture units, and ROCR was built to drive them

  mutable std::array<DeviceState*, static_cast<int>(DeviceState::Layer::count)> states = {};  // by layer

  uint32_t pci_bus() const { return pci_location >> 8 & 0xff; }
  uint32_t pci_slot() const { return pci_location >> 3 & 0x1f; }

  template <class State>
  State& state() const {
    return static_cast<State&>(*states[static_cast<int>(State::kLayer)]);
  }
  // Each calls every layer's state.
  Status reset() const;
  void reclaim(size_t wanted) const;

  // Describes a GPU agent.
  static Result<Device> describe(uint64_t agent);
};

}  // namespace coxa
