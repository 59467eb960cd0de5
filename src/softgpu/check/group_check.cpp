#include "softgpu/check/group_check.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/check/polling.h"
#include "softgpu/cpu/lanes.h"

namespace coxa::check {
namespace {

using isa::Access;
using isa::Atomic;
using isa::Exit;
using Kind = Finding::Kind;

Manner manner_of(const cpu::Wave& wave, const Access& access, uint32_t lane, bool polls) {
  if (access.kind != Access::Kind::atomic) return access.coherent || polls ? Manner::flag : Manner::plain;
  if (access.atomic == Atomic::swap || access.atomic == Atomic::compare_swap) return Manner::flag;
  // Adding zero is a common way to read a flag.
  const bool only_reads = access.returns && (access.atomic == Atomic::add || access.atomic == Atomic::bit_or) &&
                          (wave.vgpr[access.data][lane] | wave.vgpr[access.data + access.registers() - 1][lane]) == 0;
  return only_reads ? Manner::flag : Manner::arithmetic;
}

// A resource of the global wave sync unit orders waves as a flag does. It is given an address that no memory has.
std::array<uint64_t, 1> flag_of(isa::GlobalSyncRequest request) { return {uint64_t{4} * request.resource}; }

}  // namespace

void GroupCheck::begin(KernelCheck& kernel, const cpu::Group& group, uint64_t index, uint32_t waves) {
  kernel_ = &kernel;
  group_ = &group;
  entry_site_ = kernel.clock.operations[kernel.clock.operation].entry_site;
  clock_.begin(kernel.clock, index, waves);
  lds_.unwrite_all();
  followed_waves = 0;
  for (WaveState& wave : std::span(waves_).first(waves)) {
    wave.calls.clear();
    wave.last_loads = {};
    wave.taints.clear();
  }
}

const GroupCheck::KnownSite& GroupCheck::site_at(const cpu::Wave& wave, uint64_t pc, uint8_t bytes, bool may_poll) {
  const std::vector<Call>& calls = waves_[wave.index].calls;
  const uint32_t caller = calls.empty() ? 0 : calls.back().site;
  KnownSite& known = sites_[(pc / 4 + caller * 61) % sites_.size()];
  if (known.pc == pc && known.caller == caller && known.entry_site == entry_site_ && known.bytes == bytes) [[likely]]
    return known;
  Sites& sites = kernel_->program.sites;
  const uint32_t site = sites.find(caller, pc, bytes, [&] {
    return may_poll && polls(group_->target, *group_->memory, {pc, {wave.sgpr[isa::kMode]}});
  });
  return known = {pc, caller, site, entry_site_, bytes, sites[site].polls};
}

void GroupCheck::before_global_sync(const cpu::Wave& wave, isa::GlobalSyncRequest request) {
  if (request.operation == isa::GlobalSyncRequest::Operation::acquire) return;
  clock_.release(wave.index, flag_of(request));
  clock_.after_write();
}

void GroupCheck::after_global_sync(const cpu::Wave& wave, isa::GlobalSyncRequest request) {
  using enum isa::GlobalSyncRequest::Operation;
  if (request.operation == barrier || request.operation == acquire) clock_.acquire(wave.index, flag_of(request));
}

void GroupCheck::leave_block(const cpu::Wave& wave, const Exit& exit, uint64_t value) {
  std::vector<Call>& calls = waves_[wave.index].calls;
  if (exit.call) {
    // A recursive call keeps its first site, or there would be one for every path.
    const auto earlier = std::ranges::find(calls, exit.pc, &Call::pc);
    const uint32_t site = earlier != calls.end() ? earlier->site : site_at(wave, exit.pc, 0, false).site;
    calls.push_back({exit.pc, exit.next.pc, site});
  } else if (exit.kind == Exit::Kind::indirect) {
    if (!calls.empty() && calls.back().return_pc == value) calls.pop_back();
  } else if (exit.kind == Exit::Kind::barrier) {
    clock_.arrive_at_barrier();
  } else if (exit.kind == Exit::Kind::end && clock_.end_wave()) {
    kernel_->end_group(*this, clock_.learned());
  }
}

// Memory that the GPU cannot reach is given as a gap in an arena, which is what it amounts to.
const Extent& GroupCheck::fetch_extent(uint64_t address) {
  Extent extent = kernel_->program.allocations.find(address);
  if (!extent.shadow() && !extent.in_arena) {
    const cpu::Region region = group_->memory->find(address);
    extent.in_arena = region.begin == region.end;
    extent.begin = extent.in_arena ? address : std::max(extent.begin, region.begin);
    extent.end = extent.in_arena ? address + 1 : std::min(extent.end, region.end);
  }
  last_extent_ = next_extent_++ % extents_.size();
  return extents_[last_extent_] = std::move(extent);
}

const Extent& GroupCheck::extent_at(uint64_t address) {
  if (const uint64_t generation = kernel_->program.allocations.generation(); generation != generation_) [[unlikely]] {
    extents_ = {};
    generation_ = generation;
  }
  if (extents_[last_extent_].holds(address)) [[likely]]
    return extents_[last_extent_];
  for (last_extent_ = 0; last_extent_ < extents_.size(); ++last_extent_)
    if (extents_[last_extent_].holds(address)) return extents_[last_extent_];
  return fetch_extent(address);
}

GroupCheck::Spot GroupCheck::locate(uint64_t address) {
  if (is_private(address)) return {};
  if (is_shared(address)) {
    const uint32_t offset = address, size = kernel_->packet.group_segment_size;
    return offset < size ? Spot{&lds_, offset, size - offset} : Spot();
  }
  const Extent& extent = extent_at(address);
  if (!extent.shadow()) return {};
  return {extent.shadow(), address - extent.allocation->info.address, extent.allocation->end() - address};
}

AllocationInfo GroupCheck::allocation_near(uint64_t address) const {
  if (is_shared(address)) return {"shared memory", isa::kSharedAperture, kernel_->packet.group_segment_size};
  if (is_private(address)) return {"private memory", isa::kPrivateAperture, kernel_->packet.private_segment_size};
  const AllocationRef allocation = kernel_->program.allocations.nearest(address);
  return allocation ? allocation->info : AllocationInfo();
}

void GroupCheck::report(const Finding& finding) const {
  Findings& findings = kernel_->program.findings;
  if (!findings.repeats(finding)) findings.report(finding, allocation_near(finding.address));
}

void GroupCheck::before_access(const cpu::Wave& wave, const Access& access, const cpu::Addresses& addresses) {
  const uint64_t lanes = cpu::flat_addresses(wave, access, addresses, addresses_);
  runs_ = find_runs(addresses_, lanes, access.bytes, access.kind != Access::Kind::atomic, room_for_runs_);
  const bool followed = followed_waves >> wave.index & 1;
  manner_.reset();
  if (std::ranges::all_of(runs_, is_private, &Run::address)) {
    for (const Run& run : runs_) check_private(wave, access, run);
    if (followed) access.writes() ? follow_store(wave, access, lanes) : follow_load(wave, access, lanes, nullptr);
    return;
  }

  const KnownSite& site =
      site_at(wave, access.pc, access.bytes, access.space == isa::Space::shared && !access.writes());
  manner_ = manner_of(wave, access, runs_.front().lane, site.polls);
  Step step = {wave, access, clock_.view(wave.index)};
  step.view.now.site = site.site;
  step.view.now.manner_bits = static_cast<uint32_t>(*manner_);
  note_load_or_swap(step);
  if (access.writes() && manner_ == Manner::plain) {
    storing_group_.store(step.view.now.group(), std::memory_order_relaxed);
    clock_.before_plain_write(wave.index);
  }

  if (!check_together(step)) check_apart(step);
  if (access.writes()) {
    if (followed) follow_store(wave, access, lanes);
    if (LaneAddresses room; manner_ != Manner::plain) clock_.release(wave.index, flag_addresses(access.bytes, room));
  } else if (followed || step.met_unwritten) {
    follow_load(wave, access, lanes, &step);
  }
}

void GroupCheck::after_access(const cpu::Wave& wave, const Access& access) {
  if (!manner_) return;
  if (access.writes()) {
    storing_group_.store(kNoGroup, std::memory_order_release);
    clock_.after_write();
  }
  if (manner_ == Manner::plain || (access.writes() && !access.returns)) return;

  LaneAddresses room;
  clock_.acquire(wave.index, flag_addresses(access.bytes, room));
  if (manner_ != Manner::flag) return;
  HappensBefore view = clock_.view(wave.index);
  view.now.manner_bits = static_cast<uint32_t>(Manner::flag);
  for (const Run& run : runs_) {
    view.in_lds = is_shared(run.address);
    if (const Spot spot = locate(run.address); spot.shadow)
      spot.shadow->read(view, spot.offset, std::min<uint64_t>(run.size, spot.room), conflicts_);
  }
  for (const Conflict& conflict : conflicts_) clock_.acquire_from(wave.index, conflict.earlier);
  conflicts_.clear();
}

std::span<const uint64_t> GroupCheck::flag_addresses(uint32_t bytes, LaneAddresses& room) const {
  size_t count = 0;
  for (const Run& run : runs_)
    for (uint32_t offset = 0; offset < run.size; offset += bytes) room[count++] = run.address + offset;
  return std::span(room).first(count);
}

// Compilers and programmers start a compare-and-swap loop with a plain load, whose value is only a first guess.
void GroupCheck::note_load_or_swap(const Step& step) {
  auto& loads = waves_[step.wave.index].last_loads;
  const uint64_t address = runs_.front().address;
  if (!step.access.writes() && step.view.now.manner() == Manner::plain) {
    loads = {PlainLoad{address, step.view.now.site}, loads[0]};
  } else if (step.access.kind == Access::Kind::atomic && step.access.atomic == Atomic::compare_swap) {
    for (const PlainLoad& load : loads)
      if (std::ranges::count(runs_, load.address, &Run::address) != 0)
        kernel_->program.sites[load.site].set_feeds_swap();
  }
}

// The usual case, where one allocation holds every run. Otherwise it checks none.
bool GroupCheck::check_together(Step& step) {
  const uint64_t first = runs_.front().address;
  const Spot spot = locate(first);
  const uint64_t base = first - spot.offset;
  const auto inside = [&](const Run& run) { return fits(run.address - base, run.size, spot.offset + spot.room); };
  if (!spot.shadow || !std::ranges::all_of(runs_, inside)) return false;

  step.view.in_lds = is_shared(first);
  if (!step.view.in_lds) spot.shadow->prefetch(runs_, base);
  const uint32_t bytes = step.access.bytes;
  for (std::span<const Run> left = runs_; !left.empty();) {
    const Shadow::Progress done = step.access.writes() ? spot.shadow->write(step.view, left, base, bytes, conflicts_)
                                                       : spot.shadow->read(step.view, left, base, bytes, conflicts_);
    act_on_run(step, base, left[done.runs - 1].address, done.written);
    left = left.subspan(done.runs);
  }
  return true;
}

void GroupCheck::check_apart(Step& step) {
  for (const Run& run : runs_) {
    step.aim(run.address, run.lane);
    step.view.in_lds = is_shared(run.address);
    step.view.in_lds          ? check_shared(step, run)
    : is_private(run.address) ? check_private(step.wave, step.access, run)
                              : check_global(step, run);
  }
}

void GroupCheck::check_private(const cpu::Wave& wave, const Access& access, const Run& run) {
  const uint32_t offset = run.address, size = kernel_->packet.private_segment_size;
  if (fits(offset, run.size, size)) [[likely]]
    return;
  Step step = {wave, access, clock_.view(wave.index)};
  step.view.now.site = site_at(wave, access.pc, access.bytes, false).site;
  step.aim(run.address, run.lane);
  report({Kind::out_of_bounds, isa::kPrivateAperture + std::max(offset, size), step.side()});
}

void GroupCheck::check_shared(Step& step, const Run& run) {
  const uint32_t offset = run.address, size = kernel_->packet.group_segment_size;
  const uint32_t inside = offset < size ? std::min(run.size, size - offset) : 0;
  if (inside != 0) [[likely]]
    check_shadow(step, lds_, isa::kSharedAperture, run.address, inside);
  if (inside != run.size) [[unlikely]]
    report({Kind::out_of_bounds, run.address + inside, step.side()});
}

void GroupCheck::check_global(Step& step, const Run& run) {
  for (uint64_t address = run.address, left = run.size; left != 0;) {
    const Extent& extent = extent_at(address);
    const uint64_t size = std::min(left, extent.end - address);
    if (Shadow* shadow = extent.shadow()) [[likely]] {
      check_shadow(step, *shadow, extent.allocation->info.address, address, size);
    } else if (extent.in_arena) {
      // The runtime's copies pass through buffers of its own, and have had their bounds checked.
      const bool excused = kernel_->is_transfer && (!extent.allocation || extent.allocation->staging_may_reuse);
      if (!excused) report({extent.allocation ? Kind::use_after_free : Kind::out_of_bounds, address, step.side()});
      return;
    }
    address += size;
    left -= size;
    if (left == 0 || !extent.shadow()) continue;

    // A compiler may widen a scalar load, so its tail is at fault only if it is used.
    if (step.access.kind == Access::Kind::scalar_load) {
      step.met_unwritten = true;
      return;
    }
    // Variables lie side by side, so an overrun shows only as a run from one into the next.
    if (const AllocationInfo& info = extent.allocation->info; !info.name.empty())
      return kernel_->program.findings.report({Kind::out_of_bounds, address, step.side()}, info);
  }
}

void GroupCheck::check_shadow(Step& step, Shadow& shadow, uint64_t base, uint64_t address, uint64_t size) {
  act_on_run(step, base, address,
             step.access.writes() ? shadow.write(step.view, address - base, size, conflicts_)
                                  : shadow.read(step.view, address - base, size, conflicts_));
}

// Acts on what the shadow said of the run at `address`.
void GroupCheck::act_on_run(Step& step, uint64_t base, uint64_t address, bool written) {
  const Access& access = step.access;
  if (!access.writes()) {
    step.met_unwritten |= !written;
  } else if (!written && access.kind == Access::Kind::atomic && access.atomic != Atomic::swap &&
             !kernel_->is_transfer) {
    report({Kind::uninitialized, address, step.side()});
  }
  if (conflicts_.empty()) [[likely]]
    return;
  for (const Conflict& conflict : conflicts_) judge(step, conflict, base + conflict.offset);
  conflicts_.clear();
}

void GroupCheck::judge(const Step& step, const Conflict& conflict, uint64_t address) {
  const Finding race = {Kind::race, address, step.side(), {conflict.earlier, conflict.earlier_writes}};
  if (may_be_flag(race.access, race.earlier)) return;
  const bool both_plain = race.access.stamp.manner() == Manner::plain && race.earlier.stamp.manner() == Manner::plain;
  if (!both_plain && race.access.writes != race.earlier.writes) {
    if (!kernel_->program.sites[race.load().stamp.site].feeds_swap()) kernel_->hold(race, allocation_near(address));
    return;
  }
  // The order of a kernel's stores of one value makes no difference. The other may be on its way still.
  if (both_plain && race.access.writes && race.earlier.writes &&
      conflict.earlier.operation == step.view.now.operation) {
    const auto same = [&] { return stores_what_is_there(step, address, conflict.size); };
    const uint32_t other = conflict.earlier.group();
    if (same() || (other != step.view.now.group() && (kernel_->is_storing(other) || same()))) return;
  }
  report(race);
}

bool GroupCheck::stores_what_is_there(const Step& step, uint64_t address, uint64_t size) const {
  cpu::Region region;
  for (const uint64_t end = address + size; address < end; ++address) {
    if (!is_shared(address) && address >= region.end) region = group_->memory->find(address);
    if (!is_shared(address) && address >= region.end) return false;
    const uint8_t* there = is_shared(address) ? group_->lds + static_cast<uint32_t>(address)
                                              : pointer_to<uint8_t>(address + region.host_offset);
    const uint32_t lane = step.view.now.lane_at(address, step.access.bytes);
    const uint64_t byte = address - addresses_[lane];
    const uint8_t stored = step.wave.vgpr[step.access.data + byte / 4][lane] >> byte % 4 * 8;
    if (stored != __atomic_load_n(there, __ATOMIC_RELAXED)) return false;
  }
  return true;
}

}  // namespace coxa::check
