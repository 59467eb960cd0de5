// What the checks of one dispatch's workgroups share.
#pragma once

#include "softgpu/check/checker.h"
#include "softgpu/check/group_clock.h"
#include "softgpu/check/program.h"

namespace coxa::check {

class GroupCheck;

// Making a GroupCheck is dear, so they pass from one dispatch to the next.
struct GroupCheckPool {
  GroupCheckPool();
  ~GroupCheckPool();

  std::mutex mutex;
  std::vector<std::unique_ptr<GroupCheck>> spare;
};

// Any thread may call.
class KernelCheck final : public cpu::DispatchObserver {
 public:
  KernelCheck(Program& program, GroupCheckPool& pool, const hsa_kernel_dispatch_packet_t& packet, Order::Started start);
  ~KernelCheck() override;

  cpu::WorkgroupObserver& watch(const cpu::Group& group, uint64_t index, uint32_t waves) override;
  void finish() override;

  User user() const { return {clock.operations, clock.operation, clock.predecessors}; }

  void end_group(const Knowledge& learned);
  // Whether that workgroup has recorded a plain store, and may have yet to make it.
  bool is_storing(uint32_t group);

  // A race of a plain load with a marked write, or with a store of part of its word. It is none
  // if the load proves to start a compare-and-swap loop.
  void hold(const Finding& race, const AllocationInfo& info);

  Program& program;
  const hsa_kernel_dispatch_packet_t packet;
  KernelClock clock;
  const bool is_transfer;

 private:
  // An engine runs one workgroup after another in the same cpu::Group, which keeps its check until the kernel ends.
  using Checks = std::map<const cpu::Group*, std::unique_ptr<GroupCheck>>;
  using Assigned = Checks::value_type;

  const Assigned& assign(const cpu::Group& group);

  GroupCheckPool& pool_;
  std::array<std::atomic<const Assigned*>, 61> recent_ = {};  // so that the cores need not share a lock
  std::mutex mutex_;
  Checks checks_;
  Knowledge learned_;
  std::map<Finding::Key, std::pair<Finding, AllocationInfo>> held_;
};

}  // namespace coxa::check
