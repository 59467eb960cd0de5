// Waves enter compiled code at the start of their kernel. One that is in the interpreter for long, or has left
// compiled code for a call, may also enter at a call, a return or the head of a loop.
#include "softgpu/jit/workgroup.h"

#include <new>

#include "base/bits.h"

namespace coxa::jit {
namespace {

constexpr size_t kRecentEntries = 256;

}  // namespace

void TieredWorkgroup::start(const cpu::Launch& launch, uint64_t index) {
  launch_ = &static_cast<const TieredLaunch&>(launch);
  is_first_ = index == 0;
  InterpretedWorkgroup::start(*launch_->interpreted, index);
}

KernelShape TieredWorkgroup::kernel_shape(uint32_t waves) const {
  KernelShape shape = {.lds_bytes = group_.lds_bytes};
  for (uint32_t index = 0; index < waves; ++index) {
    const cpu::Wave& wave = wave_at(index);
    shape.item_ids.insert(shape.item_ids.end(), wave.vgpr[0], wave.vgpr[0] + std::popcount(wave.exec()));
  }
  return shape;
}

uint32_t TieredWorkgroup::begin() {
  const uint32_t waves = InterpretedWorkgroup::begin();
  Tiers* tiers = launch_->tiers.get();
  if (!tiers) return waves;
  if (known_serial_ != launch_->serial || known_size_ != group_.size) {
    kernel_ = &tiers->kernel_entry(launch_->packet, group_.size);
    recent_.clear();
    known_serial_ = launch_->serial;
    known_size_ = group_.size;
    context_.regions = group_.regions.slots();
    context_.lds = group_.lds;
    context_.lds_bytes = group_.lds_bytes;
  }
  if (tiers->wants_compiling(*kernel_)) tiers->promote(*kernel_, next_block(0).start, kernel_shape(waves));

  const CompiledUnit* unit = kernel_->code();
  interpreted_ = 0;
  for (uint32_t index = 0; index < waves; ++index) {
    waves_[index].seeking = unit || kernel_->is_declined();
    waves_[index].passed = kernel_;
    enter(waves_[index], unit);
  }
  return waves;
}

// With no memory for its frame, the wave stays in the interpreter.
void TieredWorkgroup::enter(WaveState& state, const CompiledUnit* unit) try {
  state.unit = nullptr;
  if (unit && state.frame.size() * sizeof(Line) < unit->frame_bytes)
    state.frame.resize(unit->frame_bytes / sizeof(Line));
  state.unit = unit;
  state.resume = 0;
} catch (const std::bad_alloc&) {
  state.seeking = false;
}

// The wave's next block is an entry point.
void TieredWorkgroup::arrive(uint32_t index) {
  Tiers& tiers = *launch_->tiers;
  const isa::Location location = next_block(index).start;
  recent_.resize(kRecentEntries);
  RecentEntry& recent = recent_[location.pc / 4 % kRecentEntries];
  if (!recent.entry || recent.location != location) recent = {location, &tiers.entry_at(location)};
  if (tiers.wants_compiling(*recent.entry)) tiers.promote(*recent.entry, location, std::nullopt);
  waves_[index].passed = recent.entry;
  enter(waves_[index], recent.entry->code());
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

TieredWorkgroup::Pause TieredWorkgroup::run_compiled(uint32_t index, int64_t& budget) {
  WaveState& state = waves_[index];
  cpu::Wave& wave = wave_at(index);
  group_.running = &wave;
  context_.budget = budget;
  context_.parameters = state.unit->resources.parameters.data();
  const uint32_t result =
      state.unit->native.code->entry(&wave, reinterpret_cast<std::byte*>(state.frame.data()), &context_, state.resume);
  budget = context_.budget;
  state.resume = result >> 8;

  static_assert(int(Outcome::asleep) == int(Pause::asleep) && int(Outcome::barrier) == int(Pause::barrier) &&
                int(Outcome::ended) == int(Pause::ended));
  const auto outcome = static_cast<Outcome>(result);
  if (outcome != Outcome::left) return static_cast<Pause>(outcome);
  follow_pc(index);
  arrive(index);
  return Pause::preempted;
}

// The first workgroup stands for the whole launch, so that a large one is compiled at once.
TieredWorkgroup::Pause TieredWorkgroup::interpret(uint32_t index, int64_t& budget) {
  const int64_t before = budget;
  const Pause pause = InterpretedWorkgroup::run_wave(index, budget);
  kernel_->add_heat((before - budget) *
                    (is_first_ ? std::min<uint64_t>(launch_->workgroup_count(), kHotInstructions) : 1));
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
  waves_[index].passed->add_heat(before - budget);
  if (at_entry_point && pause != Pause::ended) arrive(index);
  return pause;
}

}  // namespace coxa::jit
