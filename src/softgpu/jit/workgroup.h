// A workgroup whose waves run compiled code where there is some, and in the interpreter elsewhere.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "softgpu/interpreter/workgroup.h"
#include "softgpu/jit/contexts.h"
#include "softgpu/jit/tiers.h"

namespace coxa::jit {

struct TieredLaunch final : cpu::Launch {
  std::unique_ptr<cpu::Launch> interpreted;
  std::shared_ptr<Tiers> tiers;  // null if it must be interpreted
  hsa_kernel_dispatch_packet_t packet;
  uint64_t serial = 0;  // unique in its executor, and never 0

  uint64_t workgroup_count() const override { return interpreted->workgroup_count(); }
  const char* engine() const override {
    return tiers && tiers->begins_compiled(packet) ? "jit" : interpreted->engine();
  }
};

class TieredWorkgroup final : public interpreter::InterpretedWorkgroup {
 public:
  using InterpretedWorkgroup::InterpretedWorkgroup;

  void start(const cpu::Launch& launch, uint64_t index) override;

 private:
  struct WaveState {
    UnitContext* unit = nullptr;  // that it is in

    // Outside a unit: whether it looks for entry points, and the last one that it passed.
    bool seeking = false;
    EntryPoint* passed = nullptr;

    std::vector<Line> lines;
    Frame* frame() { return reinterpret_cast<Frame*>(lines.data()); }
  };

  struct RecentEntry {
    isa::Location location;
    EntryPoint* entry = nullptr;
    UnitContext* unit = nullptr;
  };

  uint32_t begin() override;
  State run_waves(int64_t budget) override;
  Pause run_wave(uint32_t index, int64_t& budget) override;

  uint32_t begin_afresh();
  void look_up_kernel();
  KernelShape kernel_shape(uint32_t waves) const;
  bool enter(uint32_t index, UnitContext* unit);
  void arrive(uint32_t index);
  Frame* link_ring();
  Pause stop(uint32_t index, Outcome outcome, int64_t& budget);
  Pause run_compiled(uint32_t index, int64_t& budget);
  Pause interpret(uint32_t index, int64_t& budget);
  Pause interpret_to_entry_point(uint32_t index, int64_t& budget);

  const TieredLaunch* launch_ = nullptr;
  int64_t interpreted_ = 0;  // instructions

  // What has been looked up for the launch `known_serial_`.
  uint64_t known_serial_ = 0, known_generation_ = 0;
  KernelVariant variant_;
  EntryPoint* kernel_ = nullptr;
  const std::byte* arguments_ = nullptr;  // where the host has them, if the variant binds any
  std::vector<RecentEntry> recent_;

  UnitContext* together_ = nullptr;  // the kernel's unit, while no wave has left it and its barriers need no help
  bool repeatable_ = false;          // they ended there, so their frames serve the launch's next workgroup
  Frame* first_linked_ = nullptr;    // if their ring has just been made
  Contexts contexts_;
  std::array<WaveState, kMaxWaves> waves_;
};

}  // namespace coxa::jit
