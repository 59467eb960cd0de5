// A workgroup's view of memory, and its way out on a fault.
#include "softgpu/cpu/wave.h"

#include <bit>

#include "base/bits.h"
#include "softgpu/cpu/observer.h"
#include "softgpu/isa/global_sync.h"

namespace coxa::cpu {
namespace {

thread_local Group* guarded_group = nullptr;

bool holds(const Region& region, uint64_t address) { return address >= region.begin && address < region.end; }

}  // namespace

void RegionCache::refresh(const HostMemory& memory) {
  const uint64_t generation = memory.generation.load(std::memory_order_acquire);
  if (generation == generation_) return;
  *this = {};
  generation_ = generation;
}

Region RegionCache::find_recent(const HostMemory& memory, uint64_t address) {
  for (const Region& region : recent_)
    if (holds(region, address)) return region;
  return recent_[next_recent_++ % recent_.size()] = memory.find(address);
}

uint64_t RegionCache::gpu_address(uint64_t host_address) const {
  for (const Region& region : by_site_)
    if (holds(region, host_address - region.host_offset)) return host_address - region.host_offset;
  return host_address;
}

FaultScope::FaultScope(Group& group) { guarded_group = &group; }
FaultScope::~FaultScope() { guarded_group = nullptr; }

void raise_fault(Group& group, Fault::Kind kind, uint64_t pc, uint32_t lane) {
  Fault& fault = group.fault;
  fault.kind = kind;
  fault.pc = pc;
  fault.workgroup = group.id;
  fault.work_item = {};
  if (const Wave* wave = group.running) {
    const uint32_t item = wave->index * wave->lanes + lane % wave->lanes;
    fault.work_item = {item % group.size[0], item / group.size[0] % group.size[1],
                       item / group.size[0] / group.size[1]};
  }
  siglongjmp(group.on_fault, 1);
}

void raise_memory_fault(Group& group, uint64_t address, uint32_t lane) {
  group.fault.address = address;
  describe_access(group.fault, group.access);
  const uint64_t wave_pc = group.running ? group.running->pc : 0;
  raise_fault(group, Fault::Kind::memory, group.access ? group.access->pc : wave_pc, lane);
}

uint32_t signal_barrier(Wave& wave, bool arrives) {
  Group& group = *wave.group;
  const uint32_t before = group.signalled;
  group.signalled |= uint32_t{arrives} << wave.index;
  return 1 | std::popcount(group.living) << kBarrierMembersShift | std::popcount(before) << kBarrierSignalsShift;
}

uint64_t ask_global_sync(Wave& wave, uint64_t request_bits, uint64_t ticket, uint64_t pc) {
  Group& group = *wave.group;
  const auto request = std::bit_cast<GlobalSyncRequest>(request_bits);
  if (group.observer && group.global_sync && ticket == 0) group.observer->before_global_sync(wave, request);
  const std::optional<uint64_t> answer = ask(group.global_sync, request, ticket, group.fault.detail);
  if (!answer) raise_fault(group, Fault::Kind::illegal_instruction, pc, 0);
  if (group.observer && *answer == 0) group.observer->after_global_sync(wave, request);
  return *answer;
}

void recover_from_host_fault(const void* host_address) {
  Group* group = guarded_group;
  if (!group) return;
  const uint32_t lane = group->running ? std::countr_zero(group->running->exec()) : 0;
  raise_memory_fault(*group, group->regions.gpu_address(address_of(host_address)), lane);
}

}  // namespace coxa::cpu
