// One software GPU: a list of its parts.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "softgpu/cpu/clock.h"
#include "softgpu/cpu/seeded_random.h"
#include "softgpu/device/address_map.h"
#include "softgpu/device/argument_lines.h"
#include "softgpu/device/counts.h"
#include "softgpu/device/events.h"
#include "softgpu/device/model.h"
#include "softgpu/device/pages.h"
#include "softgpu/isa/engine.h"

namespace coxa::softgpu {

// Any thread may use any part, unless that says otherwise.
class Gpu final : public isa::Services {
 public:
  static constexpr uint32_t kDoorbells = 1024;
  static constexpr uint64_t kDoorbellBytes = kDoorbells * sizeof(uint64_t);

  // It is given the GPU with every other part in place.
  using MakeEngine = std::function<std::unique_ptr<isa::Engine>(Gpu&)>;

  Gpu(const GpuModel& model, const SvmRanges& svm, Events& events, std::shared_ptr<Pages> doorbells,
      const MakeEngine& make_engine)
      : model(model),
        memory(model, svm),
        argument_lines(model),
        vram(model.memory_bytes),
        events(events),
        doorbells(std::move(doorbells)),
        strict_random(model.strict_seed
                          ? std::make_unique<cpu::SeededRandom>(cpu::scramble(*model.strict_seed) + model.index)
                          : nullptr),
        engine(make_engine(*this)) {}

  // A queue's interrupt, and a kernel's.
  void interrupt_for(uint32_t event) {
    count(&GpuCounts::interrupts);
    events.raise(event);
  }
  void interrupt(uint32_t payload) override {
    count(&GpuCounts::interrupts);
    events.raise_by_low_byte(payload);
  }

  void invalidate_code() {
    ++code_generation;
    engine->invalidate_code();
  }

  uint64_t clock() const override { return gpu_ticks(cpu::system_nanoseconds()); }

  const GpuModel model;
  AddressMap memory;
  ArgumentLines argument_lines;  // for the queues alone
  Budget vram;
  Events& events;
  const std::shared_ptr<Pages> doorbells;
  std::atomic<uint32_t> aql_queues = 0;
  std::atomic<uint64_t> code_generation = 0;
  std::atomic<uint64_t> debug_map = 0;                     // ROCR's list of code objects, for debuggers
  const std::unique_ptr<cpu::SeededRandom> strict_random;  // null unless in strict mode
  const std::unique_ptr<isa::Engine> engine;
};

}  // namespace coxa::softgpu
