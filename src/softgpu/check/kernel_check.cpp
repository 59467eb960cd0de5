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
  for (const auto& [group, check] : checks_) check->leave_kernel();
  const std::scoped_lock lock(pool_.mutex);
  for (auto& [group, check] : checks_) pool_.spare.push_back(std::move(check));
}

cpu::WorkgroupObserver& KernelCheck::watch(const cpu::Group& group, uint64_t index, uint32_t waves) {
  std::atomic<const Assigned*>& recent = recent_[address_of(&group) / sizeof group % recent_.size()];
  const Assigned* assigned = recent.load(std::memory_order_acquire);
  if (!assigned || assigned->first != &group) [[unlikely]] {
    assigned = &assign(group);
    recent.store(assigned, std::memory_order_release);
  }
  assigned->second->begin(*this, group, index, waves);
  return *assigned->second;
}

const KernelCheck::Assigned& KernelCheck::assign(const cpu::Group& group) {
  const std::scoped_lock lock(mutex_, pool_.mutex);
  if (checks_.empty()) clock.operations[clock.operation].gpu = group.memory;
  const auto [entry, is_new] = checks_.try_emplace(&group);
  if (is_new) {
    if (pool_.spare.empty()) pool_.spare.push_back(std::make_unique<GroupCheck>());
    entry->second = std::move(pool_.spare.back());
    pool_.spare.pop_back();
  }
  return *entry;
}

void KernelCheck::end_group(const Knowledge& learned) {
  if (learned.empty()) return;
  const std::scoped_lock lock(mutex_);
  learned_.join(clock.operations, learned);
}

bool KernelCheck::is_storing(uint32_t group) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(checks_, [&](const Assigned& each) { return each.second->is_storing(group); });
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
