// Decides what is worth compiling, and keeps what has been.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include <hsa/hsa.h>
#include "softgpu/jit/compile.h"

namespace coxa::jit {

// The instructions that the interpreter runs in about the time that it takes to load LLVM and compile a small kernel.
constexpr int64_t kHotInstructions = 2'000'000;

// A place at which waves may enter compiled code. Any thread may call.
class EntryPoint {
 public:
  // Null until it is ready. The store of State::ready publishes the code.
  const CompiledUnit* code() const { return state_.load(std::memory_order_acquire) == State::ready ? &code_ : nullptr; }
  bool is_declined() const { return state_.load(std::memory_order_relaxed) == State::declined; }

  // Counts instructions that were interpreted, or are about to be, for want of its code.
  void add_heat(int64_t instructions) {
    if (state_.load(std::memory_order_relaxed) == State::cold) heat_.fetch_add(instructions, std::memory_order_relaxed);
  }

 private:
  friend class Tiers;
  enum class State : uint8_t { cold, compiling, ready, declined };

  std::atomic<State> state_ = State::cold;
  std::atomic<int64_t> heat_ = 0;
  std::atomic<int64_t> threshold_ = kHotInstructions;
  CompiledUnit code_;
};

// The entry points of one GPU's code, until that changes. Any thread may call.
class Tiers : public std::enable_shared_from_this<Tiers> {
 public:
  // If `eager`, every entry point is compiled when a wave first reaches it, and the wave waits.
  Tiers(Target target, const isa::Memory& memory, bool eager) : target_(target), memory_(memory), eager_(eager) {}

  // The start of a kernel, for workgroups of one size and one amount of LDS.
  EntryPoint& kernel_entry(const hsa_kernel_dispatch_packet_t& packet, std::array<uint32_t, 3> size);

  // Whether a dispatch that starts now can expect compiled code.
  bool begins_compiled(const hsa_kernel_dispatch_packet_t& packet);

  // Any other place, with any registers.
  EntryPoint& entry_at(isa::Location location);

  bool wants_compiling(const EntryPoint& entry) const {
    const EntryPoint::State state = entry.state_.load(std::memory_order_relaxed);
    if (eager_) return state <= EntryPoint::State::compiling;
    return state == EntryPoint::State::cold && entry.heat_.load(std::memory_order_relaxed) >= entry.threshold_;
  }

  // Reads the code, and has it compiled if it is hot enough for its size.
  void promote(EntryPoint& entry, isa::Location location, std::optional<KernelShape> kernel);

 private:
  static void finish(EntryPoint& entry, isa::Location location, const Unit& unit);

  const Target target_;
  const isa::Memory& memory_;
  const bool eager_;
  std::mutex mutex_;
  std::map<std::tuple<uint64_t, std::array<uint32_t, 3>, uint32_t>, EntryPoint> kernels_;
  std::map<std::pair<uint64_t, uint32_t>, EntryPoint> others_;
};

}  // namespace coxa::jit
