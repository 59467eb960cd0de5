// Runs the waves of one workgroup in turn, on one thread.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "softgpu/cpu/dispatcher.h"
#include "softgpu/cpu/executor.h"
#include "softgpu/cpu/lazy_memory.h"
#include "softgpu/cpu/lds.h"
#include "softgpu/interpreter/code_cache.h"

namespace coxa::interpreter {

struct PreparedLaunch final : Launch {
  Dispatch dispatch;
  DispatchObserver* observer = nullptr;
  uint64_t serial = 0;  // unique in its executor, and never 0
  std::shared_ptr<CodeCache> code;

  uint64_t workgroup_count() const override { return isa::workgroup_count(dispatch.packet); }
  const char* engine() const override { return "interpreter"; }
};

class InterpretedWorkgroup : public Workgroup {
 public:
  InterpretedWorkgroup(Target target, const HostMemory& memory, Services& services);

  void start(const Launch& launch, uint64_t index) override;
  State run(uint32_t slice, Batch& rest) override;
  const Fault& fault() const override { return group_.fault; }

 protected:
  // The JIT runs some waves in its own way, and shares the rest of this class.
  static constexpr uint32_t kMaxWaves = kMaxWorkgroupSize / 32;

  enum class Pause : uint8_t { preempted, asleep, barrier, ended };

  // Sets up the waves, and returns how many there are.
  virtual uint32_t begin();

  // Gives each wave that is not at a barrier at least one turn.
  virtual State run_waves(int64_t budget);

  // Runs at least one block, and takes the instructions from `budget`.
  virtual Pause run_wave(uint32_t index, int64_t& budget);

  Wave& wave_at(uint32_t index) const { return frames_.as<Frame>()[index].wave; }
  CodeCache& code_cache() const { return *launch_->code; }
  const Block& next_block(uint32_t index) const { return next_block_[index]->block; }

  // Makes a wave go on from the place that its pc and its mode register name.
  void follow_pc(uint32_t index);

  // Makes the first `count` waves living, and puts none at a barrier.
  void enliven(uint32_t count) {
    group_.living = ~0u >> (kMaxWaves - count);
    at_barrier_ = may_pass_ = group_.signalled = 0;
  }

  Group group_;
  Dispatcher dispatcher_;
  uint64_t index_ = 0;
  uint32_t at_barrier_ = 0;  // a set of waves, as bits

 private:
  bool release_waves(bool others_asleep);
  [[noreturn]] void raise(const Wave& wave, const Exit& exit);

  LazyMemory frames_, scratch_;
  Lds lds_;

  const PreparedLaunch* launch_ = nullptr;
  uint64_t loaded_serial_ = 0;  // of the launch that the dispatcher holds
  bool begun_ = false;

  uint32_t may_pass_ = 0;  // the waves for which the split barrier has opened since they signalled it
  std::array<const CodeBlock*, kMaxWaves> next_block_{};
};

}  // namespace coxa::interpreter
