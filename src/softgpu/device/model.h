// What each software GPU is, as the settings and the table of targets say.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/targets.h"
#include "softgpu/device/machine.h"

namespace coxa::softgpu {

constexpr uint32_t kClockMhz = 100;

// The AQL queues that a GPU runs at once. With more, hardware rotates them all in time slices.
constexpr uint32_t kQueueSlots = 24;

constexpr uint64_t gpu_ticks(uint64_t nanoseconds) { return nanoseconds / (1000 / kClockMhz); }

struct GpuModel {
  uint32_t index;
  Target target;
  uint32_t compute_units;
  uint64_t memory_bytes;
  std::optional<uint64_t> strict_seed;
  Machine machine;
  std::string card;  // the name of the NVIDIA GPU that runs it; empty if the CPU does

  // Every process numbers its GPUs alike, so an id keeps its meaning in an exported buffer.
  uint32_t id() const { return 0xc0a0 + index; }
  uint32_t render_minor() const { return 128 + index; }
  uint32_t resident_waves() const { return compute_units * info(target).unit.waves(); }
  bool in_hive() const { return machine.hive && info(target).chip.xgmi; }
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

}  // namespace coxa::softgpu
