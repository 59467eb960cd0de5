// A GPU, as ROCR describes it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

#include "base/result.h"

namespace coxa {

constexpr int kMaxDevices = 64;

// ROCR's handles of memory pools; zero where there is none.
struct MemoryPools {
  uint64_t coarse = 0;
  uint64_t fine = 0;
  uint64_t uncached = 0;  // on the host, this is where kernel arguments go
};

// Constant once the runtime has started.
struct Device {
  int index = 0;  // HIP's ordinal
  uint64_t agent = 0;
  uint64_t host_agent = 0;  // the nearest CPU
  uint32_t host_node = 0;   // its NUMA node
  MemoryPools pools;
  MemoryPools host_pools;

  std::string name;
  std::string target;  // such as gfx942:sramecc+:xnack-
  std::string uuid;    // 16 hexadecimal digits
  uint32_t major = 0, minor = 0, stepping = 0;
  uint32_t revision = 0;
  uint32_t pci_domain = 0, pci_location = 0, pci_chip = 0;

  uint32_t compute_units = 0;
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
  uint32_t memory_clock_mhz = 0;
  uint32_t memory_bus_bits = 0;
  std::array<uint32_t*, 2> host_path_flush = {};  // the HDP registers for memory and for registers

  bool large_bar = false;
  bool integrated = false;
  bool cooperative = false;
  bool global_wave_sync = false;
  bool host_atomics = false;
  bool svm = false;              // ordinary host pages can be given to it
  bool pageable_access = false;  // it reaches all host pages unasked
  bool direct_svm_access = false;
  bool virtual_memory = false;

  uint32_t pci_bus() const { return pci_location >> 8 & 0xff; }
  uint32_t pci_slot() const { return pci_location >> 3 & 0x1f; }

  // Describes a GPU agent.
  static Result<Device> describe(uint64_t agent);
};

// A layer's own state for one device: a T constructed from the device on first use, and never destroyed.
template <class T>
T& per_device(const Device& device) {
  static constinit std::array<std::atomic<T*>, kMaxDevices> states = {};
  static constinit std::array<std::once_flag, kMaxDevices> made = {};
  std::atomic<T*>& state = states[device.index];
  if (T* existing = state.load(std::memory_order_acquire)) [[likely]]
    return *existing;
  std::call_once(made[device.index], [&] { state.store(new T(device), std::memory_order_release); });
  return *state.load(std::memory_order_acquire);
}

}  // namespace coxa
