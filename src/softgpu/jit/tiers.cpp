// Compiles on a background thread, while waves go on in the interpreter.
#include "softgpu/jit/tiers.h"

#include "base/log.h"
#include "base/settings.h"
#include "base/time.h"
#include "softgpu/cpu/worker_pool.h"

namespace coxa::jit {
namespace {

// What a unit must earn to be compiled, and more for each instruction that it has.
constexpr int64_t kCompilingHeat = 500'000;
constexpr int64_t kHeatPerInstruction = 2'000;

// Only after a branch is the interpreter sure to begin a block. One that many ways lead to is not judged.
void find_rare_blocks(Unit& unit, interpreter::CodeCache& interpreted) {
  constexpr uint32_t kFewInstructions = 1000;  // which compile quickly, so that a wrong guess is not worth the risk
  if (unit.instructions < kFewInstructions) return;
  std::vector<uint32_t> ways(unit.blocks.size());
  for (const UnitBlock& block : unit.blocks)
    for (const uint32_t to : {block.next, block.taken})
      if (to != UnitBlock::kOutside) ways[to] += block.code.exit.kind == isa::Exit::Kind::branch ? 1 : 2;
  for (size_t number = 1; number < ways.size(); ++number)
    unit.blocks[number].is_rare = ways[number] == 1 && !interpreted.has(unit.blocks[number].code.start);
}

}  // namespace

EntryPoint& Tiers::kernel_entry(const KernelVariant& variant) {
  const std::scoped_lock lock(mutex_);
  return kernels_[variant];
}

bool Tiers::begins_compiled(const hsa_kernel_dispatch_packet_t& packet) {
  const KernelVariant least = {packet.kernel_object,
                               {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
                               packet.group_segment_size};
  KernelVariant beyond = least;
  beyond.argument_bytes = UINT32_MAX;
  const std::scoped_lock lock(mutex_);
  const auto found = kernels_.lower_bound(least);
  if (found == kernels_.end() || found->first > beyond) return eager_;
  return eager_ ? !found->second.is_declined() : found->second.code() != nullptr;
}

EntryPoint& Tiers::entry_at(isa::Location location) {
  const std::scoped_lock lock(mutex_);
  return others_[{location.pc, location.mode.bits}];
}

void Tiers::promote(EntryPoint& entry, isa::Location location, std::optional<KernelShape> kernel,
                    interpreter::CodeCache& interpreted) {
  using State = EntryPoint::State;
  Unit unit = discover_unit(target_, memory_, location);
  unit.kernel = std::move(kernel);
  if (State cold = State::cold; !entry.state_.compare_exchange_strong(cold, State::compiling)) {
    if (eager_) entry.state_.wait(State::compiling);
    return;
  }
  if (eager_ || unit.problem) return finish(entry, unit, Effort::compile_now, location);
  find_rare_blocks(unit, interpreted);
  entry.threshold_ = kCompilingHeat + kHeatPerInstruction * unit.instructions;
  const Effort effort = entry.heat_ >= entry.threshold_ ? Effort::compile_in_turn : Effort::look_up;
  auto task = [owner = shared_from_this(), &entry, unit = std::move(unit), effort, location] {
    finish(entry, unit, effort, location);
  };
  if (cpu::start_device_thread("coxa-gpu-jit", std::move(task))) return;
  // The process is at its limit of threads. The next attempt comes when the code has earned it again.
  entry.heat_ = 0;
  entry.state_ = State::cold;
}

void Tiers::finish(EntryPoint& entry, const Unit& unit, Effort effort, isa::Location location) {
  using State = EntryPoint::State;
  const auto start = std::chrono::steady_clock::now();
  entry.code_ = unit.problem ? CompiledUnit{.problem = unit.problem} : compile(unit, effort);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  const CompiledUnit& compiled = entry.code_;
  const State state = compiled.code ? State::ready : compiled.problem.empty() ? State::cold : State::declined;
  const char* what = unit.kernel ? "kernel" : "code";
  if (settings().log_gpu && state == State::ready) {
    report("jit: {} at {:#x}, of {} instructions, {} in {:.1f} ms", what, location.pc, unit.instructions,
           compiled.was_cached ? "found in the cache" : "compiled", time.count());
  } else if (settings().log_gpu && state == State::declined) {
    report("jit: {} at {:#x} stays in the interpreter: {}", what, location.pc, compiled.problem);
  }
  entry.state_ = state;
  entry.state_.notify_all();
}

}  // namespace coxa::jit
