// Compiles on a background thread, while waves go on in the interpreter.
#include "softgpu/jit/tiers.h"

#include "base/log.h"
#include "base/settings.h"
#include "base/time.h"
#include "softgpu/cpu/worker_pool.h"

namespace coxa::jit {
namespace {

// What a large unit must earn on top of kHotInstructions, for each instruction that it has.
constexpr int64_t kHeatPerInstruction = 2'000;

}  // namespace

EntryPoint& Tiers::kernel_entry(const hsa_kernel_dispatch_packet_t& packet, std::array<uint32_t, 3> size) {
  const std::scoped_lock lock(mutex_);
  return kernels_[{packet.kernel_object, size, packet.group_segment_size}];
}

bool Tiers::begins_compiled(const hsa_kernel_dispatch_packet_t& packet) {
  const EntryPoint& entry =
      kernel_entry(packet, {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z});
  return eager_ ? !entry.is_declined() : entry.code() != nullptr;
}

EntryPoint& Tiers::entry_at(isa::Location location) {
  const std::scoped_lock lock(mutex_);
  return others_[{location.pc, location.mode.bits}];
}

void Tiers::promote(EntryPoint& entry, isa::Location location, std::optional<KernelShape> kernel) {
  using State = EntryPoint::State;
  Unit unit = discover_unit(target_, memory_, location);
  unit.kernel = std::move(kernel);
  entry.threshold_ = kHotInstructions + kHeatPerInstruction * unit.instructions;
  if (!wants_compiling(entry)) return;
  if (State cold = State::cold; !entry.state_.compare_exchange_strong(cold, State::compiling)) {
    if (eager_) entry.state_.wait(State::compiling);
    return;
  }
  if (eager_ || unit.problem) return finish(entry, location, unit);
  auto task = [owner = shared_from_this(), &entry, location, unit = std::move(unit)] { finish(entry, location, unit); };
  if (cpu::start_device_thread("coxa-gpu-jit", std::move(task))) return;
  // The process is at its limit of threads. The next attempt comes when the code has earned it again.
  entry.heat_ = 0;
  entry.state_ = State::cold;
}

void Tiers::finish(EntryPoint& entry, isa::Location location, const Unit& unit) {
  const auto start = std::chrono::steady_clock::now();
  entry.code_ = unit.problem ? CompiledUnit{{.problem = unit.problem}} : compile(unit);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  const Generated& native = entry.code_.native;
  const char* what = unit.kernel ? "kernel" : "code";
  if (settings().log_gpu && native.code) {
    report("jit: {} at {:#x}, of {} instructions, {} in {:.1f} ms", what, location.pc, unit.instructions,
           native.was_cached ? "found in the cache" : "compiled", time.count());
  } else if (settings().log_gpu) {
    report("jit: {} at {:#x} stays in the interpreter: {}", what, location.pc, native.problem);
  }
  entry.state_ = native.code ? EntryPoint::State::ready : EntryPoint::State::declined;
  entry.state_.notify_all();
}

}  // namespace coxa::jit
