// Waves enter compiled code at the start of their kernel. One that is in the interpreter for long, or has left
// compiled code for a call, may also enter at a call, a return or the head of a loop.
#include "softgpu/jit/workgroup.h"

#include <bit>
#include <new>
#include <utility>

#include "base/bits.h"
#include "softgpu/cpu/lanes.h"

namespace coxa::jit {
namespace {

constexpr size_t kRecentEntries = 256;
constexpr uint64_t kFewItems = 1 << 15;
constexpr int64_t kLeavingCost = 4;  // in the interpreter's instructions

// Code object version 5 ends the arguments with hidden ones, among them the workgroup's size.
constexpr uint32_t kHiddenBytes = 256, kHiddenSizeOffset = 12;

}  // namespace

void TieredWorkgroup::start(const cpu::Launch& launch, uint64_t index) {
  launch_ = &static_cast<const TieredLaunch&>(launch);
  InterpretedWorkgroup::start(*launch_->interpreted, index);
}

KernelShape TieredWorkgroup::kernel_shape(uint32_t waves) const {
  const std::span registers = dispatcher_.workgroup_registers();
  KernelShape shape = {.lds_bytes = group_.lds_bytes,
                       .workgroup_registers = {registers.begin(), registers.end()},
                       .argument_register = dispatcher_.argument_register().value_or(0),
                       .argument_bytes = variant_.argument_bytes};
  for (uint32_t word = 0; variant_.hidden_size[0] != 0 && word < 2; ++word)
    shape.known_arguments[variant_.argument_bytes - kHiddenBytes + kHiddenSizeOffset + 4 * word] =
        variant_.hidden_size[word];
  for (uint32_t index = 0; index < waves; ++index) {
    const cpu::Wave& wave = wave_at(index);
    shape.item_ids.insert(shape.item_ids.end(), wave.vgpr[0], wave.vgpr[0] + std::popcount(wave.exec()));
  }
  return shape;
}

// Arguments that do not lie together are left to the kernel's own loads, which raise any fault.
void TieredWorkgroup::look_up_kernel() {
  const hsa_kernel_dispatch_packet_t& packet = launch_->packet;
  variant_ = {.descriptor = packet.kernel_object, .size = group_.size, .lds_bytes = packet.group_segment_size};
  const uint64_t address = address_of(packet.kernarg_address);
  const uint32_t bytes = align_down(dispatcher_.argument_bytes(), 4);
  const cpu::Region& region = group_.regions.find(*group_.memory, address, 0);
  if (dispatcher_.argument_register() && address % 4 == 0 &&
      fits(address - region.begin, bytes, region.end - region.begin)) {
    variant_.argument_bytes = bytes;
    arguments_ = pointer_to<std::byte>(address + region.host_offset);
  }
  const std::array<uint32_t, 2> size = {packet.workgroup_size_x | uint32_t{packet.workgroup_size_y} << 16,
                                        packet.workgroup_size_z};
  if (variant_.argument_bytes >= kHiddenBytes &&
      std::memcmp(arguments_ + bytes - kHiddenBytes + kHiddenSizeOffset, size.data(), sizeof size) == 0)
    variant_.hidden_size = size;

  kernel_ = &launch_->tiers->kernel_entry(variant_);
  contexts_.prune(launch_->tiers->serial());
  recent_.clear();
  known_serial_ = launch_->serial;
  known_generation_ = group_.regions.generation();
}

uint32_t TieredWorkgroup::begin() {
  if (!std::exchange(repeatable_, false) || known_serial_ != launch_->serial) return begin_afresh();
  const uint32_t waves = dispatcher_.begin_workgroup(group_, index_);
  if (group_.size != variant_.size) return begin_afresh();
  dispatcher_.get_workgroup_values(group_, together_->context().workgroup_registers);
  // As link_ring() would, but in the one pass that resets the frames: a short workgroup is little more than this.
  Frame* last = waves_[waves - 1].frame();
  for (uint32_t index = 0; index < waves; ++index) {
    Frame* frame = waves_[index].frame();
    frame->resume = Frame::kEntryAgain;
    frame->barriers = 0;
    frame->previous = last;
    std::exchange(last, frame)->next = frame;
  }
  first_linked_ = last->next;
  enliven(waves);
  return waves;
}

uint32_t TieredWorkgroup::begin_afresh() {
  together_ = nullptr;
  const uint32_t waves = InterpretedWorkgroup::begin();
  Tiers* tiers = launch_->tiers.get();
  if (!tiers) return waves;
  // The arguments' region may have moved since the last workgroup, if that ran in another turn.
  if (known_serial_ != launch_->serial || variant_.size != group_.size ||
      known_generation_ != group_.regions.generation())
    look_up_kernel();
  if (tiers->wants_compiling(*kernel_))
    tiers->promote(*kernel_, next_block(0).start, kernel_shape(waves), code_cache());

  UnitContext* unit = contexts_.find(kernel_->code(), group_);
  if (unit) {
    std::copy_n(arguments_, unit->unit().resources.needs.argument_bytes, unit->arguments());
    dispatcher_.get_workgroup_values(group_, unit->context().workgroup_registers);
    unit->context().is_large = launch_->workgroup_count() * waves * wave_at(0).lanes > kFewItems;
    if (!unit->unit().resources.needs.split_barriers) together_ = unit;
  }
  interpreted_ = 0;
  for (uint32_t index = 0; index < waves; ++index) {
    waves_[index].seeking = unit || kernel_->is_declined();
    waves_[index].passed = kernel_;
    if (!enter(index, unit)) together_ = nullptr;
  }
  return waves;
}

// With no unit, or no memory for its frame, the wave stays in the interpreter.
bool TieredWorkgroup::enter(uint32_t index, UnitContext* unit) try {
  WaveState& state = waves_[index];
  state.unit = nullptr;
  if (!unit) return false;
  const size_t lines = unit->unit().resources.needs.frame_bytes / sizeof(Line);
  if (state.lines.size() < lines) state.lines.resize(lines);
  *state.frame() = {.wave = &wave_at(index)};
  state.unit = unit;
  return true;
} catch (const std::bad_alloc&) {
  waves_[index].seeking = false;
  return false;
}

// The wave's next block is an entry point.
void TieredWorkgroup::arrive(uint32_t index) {
  Tiers& tiers = *launch_->tiers;
  const isa::Location location = next_block(index).start;
  recent_.resize(kRecentEntries);
  RecentEntry& recent = recent_[location.pc / 4 % kRecentEntries];
  if (!recent.entry || recent.location != location) recent = {location, &tiers.entry_at(location)};
  if (tiers.wants_compiling(*recent.entry)) tiers.promote(*recent.entry, location, std::nullopt, code_cache());
  if (!recent.unit) recent.unit = contexts_.find(recent.entry->code(), group_);
  waves_[index].passed = recent.entry;
  enter(index, recent.unit);
}

// Those at the barrier come last. Returns the first.
Frame* TieredWorkgroup::link_ring() {
  const uint32_t ready = group_.living & ~at_barrier_;
  Frame* last = waves_[std::bit_width(at_barrier_ != 0 ? at_barrier_ : ready) - 1].frame();
  for (const uint32_t waves : {ready, at_barrier_}) {
    cpu::for_each_lane(waves, [&](uint32_t index) {
      Frame* frame = waves_[index].frame();
      frame->barriers = at_barrier_ >> index & 1;
      frame->previous = last;
      std::exchange(last, frame)->next = frame;
    });
  }
  return last->next;
}

// Compiled code takes the waves in turn by itself. If one of them stops it, each gets a turn in the usual way.
TieredWorkgroup::State TieredWorkgroup::run_waves(int64_t budget) {
  if (!together_) return InterpretedWorkgroup::run_waves(budget);
  Frame* frame = first_linked_ ? std::exchange(first_linked_, nullptr) : link_ring();
  const Outcome outcome = together_->run(frame, budget);
  repeatable_ = outcome == Outcome::ended;
  if (repeatable_) return State::done;

  const uint32_t index = frame->wave->index, passed = frame->barriers - (outcome == Outcome::barrier);
  at_barrier_ = 0;
  cpu::for_each_lane(group_.living, [&](uint32_t other) {
    if (waves_[other].frame()->resume == Frame::kNowhere) {
      group_.living &= ~(1u << other);
    } else if (other != index && waves_[other].frame()->barriers != passed) {
      at_barrier_ |= 1u << other;
    }
  });
  group_.signalled = at_barrier_;
  if (stop(index, outcome, budget) == Pause::barrier) at_barrier_ |= 1u << index;
  return InterpretedWorkgroup::run_waves(budget);
}

TieredWorkgroup::Pause TieredWorkgroup::run_wave(uint32_t index, int64_t& budget) {
  if (!launch_->tiers) return InterpretedWorkgroup::run_wave(index, budget);
  const WaveState& state = waves_[index];
  Pause pause = Pause::preempted;
  do {
    pause = state.unit      ? run_compiled(index, budget)
            : state.seeking ? interpret_to_entry_point(index, budget)
                            : interpret(index, budget);
  } while (pause == Pause::preempted && budget > 0);
  return pause;
}

// The wave runs in a ring with a frame that resumes nowhere, and so stops at a barrier too.
TieredWorkgroup::Pause TieredWorkgroup::run_compiled(uint32_t index, int64_t& budget) {
  Frame* const own = waves_[index].frame();
  Frame last = {.resume = Frame::kNowhere, .barriers = own->barriers + 1, .next = own, .previous = own};
  own->next = own->previous = &last;
  Frame* frame = own;
  const Outcome outcome = waves_[index].unit->run(frame, budget);
  return stop(index, outcome == Outcome::ended && own->resume != Frame::kNowhere ? Outcome::barrier : outcome, budget);
}

TieredWorkgroup::Pause TieredWorkgroup::stop(uint32_t index, Outcome outcome, int64_t& budget) {
  static_assert(int(Outcome::asleep) == int(Pause::asleep) && int(Outcome::barrier) == int(Pause::barrier) &&
                int(Outcome::ended) == int(Pause::ended));
  if (outcome == Outcome::barrier && !waves_[index].unit->unit().resources.needs.split_barriers)
    group_.signalled |= 1u << index;
  if (outcome != Outcome::left) return static_cast<Pause>(outcome);
  together_ = nullptr;
  budget -= kLeavingCost;
  group_.running = &wave_at(index);
  follow_pc(index);
  arrive(index);
  return Pause::preempted;
}

// The first workgroup stands for the whole launch, so that a large one is compiled at once.
TieredWorkgroup::Pause TieredWorkgroup::interpret(uint32_t index, int64_t& budget) {
  const int64_t before = budget;
  const Pause pause = InterpretedWorkgroup::run_wave(index, budget);
  Tiers::add_heat(*kernel_, (before - budget) *
                                (index_ == 0 ? std::min<uint64_t>(launch_->workgroup_count(), kHotInstructions) : 1));
  interpreted_ += before - budget;
  waves_[index].seeking = interpreted_ > kHotInstructions;
  return pause;
}

TieredWorkgroup::Pause TieredWorkgroup::interpret_to_entry_point(uint32_t index, int64_t& budget) {
  const int64_t before = budget;
  Pause pause = Pause::preempted;
  bool at_entry_point = false;
  do {
    const isa::Exit& exit = next_block(index).exit;
    int64_t one_block = 0;
    pause = InterpretedWorkgroup::run_wave(index, one_block);
    budget += one_block;
    at_entry_point = exit.call || exit.kind == isa::Exit::Kind::indirect || next_block(index).start.pc <= exit.pc;
  } while (pause == Pause::preempted && budget > 0 && !at_entry_point);
  Tiers::add_heat(*waves_[index].passed, before - budget);
  if (at_entry_point && pause != Pause::ended) arrive(index);
  return pause;
}

}  // namespace coxa::jit
