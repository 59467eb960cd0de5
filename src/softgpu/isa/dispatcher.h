// What the hardware does before a kernel's first instruction: reads its descriptor, and sets up each wave's registers.
#pragma once

#include <array>
#include <cstdint>

#include "softgpu/isa/execution.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/wave.h"

namespace coxa::isa {

constexpr uint32_t kMaxWorkgroupSize = 1024;
constexpr uint32_t kMaxLdsBytes = 64 * 1024;
constexpr uint32_t kMaxPrivateBytes = 256 * 1024;

// Along x, y and z.
std::array<uint32_t, 3> workgroup_counts(const hsa_kernel_dispatch_packet_t& packet);

class Dispatcher {
 public:
  // Prepares for the workgroups of `dispatch`, and sets the group's sizes of LDS and private memory. Raises a fault if
  // the descriptor cannot be read, or the packet asks for more than the hardware has.
  void load(Group& group, const Dispatch& dispatch);

  Location entry() const { return entry_; }

  // Gives the group the id and size of workgroup `index`, and returns its number of waves.
  uint32_t begin_workgroup(Group& group, uint64_t index);

  // Sets the registers of a wave whose `group` and `index` are set. The rest keep what they held, as on hardware.
  void begin_wave(Wave& wave) const;

 private:
  void load_user_registers(Group& group, const Dispatch& dispatch, uint32_t properties, uint32_t preload);

  Location entry_;
  uint32_t resources_ = 0;  // COMPUTE_PGM_RSRC2
  std::array<uint32_t, 32> user_registers_{};
  std::array<uint32_t, 3> grid_{}, workgroup_{}, counts_{};
  uint32_t items_ = 0;
  uint32_t compute_unit_ = 0;

  // Each work-item's packed coordinates, in a workgroup of `numbered_size_`.
  std::array<uint32_t, 3> numbered_size_{};
  std::array<uint32_t, kMaxWorkgroupSize> item_ids_{};
};

}  // namespace coxa::isa
