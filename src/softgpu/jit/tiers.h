// Decides what is worth compiling, and keeps what has been.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include <hsa/hsa.h>
#include "softgpu/interpreter/code_cache.h"
#include "softgpu/jit/compile.h"

namespace coxa::jit {

// The instructions that the interpreter runs in about the time that it takes to load LLVM and compile a small kernel.
constexpr int64_t kHotInstructions = 2'000'000;

// Those that it runs while a small kernel is looked for in the cache.
constexpr int64_t kWarmInstructions = 50'000;

// What a kernel's compiled code takes for granted.
struct KernelVariant {
  uint64_t descriptor = 0;
  std::array<uint32_t, 3> size{};
  uint32_t lds_bytes = 0;
  uint32_t argument_bytes = 0;            // that the workgroup can copy
  std::array<uint32_t, 2> hidden_size{};  // the two words of the arguments that give the size; zeros if they do not

  auto operator<=>(const KernelVariant&) const = default;
};

// A place at which waves may enter compiled code. Any thread may call.
class EntryPoint {
 public:
  // Null until it is ready. The store of State::ready publishes the code.
  const CompiledUnit* code() const { return state_.load(std::memory_order_acquire) == State::ready ? &code_ : nullptr; }
  bool is_declined() const { return state_.load(std::memory_order_relaxed) == State::declined; }

 private:
  friend class Tiers;
  enum class State : uint8_t { cold, compiling, ready, declined };

  std::atomic<State> state_ = State::cold;
  std::atomic<int64_t> heat_ = 0;
  std::atomic<int64_t> threshold_ = kWarmInstructions;
  CompiledUnit code_;
};

// The entry points of one GPU's code, until that changes. Any thread may call.
class Tiers : public std::enable_shared_from_this<Tiers> {
 public:
  // If `eager`, every entry point is compiled when a wave first reaches it, and the wave waits.
  Tiers(Target target, const isa::Memory& memory, bool eager, uint64_t serial)
      : target_(target), memory_(memory), eager_(eager), serial_(serial) {}

  uint64_t serial() const { return serial_; }

  // The start of a kernel.
  EntryPoint& kernel_entry(const KernelVariant& variant);

  // Whether a dispatch that starts now can expect compiled code.
  bool begins_compiled(const hsa_kernel_dispatch_packet_t& packet);

  // Any other place, with any registers.
  EntryPoint& entry_at(isa::Location location);

  // Counts instructions that were interpreted, or are about to be, for want of its code.
  static void add_heat(EntryPoint& entry, int64_t instructions) {
    if (entry.state_.load(std::memory_order_relaxed) != EntryPoint::State::cold) return;
    entry.heat_.fetch_add(instructions, std::memory_order_relaxed);
    if (!is_process_hot()) process_heat_.fetch_add(instructions, std::memory_order_relaxed);
  }

  bool wants_compiling(const EntryPoint& entry) const {
    const EntryPoint::State state = entry.state_.load(std::memory_order_relaxed);
    if (eager_) return state <= EntryPoint::State::compiling;
    return state == EntryPoint::State::cold && entry.heat_.load(std::memory_order_relaxed) >= entry.threshold_ &&
           is_process_hot();
  }

  // Reads the code, and has it looked for in the cache, and compiled if it is hot enough for its size.
  void promote(EntryPoint& entry, isa::Location location, std::optional<KernelShape> kernel,
               interpreter::CodeCache& interpreted);

 private:
  static bool is_process_hot() { return process_heat_.load(std::memory_order_relaxed) >= kHotInstructions; }
  static void finish(EntryPoint& entry, const Unit& unit, Effort effort, isa::Location location);

  static inline std::atomic<int64_t> process_heat_ = 0;

  const Target target_;
  const isa::Memory& memory_;
  const bool eager_;
  const uint64_t serial_;
  std::mutex mutex_;
  std::map<KernelVariant, EntryPoint> kernels_;
  std::map<std::pair<uint64_t, uint32_t>, EntryPoint> others_;
};

}  // namespace coxa::jit
