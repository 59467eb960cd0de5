// One software GPU: its memory, its doorbells and its means of running code.
#pragma once

#include <cerrno>
#include <ctime>
#include <memory>
#include <mutex>
#include <vector>

#include "softgpu/driver/address_map.h"
#include "softgpu/driver/dice.h"
#include "softgpu/driver/events.h"
#include "softgpu/driver/pages.h"
#include "softgpu/driver/topology.h"
#include "softgpu/jit/engine.h"

namespace coxa::softgpu {

// The clock that ROCR gives as the system's.
inline uint64_t system_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

constexpr uint64_t gpu_ticks(uint64_t nanoseconds) { return nanoseconds / (1000 / kClockMhz); }

// Any thread may call.
class Gpu final : public isa::Services {
 public:
  static constexpr uint32_t kDoorbells = 1024;
  static constexpr uint64_t kDoorbellBytes = kDoorbells * sizeof(uint64_t);

  Gpu(const GpuModel& model, const SvmRanges& svm, Events& events, std::shared_ptr<Pages> doorbells)
      : model(model),
        memory(model, svm),
        vram(model.memory_bytes),
        events(events),
        doorbells(std::move(doorbells)),
        engine(jit::make_engine(model.target, memory, *this, settings().engine)) {
    if (model.strict_seed) dice.emplace(scramble(*model.strict_seed) + model.index);
  }

  void interrupt(uint32_t payload) override { events.raise_by_low_byte(payload); }
  uint64_t clock() const override { return gpu_ticks(system_nanoseconds()); }

  uint32_t resident_waves() const { return model.compute_units * kWavesPerComputeUnit; }

  std::unique_ptr<isa::Workgroup> take_workgroup() {
    std::unique_lock lock(spares_mutex_);
    if (spares_.empty()) {
      lock.unlock();
      return engine->make_workgroup();
    }
    std::unique_ptr<isa::Workgroup> workgroup = std::move(spares_.back());
    spares_.pop_back();
    return workgroup;
  }

  void return_workgroup(std::unique_ptr<isa::Workgroup> workgroup) {
    const std::scoped_lock lock(spares_mutex_);
    if (spares_.size() < resident_waves()) spares_.push_back(std::move(workgroup));
  }

  const GpuModel model;
  AddressMap memory;
  Budget vram;
  Events& events;
  const std::shared_ptr<Pages> doorbells;
  const std::unique_ptr<isa::Engine> engine;
  std::atomic<uint64_t> debug_map = 0;  // ROCR's list of code objects, for debuggers
  std::optional<Dice> dice;             // in strict mode

 private:
  std::mutex spares_mutex_;
  std::vector<std::unique_ptr<isa::Workgroup>> spares_;
};

class Gpus {
 public:
  void add(std::unique_ptr<Gpu> gpu) { gpus_.push_back(std::move(gpu)); }
  const std::vector<std::unique_ptr<Gpu>>& all() const { return gpus_; }

  Result<Gpu*> find(uint32_t id) const {
    for (const std::unique_ptr<Gpu>& gpu : gpus_) {
      if (gpu->model.id() == id) return gpu.get();
    }
    return fail(EINVAL, "there is no GPU {:#x}", id);
  }

 private:
  std::vector<std::unique_ptr<Gpu>> gpus_;
};

}  // namespace coxa::softgpu
