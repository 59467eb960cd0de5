// What the hardware does before a kernel's first instruction: reads its descriptor, and sets up each wave's registers.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "softgpu/cpu/wave.h"
#include "softgpu/isa/dispatch.h"
#include "softgpu/isa/engine.h"
#include "softgpu/isa/ir.h"

namespace coxa::cpu {

class Dispatcher {
 public:
  // Prepares for the workgroups of `dispatch`, and sets the group's sizes of LDS and private memory. Raises a fault if
  // the descriptor cannot be read, or the packet asks for more than the hardware has.
  void load(Group& group, const Dispatch& dispatch);

  Location entry() const { return entry_; }

  // Gives the group the id and size of workgroup `index`, and returns its number of waves.
  uint32_t begin_workgroup(Group& group, uint64_t index);

  // The scalar registers that differ from one workgroup to the next, and what they hold in the one just begun.
  std::span<const uint32_t> workgroup_registers() const {
    return {workgroup_registers_.data(), workgroup_register_count_};
  }
  void get_workgroup_values(const Group& group, uint32_t* values) const;

  // The first of the two registers that point to the arguments, if the kernel asks for them.
  std::optional<uint32_t> argument_register() const { return argument_register_; }
  uint32_t argument_bytes() const { return argument_bytes_; }

  // Sets the registers of a wave whose `group` and `index` are set. The rest keep what they held, as on hardware.
  void begin_wave(Wave& wave) const;

 private:
  void number_workgroup_registers(Target target);
  void number_items(const std::array<uint32_t, 3>& size);
  void load_user_registers(Group& group, const Dispatch& dispatch, const KernelDescriptor& kernel);

  Location entry_;
  uint32_t resources_ = 0;  // COMPUTE_PGM_RSRC2
  std::array<uint32_t, 32> user_registers_{};
  std::array<uint32_t, 3> grid_{}, workgroup_{}, counts_{};
  std::optional<uint32_t> argument_register_;
  uint32_t argument_bytes_ = 0;
  std::array<uint32_t, 4> workgroup_registers_{};
  uint32_t workgroup_register_count_ = 0;
  bool architected_ids_ = false;
  uint64_t next_index_ = 0;  // after that of the workgroup last begun; zero if there is none
  uint32_t items_ = 0;
  std::array<uint8_t, 16> unit_ids_{};  // workgroups take them in turn
  uint32_t compute_unit_ = 0;

  // Each work-item's packed coordinates, in a workgroup of `numbered_size_`.
  std::array<uint32_t, 3> numbered_size_{};
  std::array<uint32_t, kMaxWorkgroupSize> item_ids_{};
};

}  // namespace coxa::cpu
