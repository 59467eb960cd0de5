#include "softgpu/check/access_check.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/check/widening.h"

namespace coxa::check {
namespace {

using isa::Access;
using Kind = Finding::Kind;

Finding::Side side_of(const AccessCheck::Step& step, uint32_t lane) {
  Finding::Side side = {step.moment.stamp, step.access.writes()};
  side.stamp.aim(step.reach.address(lane), lane, step.access.bytes);
  return side;
}

const char* explain(HappensBefore::Unfenced side) {
  return side == HappensBefore::Unfenced::writer
             ? "a flag orders them, but the writer has no device-wide fence or release between the data and the flag"
             : "a flag orders them, but the reader has no device-wide fence or acquire between the flag and the data";
}

}  // namespace

void AccessCheck::report(const Finding& finding) const {
  Findings& findings = kernel_->program.findings;
  if (!findings.repeats(finding)) findings.report(finding, memory_.allocation_near(finding.address));
}

[[gnu::always_inline]] inline AccessCheck::Area AccessCheck::area_at(uint64_t address, uint8_t& hint) {
  if (is_shared(address)) return {isa::kSharedAperture, kernel_->packet.group_segment_size, &memory_.lds.written};
  if (is_private(address)) return {};
  GroupMemory::Known& known = memory_.find(address, hint);
  if (!known.history()) return {.known = &known};
  return {known.allocation->info.address, known.allocation->info.size, &known.history()->written, &known};
}

Shadow& AccessCheck::shadow_of(const Area& area, const Moment& moment, bool writes) {
  return area.known ? memory_.shadow_of(*area.known, writes) : memory_.lds.shadow_at(moment);
}

// Most often one area holds all the lanes.
AccessCheck::Doubts AccessCheck::check(const Step& step, uint8_t& hint) {
  const Access& access = step.access;
  const Footprint* print = step.reach.footprint();
  if (!print) return {!check_apart(step)};
  const Area area = area_at(print->begin(), hint);
  const bool is_atomic = access.kind == Access::Kind::atomic;
  if (!fits(print->begin() - area.base, print->extent(), area.size) || (is_atomic && may_be_widened(access, 0)))
    return {!check_apart(step)};

  Doubts doubts;
  const bool is_plain_in_lds = !area.known && step.moment.stamp.manner() == Manner::plain;
  if (access.kind == Access::Kind::store) {
    area.written->add(*print, area.base);
    if (is_plain_in_lds) edge_reads_.note_write(step.moment, *print);
  } else {
    doubts.unwritten = !area.written->has(*print, area.base);
    if (is_plain_in_lds) doubts.edge_lanes = edge_reads_.note_read(step.moment, step.reach);
  }
  if (area.known && area.known->allocation->may_hold_flags) note_for_host(step, area.known->allocation);
  const bool noted = !area.known ? memory_.lds.note(step.moment, access.writes(), *print)
                                 : step.moment.stamp.manner() == Manner::plain &&
                                       memory_.note(*area.known, step.moment, access.writes(), *print);
  if (!noted) check_races(step, area, print->runs(runs_));
  return doubts;
}

void AccessCheck::note_use() {
  for (const Finding& race : edge_reads_.note_use()) report(race);
}

void AccessCheck::note_for_host(const Step& step, const AllocationRef& allocation) {
  HostGuard& guard = kernel_->program.host_guard;
  if (may_set_flag(step)) {
    guard.note_flag();
  } else if (allocation->page_uses && step.moment.stamp.manner() == Manner::plain) {
    guard.add_use(allocation, step.moment.stamp.operation, step.access.writes(), *step.reach.footprint());
  }
}

// On some targets an atomic store is the same instruction as a plain one.
bool AccessCheck::may_set_flag(const Step& step) const {
  if (!step.access.writes()) return false;
  if (step.moment.stamp.manner() != Manner::plain) return true;
  return !kernel_->is_transfer && step.access.bytes <= 8 && std::has_single_bit(step.reach.distinct_lanes()) &&
         !marks_atomic_stores(step.wave.group->target);
}

bool AccessCheck::check_apart(const Step& step) {
  bool written = true;
  const auto is_widened = [&](uint32_t lane) {
    const uint64_t address = step.reach.address(lane);
    return may_be_widened(step.access, address) && memory_.live_bytes(address) != 0 &&
           (step.access.writes() || memory_.locate(address).room < 4);
  };
  uint64_t widened = 0;
  if (may_be_widened(step.access, 0)) {
    cpu::for_each_lane(step.reach.lanes(), [&](uint32_t lane) { widened |= uint64_t{is_widened(lane)} << lane; });
  }
  if (widened == 0) {
    for (const Run& run : step.reach.runs(runs_)) written &= check_run(step, run);
    return written;
  }
  cpu::for_each_lane(step.reach.lanes(), [&](uint32_t lane) {
    written &= widened >> lane & 1 ? check_widened(step, lane)
                                   : check_run(step, {step.reach.address(lane), step.access.bytes, lane});
  });
  return written;
}

// An atomic counts for the bytes that it changes, and a load for those that are the program's.
bool AccessCheck::check_widened(const Step& step, uint32_t lane) {
  const uint64_t address = step.reach.address(lane);
  const Spot spot = memory_.locate(address);
  uint64_t bytes = step.access.writes() ? changed_bytes(step.wave, step.access, lane) : memory_.live_bytes(address);
  if (spot.room < 4) {
    cpu::for_each_lane(bytes, [&](uint32_t byte) { check_run(step, {address + byte, 1, lane}); });
    return false;
  }
  if ((bytes & 0b0011) != 0 && (bytes & 0b1100) != 0) bytes = 0xf;
  if (bytes != 0)
    check_run(step, {address + std::countr_zero(bytes), static_cast<uint32_t>(std::popcount(bytes)), lane});
  return spot.written->has(spot.offset, 4);
}

bool AccessCheck::check_run(const Step& step, Run run) {
  const Access& access = step.access;
  for (bool written = true;;) {
    const Area area = area_at(run.address, hint_);
    const uint64_t offset = run.address - area.base;
    uint64_t size = 0;
    if (area.written && offset < area.size) {
      size = std::min<uint64_t>(run.size, area.size - offset);
      access.kind == Access::Kind::store ? area.written->add(offset, size)
                                         : void(written &= area.written->has(offset, size));
      if (area.known && area.known->allocation->may_hold_flags && may_set_flag(step))
        kernel_->program.host_guard.note_flag();
      check_races(step, area, std::array{Run{run.address, static_cast<uint32_t>(size), run.lane}});
    } else if (area.known && !area.known->in_arena) {
      size = std::min<uint64_t>(run.size, area.known->end - run.address);
    } else {
      check_outside(step, run);
      return written;
    }
    if (size == run.size) return written;

    const uint64_t address = run.address + size;
    const auto lane = static_cast<uint32_t>(run.lane + (address - step.reach.address(run.lane)) / access.bytes);
    run = {address, static_cast<uint32_t>(run.size - size), lane};
    if (!area.written || !area.known) continue;
    // A compiler may widen a scalar load, so its tail is at fault only if it is used.
    if (access.kind == Access::Kind::scalar_load) return false;
    // Variables lie side by side, so an overrun shows only as a run from one into the next.
    if (const AllocationInfo info = memory_.allocation_near(address - 1); !info.name.empty()) {
      kernel_->program.findings.report({Kind::out_of_bounds, address, side_of(step, lane)}, info);
      return written;
    }
  }
}

// For a run that does not begin in watched memory, nor in the runtime's.
void AccessCheck::check_outside(const Step& step, Run run) {
  Finding finding = {Kind::out_of_bounds, run.address, side_of(step, run.lane)};
  if (is_private(run.address)) {
    const uint32_t offset = run.address, size = kernel_->packet.private_segment_size;
    if (fits(offset, run.size, size)) return;
    finding.address = isa::kPrivateAperture + std::max(offset, size);
  } else if (!is_shared(run.address)) {
    // The runtime's copies pass through buffers of its own, and have had their bounds checked.
    const AllocationRef& freed = memory_.find(run.address).allocation;
    if (kernel_->is_transfer && (!freed || freed->staging_may_reuse)) return;
    if (freed) finding.kind = Kind::use_after_free;
  }
  report(finding);
}

void AccessCheck::check_races(const Step& step, const Area& area, std::span<const Run> runs) {
  const bool writes = step.access.writes();
  Shadow& shadow = shadow_of(area, step.moment, writes);
  HappensBefore view = clock_.view(step.moment);
  view.in_lds = !area.known;
  if (writes && area.known && is_narrow(step.moment.stamp)) area.known->history()->note_narrow_write();
  while (!runs.empty()) {
    runs = runs.subspan(shadow.check(view, writes, runs, area.base, step.access.bytes, conflicts_));
    for (const Conflict& conflict : conflicts_) judge(step, view, conflict, area.base + conflict.offset);
    conflicts_.clear();
  }
}

void AccessCheck::judge(const Step& step, HappensBefore& view, const Conflict& conflict, uint64_t address) {
  Finding race = {Kind::race, address, {view.now, step.access.writes()}, {conflict.earlier, conflict.earlier_writes}};
  if (may_be_flag(race.access, race.earlier) || (view.in_lds && edge_reads_.hold(race))) return;
  Sites& sites = kernel_->program.sites;
  if (view.follows(conflict.earlier)) {
    race.kind = Kind::fence;
    race.detail = explain(view.unfenced_side(conflict.earlier));
  }

  const bool both_plain = race.access.stamp.manner() == Manner::plain && race.earlier.stamp.manner() == Manner::plain;
  if (race.access.writes != race.earlier.writes) {
    const Stamp &load = race.load().stamp, &store = (race.access.writes ? race.access : race.earlier).stamp;
    if (!both_plain || (sites[load.site].bytes == 4 && sites[store.site].bytes < 4)) {
      if (!sites[load.site].feeds_swap()) kernel_->hold(race, memory_.allocation_near(address));
      return;
    }
  }
  // The order of a kernel's stores of one value makes no difference. The other may be on its way still.
  if (both_plain && race.access.writes && race.earlier.writes && conflict.earlier.operation == view.now.operation) {
    const auto same = [&] { return stores_what_is_there(step, view.now, address, conflict.size); };
    const uint32_t other = conflict.earlier.group();
    if (same() || (other != view.now.group() && (kernel_->is_storing(other) || same()))) return;
  }
  report(race);
}

bool AccessCheck::stores_what_is_there(const Step& step, const Stamp& now, uint64_t address, uint64_t size) const {
  const cpu::Group& group = *step.wave.group;
  cpu::Region region;
  for (const uint64_t end = address + size; address < end; ++address) {
    if (!is_shared(address) && address >= region.end) region = group.memory->find(address);
    if (!is_shared(address) && address >= region.end) return false;
    const uint8_t* there = is_shared(address) ? group.lds + static_cast<uint32_t>(address)
                                              : pointer_to<uint8_t>(address + region.host_offset);
    const uint32_t lane = now.lane_at(address, step.access.bytes);
    const uint64_t byte = address - step.reach.address(lane);
    const uint8_t stored = step.wave.vgpr[step.access.data + byte / 4][lane] >> byte % 4 * 8;
    if (stored != __atomic_load_n(there, __ATOMIC_RELAXED)) return false;
  }
  return true;
}

template <class Visit>
void AccessCheck::for_each_watched_run(const Step& step, Visit visit) {
  HappensBefore view = clock_.view(step.moment);
  for (Run run : step.reach.runs(runs_)) {
    const Area area = area_at(run.address, hint_);
    if (!area.written || run.address - area.base >= area.size) continue;
    run.size = std::min<uint64_t>(run.size, area.base + area.size - run.address);
    view.in_lds = !area.known;
    visit(area, view, std::span<const Run>(&run, 1));
    conflicts_.clear();
  }
}

void AccessCheck::acquire_from_stores(const Step& step) {
  for_each_watched_run(step, [&](const Area& area, HappensBefore& view, std::span<const Run> run) {
    shadow_of(area, step.moment, false).check(view, false, run, area.base, step.access.bytes, conflicts_);
    for (const Conflict& conflict : conflicts_) clock_.acquire_from(step.wave.index, conflict.earlier);
  });
}

// Whether the scope of a marked access leaves out any thread that there is.
bool AccessCheck::is_narrow(const Stamp& access) const {
  const Program& program = kernel_->program;
  return program.sites[access.site].visibility < (program.has_several_gpus ? Visibility::everyone : Visibility::device);
}

void AccessCheck::check_visibility(const Step& step) {
  const Program& program = kernel_->program;
  const Operations& operations = kernel_->clock.operations;
  for_each_watched_run(step, [&](const Area& area, HappensBefore& view, std::span<const Run> run) {
    if (!area.known || !(is_narrow(view.now) || area.known->history()->has_narrow_writes())) return;
    shadow_of(area, step.moment, false).find_updates(view, run, area.base, step.access.bytes, conflicts_);
    for (const Conflict& conflict : conflicts_) {
      const Stamp &now = view.now, &other = conflict.earlier;
      const Visibility scope = std::min(program.sites[now.site].visibility, program.sites[other.site].visibility);
      const Visibility needed = operations[now.operation].gpu != operations[other.operation].gpu ? Visibility::everyone
                                : now.operation != other.operation || now.group() != other.group()
                                    ? Visibility::device
                                    : Visibility::workgroup;
      if (scope >= needed) continue;
      report({.kind = Kind::scope,
              .address = area.base + conflict.offset,
              .access = {now, step.access.writes()},
              .earlier = {other, true},
              .detail = scope == Visibility::workgroup
                            ? "they are in different blocks, but the scope of at least one is its own block"
                            : "they are on different GPUs, but the scope of at least one is its own GPU"});
    }
  });
}

}  // namespace coxa::check
