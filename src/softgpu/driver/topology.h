// What the software GPUs are, and the sysfs files in which ROCR reads that.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "softgpu/driver/machine.h"
#include "softgpu/isa/target.h"

namespace coxa::softgpu {

constexpr uint32_t kWavesPerComputeUnit = 32;
constexpr uint32_t kMaxWorkgroupSize = 1024;
constexpr uint32_t kLdsBytes = 64 * 1024;
constexpr uint32_t kClockMhz = 100;

// What the driver knows of a kind of GPU.
struct Chip {
  const char* name;
  isa::Target like;  // itself, unless it is one that can only be listed
  uint32_t target_version;
  uint32_t pci_device;
  uint32_t l1_kib, l2_kib, cache_line, bus_width;
  uint32_t vector_register_kib;  // of one compute unit
};

struct GpuModel {
  uint32_t index;
  isa::Target target;
  uint32_t compute_units;
  uint64_t memory_bytes;
  std::optional<uint64_t> strict_seed;
  const Chip* chip;
  Machine machine;

  // Every process numbers its GPUs alike, so an id keeps its meaning in an exported buffer.
  uint32_t id() const { return 0xc0a0 + index; }
  uint32_t render_minor() const { return 128 + index; }
  bool rdna() const { return info(target).family == Family::rdna3; }
  bool runs_code() const { return std::string_view(chip->name) == isa::info(target).name; }
  bool in_hive() const { return machine.hive && !rdna(); }
  bool reaches_memory_of(const GpuModel& owner) const {
    return index == owner.index || machine.peers || (in_hive() && owner.in_hive());
  }
  // What a queue needs to save all of the GPU's waves in, when they are preempted.
  uint32_t control_stack_bytes() const;
  uint32_t save_area_bytes() const;
};

// The cores that this process may use.
uint32_t host_cores();
uint64_t host_memory_bytes();

// The GPUs that the settings ask for.
std::vector<GpuModel> configured_gpus();

// Each file's text by its path below the topology folder. Node 0 is the host, and the GPUs follow.
using TopologyFiles = std::map<std::string, std::string, std::less<>>;
TopologyFiles describe_topology(const std::vector<GpuModel>& gpus);

}  // namespace coxa::softgpu
