// Watches one workgroup, and hands what it does to the checks that it concerns.
#pragma once

#include "softgpu/check/access_check.h"
#include "softgpu/check/barriers.h"
#include "softgpu/check/unset/unset_bits.h"

namespace coxa::check {

// Only the thread that runs the workgroup may call, unless a member says otherwise.
class GroupCheck final : public cpu::WorkgroupObserver {
 public:
  void begin(KernelCheck& kernel, const cpu::Group& group, uint64_t index, uint32_t waves);
  // Lets go of the allocations and the code that it has met.
  void leave_kernel();
  // Any thread. See KernelCheck::is_storing.
  bool is_storing(uint32_t group) const { return storing_group_ == group; }

  void before_nodes(const cpu::Wave& wave, const isa::Block& block, isa::NodeId first) override;
  void before_access(const cpu::Wave& wave, const isa::Access& access, const cpu::Addresses& addresses) override;
  void after_access(const cpu::Wave& wave, const isa::Access& access) override;
  void fence(const cpu::Wave& wave, isa::Fence fence) override;
  void consume(const cpu::Wave& wave, uint32_t first, uint32_t count) override;
  void before_global_sync(const cpu::Wave& wave, isa::GlobalSyncRequest request) override;
  void after_global_sync(const cpu::Wave& wave, isa::GlobalSyncRequest request) override;
  void leave_block(const cpu::Wave& wave, const isa::Exit& exit, uint64_t value) override;

 private:
  static constexpr uint32_t kNoGroup = UINT32_MAX;

  struct Call {
    uint64_t pc, return_pc;
    uint32_t site;
  };
  struct PlainLoad {
    uint64_t address = 0;
    uint32_t site = 0;
  };
  struct WaveState {
    uint32_t caller = 0;  // the site of the last of its calls
    std::array<PlainLoad, 2> last_loads;
    uint64_t last_counter = 0;  // the address of its last arithmetic atomic
    std::vector<Call> calls;
  };

  struct KnownSite {
    uint64_t pc = 0;
    uint32_t caller = 0;
    uint32_t site = 0;
    uint32_t entry_site = 0;  // of the kernel that met it, since other code may be loaded at the same address
    uint8_t bytes = 0;
    bool polls = false;
    uint8_t memory_hint = 0;
  };

  // `access` is null for other instructions.
  KnownSite& site_at(const cpu::Wave& wave, uint64_t pc, const isa::Access* access);
  void learn_site(KnownSite& known, const cpu::Wave& wave, uint64_t pc, const isa::Access* access);
  bool needs_no_check(const isa::Access& access, const cpu::Addresses& addresses);
  void note_load_or_swap(const cpu::Wave& wave, const isa::Access& access);
  void act_on(const cpu::Wave& wave, const std::optional<Misuse>& misuse);
  void open_barrier();

  KernelCheck* kernel_ = nullptr;
  const cpu::Group* group_ = nullptr;
  uint32_t entry_site_ = 0;
  GroupClock clock_;
  GroupMemory memory_;
  AccessCheck accesses_{memory_, clock_};
  UnsetBits unset_{memory_};
  Barriers barriers_;
  std::array<WaveState, kWavesPerGroup> waves_;
  std::array<KnownSite, 1024> sites_;
  uint8_t arguments_hint_ = 0;
  std::atomic<uint32_t> storing_group_ = kNoGroup;

  // Of the access in hand.
  Reach reach_;
  Moment moment_;
  bool concerns_others_ = false;
};

}  // namespace coxa::check
