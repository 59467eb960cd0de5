// Adds compiled code to the interpreter.
#include "softgpu/jit/executor.h"

#include <mutex>

#include "softgpu/jit/workgroup.h"

namespace coxa::jit {
namespace {

class TieredExecutor final : public cpu::Executor {
 public:
  TieredExecutor(Target target, const cpu::HostMemory& memory, isa::Services& services, bool eager)
      : target_(target),
        memory_(memory),
        services_(services),
        eager_(eager),
        interpreter_(interpreter::make_executor(target, memory, services)) {}

  std::unique_ptr<cpu::Launch> prepare(const isa::Dispatch& dispatch, cpu::DispatchObserver* observer) override {
    auto launch = std::make_unique<TieredLaunch>();
    launch->packet = dispatch.packet;
    const std::scoped_lock lock(mutex_);
    launch->interpreted = interpreter_->prepare(dispatch, observer);
    launch->serial = ++launches_;
    if (!tiers_) tiers_ = std::make_shared<Tiers>(target_, memory_, eager_, launch->serial);
    // An observer sees every instruction, which only the interpreter can show it.
    if (!observer) launch->tiers = tiers_;
    return launch;
  }

  std::unique_ptr<cpu::Workgroup> make_workgroup() override {
    return std::make_unique<TieredWorkgroup>(target_, memory_, services_);
  }

  void invalidate_code() override {
    const std::scoped_lock lock(mutex_);
    interpreter_->invalidate_code();
    tiers_.reset();
  }

 private:
  const Target target_;
  const cpu::HostMemory& memory_;
  isa::Services& services_;
  const bool eager_;
  const std::unique_ptr<cpu::Executor> interpreter_;
  std::mutex mutex_;
  std::shared_ptr<Tiers> tiers_;
  uint64_t launches_ = 0;
};

}  // namespace

std::unique_ptr<cpu::Executor> make_executor(Target target, const cpu::HostMemory& memory, isa::Services& services,
                                             Engine choice) {
  if (choice == Engine::interpreter) return interpreter::make_executor(target, memory, services);
  if (choice == Engine::jit) load_backend();
  return std::make_unique<TieredExecutor>(target, memory, services, choice == Engine::jit);
}

}  // namespace coxa::jit
