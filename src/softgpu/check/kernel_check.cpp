#include "softgpu/check/kernel_check.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/check/group_check.h"
#include "softgpu/isa/dispatch.h"

namespace coxa::check {
namespace {

ReleaseTable release_table_for(const hsa_kernel_dispatch_packet_t& packet, const Operation& operation) {
  const uint32_t threads = uint32_t{operation.block[0]} * operation.block[1] * operation.block[2];
  return {isa::workgroup_count(packet), static_cast<uint32_t>(divide_up(threads, operation.lanes))};
}

}  // namespace

GroupCheckPool::GroupCheckPool() = default;
GroupCheckPool::~GroupCheckPool() = default;

KernelCheck::KernelCheck(Program& program, GroupCheckPool& pool, const hsa_kernel_dispatch_packet_t& packet,
                         Order::Started start)
    : program(program),
      packet(packet),
      clock{program.order.operations(), program.channels, start.operation, std::move(start.known),
            release_table_for(packet, program.order.operations()[start.operation])},
      is_transfer(clock.operations[clock.operation].kind == Operation::Kind::transfer),
      pool_(pool) {
  program.channels.open_store_channel(clock.operations, clock.operation, clock.predecessors);
}

KernelCheck::~KernelCheck() {
  for (const std::unique_ptr<GroupCheck>& check : checks_) check->leave_kernel();
  const std::scoped_lock lock(pool_.mutex);
  std::ranges::move(checks_, std::back_inserter(pool_.spare));
}

cpu::WorkgroupObserver& KernelCheck::watch(const cpu::Group& group, uint64_t index, uint32_t waves) {
  std::unique_lock lock(mutex_);
  if (checks_.empty()) clock.operations[clock.operation].gpu = group.memory;
  if (idle_.empty()) {
    const std::scoped_lock pool_lock(pool_.mutex);
    if (pool_.spare.empty()) pool_.spare.push_back(std::make_unique<GroupCheck>());
    idle_.push_back(checks_.emplace_back(std::move(pool_.spare.back())).get());
    pool_.spare.pop_back();
  }
  GroupCheck& check = *idle_.back();
  idle_.pop_back();
  lock.unlock();
  check.begin(*this, group, index, waves);
  return check;
}

void KernelCheck::end_group(GroupCheck& check, const Knowledge& learned) {
  const std::scoped_lock lock(mutex_);
  learned_.join(clock.operations, learned);
  idle_.push_back(&check);
}

bool KernelCheck::is_storing(uint32_t group) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(checks_,
                             [&](const std::unique_ptr<GroupCheck>& check) { return check->is_storing(group); });
}

void KernelCheck::hold(const Finding& race, const AllocationInfo& info) {
  const std::scoped_lock lock(mutex_);
  held_.try_emplace(program.findings.key_of(race), race, info);
}

void KernelCheck::finish() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, held] : held_) {
    const auto& [race, info] = held;
    if (!program.sites[race.load().stamp.site].feeds_swap()) program.findings.report(race, info);
  }
  program.findings.flush_repeats();
  program.order.finish_dispatch(packet.reserved2, clock.operation, learned_);
}

}  // namespace coxa::check
