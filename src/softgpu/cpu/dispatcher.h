// What the hardware does before a kernel's first instruction: reads its descriptor, and sets up each wave's registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "softgpu/cpu/wave.h"
#include "softgpu/isa/dispatch.h"
#include "softgpu/isa/engine.h"
#include "softgpu/isa/ir.h"

namespace coxa::cpu {

// Of any target that runs code.
constexpr uint32_t kMaxLdsBytes = info(std::ranges::max(kRunnableTargets, {}, [](Target target) {
                                    return info(target).unit.lds_bytes;
                                  })).unit.lds_bytes;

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
  void give_system_registers(Wave& wave) const;
  void load_user_registers(Group& group, const Dispatch& dispatch, const KernelDescriptor& kernel);

  Location entry_;
  uint32_t resources_ = 0;  // COMPUTE_PGM_RSRC2
  std::array<uint32_t, 32> user_registers_{};
  std::array<uint32_t, 3> grid_{}, workgroup_{}, counts_{};
  uint32_t items_ = 0;
  std::array<uint8_t, 16> unit_ids_{};  // workgroups take them in turn
  uint32_t compute_unit_ = 0;

  // Each work-item's packed coordinates, in a workgroup of `numbered_size_`.
  std::array<uint32_t, 3> numbered_size_{};
  std::array<uint32_t, kMaxWorkgroupSize> item_ids_{};
};

}  // namespace coxa::cpu
