// What the software GPUs are, and the sysfs files in which ROCR reads that.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "softgpu/isa/target.h"

namespace coxa::softgpu {

constexpr uint32_t kWavesPerComputeUnit = 32;
constexpr uint32_t kMaxWorkgroupSize = 1024;
constexpr uint32_t kLdsBytes = 64 * 1024;
constexpr uint32_t kClockMhz = 100;

struct GpuModel {
  uint32_t index;
  isa::Target target;
  uint32_t compute_units;
  uint64_t memory_bytes;
  std::optional<uint64_t> strict_seed;

  // Every process numbers its GPUs alike, so an id keeps its meaning in an exported buffer.
  uint32_t id() const { return 0xc0a0 + index; }
  uint32_t render_minor() const { return 128 + index; }
  bool rdna() const { return isa::info(target).rdna; }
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
