#include "softgpu/check/group_check.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/check/polling.h"
#include "softgpu/isa/family.h"

namespace coxa::check {
namespace {

using isa::Access;
using isa::Atomic;
using isa::Exit;

Manner manner_of(const cpu::Wave& wave, const Access& access, uint32_t lane, bool polls) {
  if (access.kind != Access::Kind::atomic) return access.coherent || polls ? Manner::flag : Manner::plain;
  if (access.atomic == Atomic::swap || access.atomic == Atomic::compare_swap) return Manner::flag;
  // Adding zero is a common way to read a flag.
  const bool only_reads = access.returns && (access.atomic == Atomic::add || access.atomic == Atomic::bit_or) &&
                          (wave.vgpr[access.data][lane] | wave.vgpr[access.data + access.registers() - 1][lane]) == 0;
  return only_reads ? Manner::flag : Manner::arithmetic;
}

// A resource of the global wave sync unit orders waves as a flag does. It is given an address that no memory has.
uint64_t flag_of(isa::GlobalSyncRequest request) { return uint64_t{4} * request.resource; }

}  // namespace

void GroupCheck::begin(KernelCheck& kernel, const cpu::Group& group, uint64_t index, uint32_t waves) {
  kernel_ = &kernel;
  group_ = &group;
  entry_site_ = kernel.clock.operations[kernel.clock.operation].entry_site;
  clock_.begin(kernel.clock, index, waves, isa::family_of(group.target).marks_releases);
  memory_.begin(kernel, group);
  accesses_.begin(kernel);
  unset_.begin(waves, kernel.is_transfer);
  barriers_.begin(group);
  followed_waves = 0;
  for (WaveState& wave : std::span(waves_).first(waves)) {
    wave.calls.clear();
    wave.caller = 0;
    wave.last_loads = {};
    wave.last_counter = 0;
  }
}

void GroupCheck::leave_kernel() {
  memory_.leave_kernel();
  unset_.leave_kernel();
}

[[gnu::always_inline]] inline GroupCheck::KnownSite& GroupCheck::site_at(const cpu::Wave& wave, uint64_t pc,
                                                                         const Access* access) {
  const uint32_t caller = waves_[wave.index].caller;
  const uint8_t bytes = access ? access->bytes : 0;
  KnownSite& known = sites_[(pc / 4 + caller * 61 + bytes * 64) % sites_.size()];
  if (known.pc != pc || known.caller != caller || known.entry_site != entry_site_ || known.bytes != bytes) [[unlikely]]
    learn_site(known, wave, pc, access);
  return known;
}

void GroupCheck::learn_site(KnownSite& known, const cpu::Wave& wave, uint64_t pc, const Access* access) {
  Sites& sites = kernel_->program.sites;
  const uint32_t caller = waves_[wave.index].caller;
  const uint8_t bytes = access ? access->bytes : 0;
  const uint32_t site = sites.find(caller, pc, bytes, [&](Site& fresh) {
    if (!access) return;
    if (access->space == isa::Space::shared) {
      fresh.polls = !access->writes() && polls(group_->target, *group_->memory, {pc, {wave.sgpr[isa::kMode]}});
    } else if (access->coherent || access->kind == Access::Kind::atomic) {
      fresh.visibility = visibility_of(group_->target, *group_->memory, pc);
    }
  });
  known = {pc, caller, site, entry_site_, bytes, sites[site].polls};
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

void GroupCheck::fence(const cpu::Wave& wave, isa::Fence fence) {
  clock_.send_writes();
  if (fence != isa::Fence::stores) clock_.drop_stale_reads(wave.index);
}

void GroupCheck::open_barrier() {
  if (const std::optional<Finding> skipped = barriers_.open(); skipped && !kernel_->is_transfer) [[unlikely]]
    kernel_->program.findings.report(*skipped, {});
}

void GroupCheck::leave_block(const cpu::Wave& wave, const Exit& exit, uint64_t value) {
  WaveState& state = waves_[wave.index];
  std::vector<Call>& calls = state.calls;
  if (exit.call) {
    // A recursive call keeps its first site, or there would be one for every path.
    const auto earlier = std::ranges::find(calls, exit.pc, &Call::pc);
    state.caller = earlier != calls.end() ? earlier->site : site_at(wave, exit.pc, nullptr).site;
    calls.push_back({exit.pc, exit.next.pc, state.caller});
  } else if (exit.kind == Exit::Kind::indirect) {
    if (!calls.empty() && calls.back().return_pc == value) calls.pop_back();
    state.caller = calls.empty() ? 0 : calls.back().site;
  } else if (exit.kind == Exit::Kind::barrier) {
    Stamp now = clock_.moment(wave.index).stamp;
    now.site = site_at(wave, exit.pc, nullptr).site;
    barriers_.arrive(wave, now);
    if (clock_.arrive_at_barrier()) open_barrier();
  } else if (exit.kind == Exit::Kind::end) {
    if (clock_.end_wave()) open_barrier();
    if (clock_.has_ended()) kernel_->end_group(clock_.learned());
  }
}

void GroupCheck::act_on(const cpu::Wave& wave, const std::optional<Misuse>& misuse) {
  followed_waves = (followed_waves & ~(1u << wave.index)) | uint32_t{unset_.has_any(wave)} << wave.index;
  if (!misuse || kernel_->is_transfer) return;
  const auto& [origin, use, pc] = *misuse;
  accesses_.note_use();
  if (origin.kind == Finding::Kind::race) return;
  accesses_.report({.kind = origin.kind,
                    .address = origin.address,
                    .access = {origin.load},
                    .use = use,
                    .use_site = use == Finding::Use::unknown ? 0 : site_at(wave, pc, nullptr).site});
}

void GroupCheck::before_nodes(const cpu::Wave& wave, const isa::Block& block, isa::NodeId first) {
  act_on(wave, unset_.follow(wave, block, first));
}

void GroupCheck::consume(const cpu::Wave& wave, uint32_t first, uint32_t count) {
  act_on(wave, unset_.consume(wave, first, count));
}

// Most scalar loads fetch the kernel's arguments, from memory that is the runtime's.
bool GroupCheck::needs_no_check(const Access& access, const cpu::Addresses& addresses) {
  if (access.kind != Access::Kind::scalar_load) return false;
  const GroupMemory::Known& known = memory_.find(addresses.base, arguments_hint_);
  return !known.history() && !known.in_arena && access.bytes <= known.end - addresses.base;
}

void GroupCheck::before_access(const cpu::Wave& wave, const Access& access, const cpu::Addresses& addresses) {
  const bool followed = followed_waves >> wave.index & 1;
  concerns_others_ = false;
  if (!followed && needs_no_check(access, addresses)) return;
  reach_.take(wave, access, addresses);

  AccessCheck::Doubts doubts;
  if (reach_.lanes() != 0 && !accesses_.is_within_stack(reach_)) {
    KnownSite& site = site_at(wave, access.pc, &access);
    const Manner manner = manner_of(wave, access, reach_.first_lane(), site.polls);
    moment_ = clock_.moment(wave.index);
    moment_.stamp.site = site.site;
    moment_.stamp.manner_bits = static_cast<uint32_t>(manner);
    concerns_others_ = access.writes() || manner != Manner::plain;
    note_load_or_swap(wave, access);
    if (access.writes() && manner == Manner::plain) {
      storing_group_.store(moment_.stamp.group(), std::memory_order_relaxed);
      clock_.before_plain_write(wave.index, is_shared(reach_.address(reach_.first_lane())));
    }
    doubts = accesses_.check({wave, access, reach_, moment_}, site.memory_hint);
    if (access.writes() && manner != Manner::plain) clock_.release(wave.index, reach_);
  }
  if (followed || doubts.any()) [[unlikely]]
    act_on(wave, unset_.follow({wave, access, reach_, moment_.stamp, doubts.unwritten, doubts.edge_lanes}));
}

void GroupCheck::after_access(const cpu::Wave& wave, const Access& access) {
  if (!concerns_others_) return;
  const Manner manner = moment_.stamp.manner();
  if (access.writes()) {
    storing_group_.store(kNoGroup, std::memory_order_release);
    clock_.after_write();
  }
  if (manner == Manner::plain) return;
  const AccessCheck::Step step = {wave, access, reach_, moment_};
  const uint64_t address = reach_.address(reach_.first_lane());
  uint64_t& last_counter = waves_[wave.index].last_counter;
  if (access.space != isa::Space::shared) {
    accesses_.check_visibility(step);
    if (manner == Manner::arithmetic && !is_shared(address)) last_counter = address;
  }
  if (access.writes() && !access.returns) return;

  clock_.acquire(wave.index, reach_);
  if (manner == Manner::flag) accesses_.acquire_from_stores(step);
  // Blocks that have counted themselves off read one another's results with no further fence: in CUDA's guide, in the
  // grid barrier of AMD's device library, and in much code that follows them.
  if (address == last_counter) clock_.drop_stale_reads(wave.index);
}

// Compilers and programmers start a compare-and-swap loop with a plain load, whose value is only a first guess.
[[gnu::always_inline]] inline void GroupCheck::note_load_or_swap(const cpu::Wave& wave, const Access& access) {
  auto& loads = waves_[wave.index].last_loads;
  if (!access.writes() && moment_.stamp.manner() == Manner::plain) {
    loads = {PlainLoad{reach_.address(reach_.first_lane()), moment_.stamp.site}, loads[0]};
  } else if (access.kind == Access::Kind::atomic && access.atomic == Atomic::compare_swap) {
    cpu::for_each_lane(reach_.lanes(), [&](uint32_t lane) {
      for (const PlainLoad& load : loads)
        if (load.address == reach_.address(lane)) kernel_->program.sites[load.site].set_feeds_swap();
    });
  }
}

}  // namespace coxa::check
