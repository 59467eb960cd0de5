// A workgroup whose waves run compiled code where there is some, and in the interpreter elsewhere.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "softgpu/interpreter/workgroup.h"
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
  struct alignas(kRowAlignment) Line {
    std::byte bytes[kRowAlignment];
  };

  struct WaveState {
    const CompiledUnit* unit = nullptr;  // that it is in
    uint32_t resume = 0;

    // Outside a unit: whether it looks for entry points, and the last one that it passed.
    bool seeking = false;
    EntryPoint* passed = nullptr;

    std::vector<Line> frame;
  };

  struct RecentEntry {
    isa::Location location;
    EntryPoint* entry = nullptr;
  };

  uint32_t begin() override;
  Pause run_wave(uint32_t index, int64_t& budget) override;

  KernelShape kernel_shape(uint32_t waves) const;
  void enter(WaveState& state, const CompiledUnit* unit);
  void arrive(uint32_t index);
  Pause run_compiled(uint32_t index, int64_t& budget);
  Pause interpret(uint32_t index, int64_t& budget);
  Pause interpret_to_entry_point(uint32_t index, int64_t& budget);

  const TieredLaunch* launch_ = nullptr;
  bool is_first_ = false;    // of its launch
  int64_t interpreted_ = 0;  // instructions

  // What has been looked up for the launch `known_serial_`.
  uint64_t known_serial_ = 0;
  std::array<uint32_t, 3> known_size_{};
  EntryPoint* kernel_ = nullptr;
  std::vector<RecentEntry> recent_;

  Context context_{};
  std::array<WaveState, kMaxWaves> waves_;
};

}  // namespace coxa::jit
