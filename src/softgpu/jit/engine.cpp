// Adds compiled code to the interpreter's engine.
#include "softgpu/jit/engine.h"

#include <mutex>

#include "softgpu/jit/workgroup.h"

namespace coxa::jit {
namespace {

class TieredEngine final : public isa::Engine {
 public:
  TieredEngine(isa::Target target, const isa::Memory& memory, isa::Services& services, bool eager)
      : target_(target),
        memory_(memory),
        services_(services),
        eager_(eager),
        interpreter_(isa::make_engine(target, memory, services)) {}

  std::unique_ptr<isa::Launch> prepare(const isa::Dispatch& dispatch) override {
    auto launch = std::make_unique<TieredLaunch>();
    launch->packet = dispatch.packet;
    const std::scoped_lock lock(mutex_);
    launch->interpreted = interpreter_->prepare(dispatch);
    launch->serial = ++launches_;
    if (!tiers_) tiers_ = std::make_shared<Tiers>(target_, memory_, eager_);
    // An observer sees every instruction, which only the interpreter can show it.
    if (!dispatch.observer) launch->tiers = tiers_;
    return launch;
  }

  std::unique_ptr<isa::Workgroup> make_workgroup() override {
    return std::make_unique<TieredWorkgroup>(target_, memory_, services_);
  }

  void invalidate_code() override {
    const std::scoped_lock lock(mutex_);
    interpreter_->invalidate_code();
    tiers_.reset();
  }

 private:
  const isa::Target target_;
  const isa::Memory& memory_;
  isa::Services& services_;
  const bool eager_;
  const std::unique_ptr<isa::Engine> interpreter_;
  std::mutex mutex_;
  std::shared_ptr<Tiers> tiers_;
  uint64_t launches_ = 0;
};

}  // namespace

std::unique_ptr<isa::Engine> make_engine(isa::Target target, const isa::Memory& memory, isa::Services& services,
                                         Engine choice) {
  if (choice == Engine::interpreter) return isa::make_engine(target, memory, services);
  choice == Engine::jit ? load_backend() : finish_compiling_before_exit();
  return std::make_unique<TieredEngine>(target, memory, services, choice == Engine::jit);
}

}  // namespace coxa::jit
