// Checks every access of one workgroup.
#pragma once

#include "softgpu/check/kernel_check.h"
#include "softgpu/check/runs.h"
#include "softgpu/check/taint_map.h"
#include "softgpu/cpu/lds.h"

namespace coxa::check {

// group_check.cpp has bounds, races and calls; unwritten.cpp has what loads and stores do with unwritten bytes.
// Only the thread that runs the workgroup may call, unless a member says otherwise.
class GroupCheck final : public cpu::WorkgroupObserver {
 public:
  static constexpr uint32_t kNoGroup = UINT32_MAX;

  void begin(KernelCheck& kernel, const cpu::Group& group, uint64_t index, uint32_t waves);
  // Lets go of the allocations that it has met.
  void leave_kernel() { extents_ = {}; }
  // Any thread. See KernelCheck::is_storing.
  uint32_t storing_group() const { return storing_group_; }

  void before_nodes(const cpu::Wave& wave, const isa::Block& block, isa::NodeId first) override;
  void before_access(const cpu::Wave& wave, const isa::Access& access, const cpu::Addresses& addresses) override;
  void after_access(const cpu::Wave& wave, const isa::Access& access) override;
  void consume(const cpu::Wave& wave, uint32_t first, uint32_t count) override;
  void before_global_sync(const cpu::Wave& wave, isa::GlobalSyncRequest request) override;
  void after_global_sync(const cpu::Wave& wave, isa::GlobalSyncRequest request) override;
  void leave_block(const cpu::Wave& wave, const isa::Exit& exit, uint64_t value) override;

 private:
  struct Call {
    uint64_t pc, return_pc;
    uint32_t site;
  };
  struct PlainLoad {
    uint64_t address = 0;
    uint32_t site = 0;
  };
  struct WaveState {
    std::vector<Call> calls;
    std::array<PlainLoad, 2> last_loads;
    TaintMap taints;
  };

  struct KnownSite {
    uint64_t pc = 0;
    uint32_t caller = 0;
    uint32_t site = 0;
    uint32_t entry_site = 0;  // of the kernel that met it, since other code may be loaded at the same address
    uint8_t bytes = 0;
    bool polls = false;
  };

  // The access in hand.
  struct Step {
    const cpu::Wave& wave;
    const isa::Access& access;
    HappensBefore view;
    bool met_unwritten = false;

    Finding::Side side() const { return {view.now, access.writes()}; }
    void aim(uint64_t lane_address, uint32_t lane) { view.now.aim(lane_address, lane, access.bytes); }
  };

  // Where an address lies in shadowed memory, and how many bytes of that memory there are from it on.
  struct Spot {
    Shadow* shadow = nullptr;
    uint64_t offset = 0;
    uint64_t room = 0;
  };

  const KnownSite& site_at(const cpu::Wave& wave, uint64_t pc, uint8_t bytes, bool may_poll);
  const Extent& extent_at(uint64_t address);
  const Extent& fetch_extent(uint64_t address);
  Spot locate(uint64_t address);
  AllocationInfo allocation_near(uint64_t address) const;
  void report(const Finding& finding) const;

  bool check_together(Step& step);
  void check_apart(Step& step);
  void check_private(const cpu::Wave& wave, const isa::Access& access, const Run& run);
  void check_shared(Step& step, const Run& run);
  void check_global(Step& step, const Run& run);
  void check_shadow(Step& step, Shadow& shadow, uint64_t base, uint64_t address, uint64_t size);
  void act_on_run(Step& step, uint64_t base, uint64_t address, bool written);
  void judge(const Step& step, const Conflict& conflict, uint64_t address);
  bool stores_what_is_there(const Step& step, uint64_t address, uint64_t size) const;
  void note_load_or_swap(const Step& step);
  std::span<const uint64_t> flag_addresses(uint32_t bytes, LaneAddresses& room) const;

  void follow_load(const cpu::Wave& wave, const isa::Access& access, uint64_t lanes, Step* step);
  void follow_store(const cpu::Wave& wave, const isa::Access& access, uint64_t lanes);
  void taint_unwritten(Step& step, uint32_t lane, uint32_t first_slot);
  void report_use(const Origin& origin) const;
  void note_taints(const cpu::Wave& wave);

  KernelCheck* kernel_ = nullptr;
  const cpu::Group* group_ = nullptr;
  uint32_t entry_site_ = 0;
  GroupClock clock_;
  std::array<WaveState, kWavesPerGroup> waves_;
  Shadow lds_{cpu::Lds::kMostBytes, false, Shadow::Users::one};
  std::atomic<uint32_t> storing_group_ = kNoGroup;

  std::array<KnownSite, 1024> sites_;
  std::array<Extent, 8> extents_;
  uint32_t last_extent_ = 0, next_extent_ = 0;
  uint64_t generation_ = 0;  // of the allocations, as `extents_` has them

  // Of the access in hand.
  LaneAddresses addresses_ = {};
  Runs room_for_runs_;
  std::span<const Run> runs_;
  std::vector<Conflict> conflicts_;
  std::optional<Manner> manner_;  // nothing if it is all private
};

}  // namespace coxa::check
