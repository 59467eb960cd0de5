#include "softgpu/check/group_memory.h"

#include <algorithm>
#include <utility>

namespace coxa::check {

void GroupMemory::begin(KernelCheck& kernel, const cpu::Group& group) {
  kernel_ = &kernel;
  group_ = &group;
  allocations_ = &kernel.program.allocations;
  lds.begin(kernel.clock.operations, kernel.packet.group_segment_size);
}

GroupMemory::Known GroupMemory::fetch(uint64_t address) const {
  Known known = {allocations_->find(address)};
  if (!known.history() && !known.in_arena) {
    const cpu::Region region = group_->memory->find(address);
    known.in_arena = region.begin == region.end;
    known.begin = known.in_arena ? address : std::max(known.begin, region.begin);
    known.end = known.in_arena ? address + 1 : std::min(known.end, region.end);
  }
  return known;
}

GroupMemory::Known& GroupMemory::search(uint64_t address, uint8_t& hint) {
  if (const uint64_t generation = allocations_->generation(); std::exchange(generation_, generation) != generation)
    known_.clear();
  hint = std::ranges::find_if(known_, [&](const Known& known) { return known.holds(address); }) - known_.begin();
  if (hint < known_.size()) return known_[hint];
  if (hint < kMostKnown) return known_.emplace_back(fetch(address));
  hint = next_to_go_++ % kMostKnown;
  return known_[hint] = fetch(address);
}

Spot GroupMemory::locate(uint64_t address) {
  if (is_private(address)) return {};
  if (is_shared(address)) {
    const uint32_t offset = address, size = kernel_->packet.group_segment_size;
    return offset < size ? Spot{&lds.written, offset, size - offset} : Spot();
  }
  const Known& known = find(address);
  if (!known.history()) return {};
  return {&known.history()->written, address - known.allocation->info.address, known.allocation->end() - address};
}

uint64_t GroupMemory::live_bytes(uint64_t address) {
  if (locate(address).room >= 4) return 0xf;
  uint64_t live = 0;
  for (uint32_t byte = 0; byte < 4; ++byte) live |= uint64_t{locate(address + byte).room != 0} << byte;
  return live;
}

AllocationInfo GroupMemory::allocation_near(uint64_t address) const {
  if (is_shared(address)) return {"shared memory", isa::kSharedAperture, kernel_->packet.group_segment_size};
  if (is_private(address)) return {"private memory", isa::kPrivateAperture, kernel_->packet.private_segment_size};
  const AllocationRef allocation = allocations_->nearest(address);
  return allocation ? allocation->info : AllocationInfo();
}

bool GroupMemory::note(Known& known, const Moment& moment, bool writes, const Footprint& print) {
  auto& [lease, shadow] = known.by_writes[writes];
  if (shadow) return false;
  Backlog& backlog = kernel_->program.backlog;
  if (!lease) [[unlikely]] {
    lease = known.history()->lease(kernel_->user(), writes, this);
    if (!lease) return false;
    backlog.add(kernel_->clock.operation, known.allocation->history);
  }
  backlog.limit();
  return known.history()->note(*lease, moment, print);
}

Shadow& GroupMemory::shadow_of(Known& known, bool writes) {
  Shadow*& shadow = known.by_writes[writes].shadow;
  if (!shadow) shadow = &known.history()->shadow_for(kernel_->user(), writes);
  return *shadow;
}

}  // namespace coxa::check
