// The scheduler: each wave runs until it waits, ends or has used its share of the slice.
#include "softgpu/interpreter/workgroup.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/bits.h"
#include "base/text.h"
#include "softgpu/cpu/observer.h"
#include "softgpu/isa/family.h"

namespace coxa::interpreter {
namespace {

// Gives the thread the floating-point environment that steps assume, for a while.
class PlainFloats {
 public:
  PlainFloats() { __builtin_ia32_ldmxcsr(kPlainFloatControl); }
  ~PlainFloats() { __builtin_ia32_ldmxcsr(saved_); }
  PlainFloats(const PlainFloats&) = delete;
  PlainFloats& operator=(const PlainFloats&) = delete;

 private:
  uint32_t saved_ = __builtin_ia32_stmxcsr();
};

}  // namespace

InterpretedWorkgroup::InterpretedWorkgroup(Target target, const HostMemory& memory, Services& services) {
  group_.target = target;
  group_.memory = &memory;
  group_.services = &services;
}

void InterpretedWorkgroup::start(const Launch& launch, uint64_t index) {
  launch_ = &static_cast<const PreparedLaunch&>(launch);
  index_ = index;
  begun_ = false;
}

Workgroup::State InterpretedWorkgroup::run(uint32_t slice, Batch& rest) {
  const PlainFloats floats;
  const FaultScope scope(group_);
  if (sigsetjmp(group_.on_fault, 0) != 0) return State::faulted;
  group_.regions.refresh(*group_.memory);
  if (!std::exchange(begun_, true)) begin();
  for (;; begin()) {
    const State state = run_waves(slice);
    if (state != State::done || rest.size() == 0) return state;
    index_ = rest.next++;
  }
}

// This may fault, which is why it waits for the first run().
uint32_t InterpretedWorkgroup::begin() {
  group_.running = nullptr;
  group_.access = nullptr;
  if (loaded_serial_ != launch_->serial) {
    loaded_serial_ = 0;
    dispatcher_.load(group_, launch_->dispatch);
    loaded_serial_ = launch_->serial;
  }
  const uint32_t waves = dispatcher_.begin_workgroup(group_, index_);
  const size_t private_words = size_t{group_.private_bytes} / 4 * kMaxLanes;
  group_.lds = lds_.resize(group_.lds_bytes);
  if (!frames_.reserve(waves * sizeof(Frame)) || !group_.lds || !scratch_.reserve(4 * waves * private_words)) {
    group_.fault.detail = "the host has no memory for the workgroup";
    raise_fault(group_, Fault::Kind::memory, dispatcher_.entry().pc, 0);
  }
  DispatchObserver* observer = launch_->observer;
  group_.observer = observer ? &observer->watch(group_, index_, waves) : nullptr;

  const CodeBlock& entry = launch_->code->find(dispatcher_.entry());
  for (uint32_t index = 0; index < waves; ++index) {
    Wave& wave = wave_at(index);
    wave.group = &group_;
    wave.index = index;
    wave.scratch = scratch_.as<uint32_t>() + index * private_words;
    dispatcher_.begin_wave(wave);
    next_block_[index] = &entry;
  }
  enliven(waves);
  return waves;
}

void InterpretedWorkgroup::follow_pc(uint32_t index) {
  const Wave& wave = wave_at(index);
  group_.access = nullptr;
  next_block_[index] = &launch_->code->find({wave.pc, {wave.sgpr[kMode]}});
}

// True if any wave may go on from its barrier.
bool InterpretedWorkgroup::release_waves(bool others_asleep) {
  const uint32_t come = family_of(group_.target).split_barriers ? group_.signalled : at_barrier_;
  if ((group_.living & ~come) == 0) {
    may_pass_ = group_.living;
    group_.signalled = 0;
  }
  // An observer takes the waits for the barrier, so it sees all of them first where that can be.
  if (group_.observer && at_barrier_ != group_.living && !others_asleep) return false;
  const uint32_t released = at_barrier_ & may_pass_;
  at_barrier_ &= ~released;
  may_pass_ &= ~released;
  return released != 0;
}

Workgroup::State InterpretedWorkgroup::run_waves(int64_t budget) {
  const int64_t share = budget / std::max(std::popcount(group_.living), 1) + 1;
  do {
    bool all_asleep = true;
    for (uint32_t ready = group_.living & ~at_barrier_; ready != 0; ready &= ready - 1) {
      const uint32_t index = std::countr_zero(ready);
      int64_t left = share;
      const Pause pause = run_wave(index, left);
      budget -= share - left;
      all_asleep &= pause == Pause::asleep;
      if (pause == Pause::ended) group_.living &= ~(1u << index);
      if (pause == Pause::barrier) at_barrier_ |= 1u << index;
    }
    if (group_.living == 0) return State::done;
    if (!release_waves(all_asleep) && all_asleep) return State::waiting;
  } while (budget > 0);
  return State::preempted;
}

InterpretedWorkgroup::Pause InterpretedWorkgroup::run_wave(uint32_t index, int64_t& budget) {
  Frame& frame = frames_.as<Frame>()[index];
  CodeCache& cache = *launch_->code;
  const CodeBlock*& code = next_block_[index];
  group_.running = &frame.wave;
  do {
    const uint64_t value = code->steps[0].run(frame, code->steps.data());
    const Exit& exit = code->block.exit;
    budget -= code->block.instructions;
    if (exit.kind == Exit::Kind::end) return Pause::ended;
    if (exit.kind > Exit::Kind::end) raise(frame.wave, exit);

    group_.access = nullptr;
    if (exit.kind == Exit::Kind::indirect) {
      code = &cache.find({value, {frame.wave.sgpr[kMode]}});
    } else {
      code = value != 0 ? &cache.follow(code->taken, exit.taken) : &cache.follow(code->next, exit.next);
    }
    frame.wave.pc = code->block.start.pc;
    if (exit.kind < Exit::Kind::barrier) continue;
    if (exit.kind == Exit::Kind::barrier) return Pause::barrier;
    if (exit.kind == Exit::Kind::sleep || value != 0) return Pause::asleep;
  } while (budget > 0);
  return Pause::preempted;
}

void InterpretedWorkgroup::raise(const Wave& wave, const Exit& exit) {
  const uint32_t lane = std::countr_zero(wave.exec());
  group_.access = nullptr;
  if (exit.kind == Exit::Kind::unreadable) raise_memory_fault(group_, exit.pc, lane);
  const bool trap = exit.kind == Exit::Kind::trap;
  group_.fault.trap_id = exit.trap_id;
  group_.fault.detail = trap ? format("trap {}", exit.trap_id) : exit.problem;
  raise_fault(group_, trap ? Fault::Kind::trap : Fault::Kind::illegal_instruction, exit.pc, lane);
}

}  // namespace coxa::interpreter
