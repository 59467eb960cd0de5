// A GPU's engine: hands out launches and workgroups, and owns the cache of code.
#include <mutex>

#include "softgpu/interpreter/workgroup.h"

namespace coxa::isa {
namespace {

class Interpreter final : public Engine {
 public:
  Interpreter(Target target, const Memory& memory, Services& services)
      : target_(target), memory_(memory), services_(services) {}

  std::unique_ptr<Launch> prepare(const Dispatch& dispatch) override {
    auto launch = std::make_unique<PreparedLaunch>();
    launch->dispatch = dispatch;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<CodeCache>& code = dispatch.observer ? observed_code_ : code_;
    if (!code) code = std::make_shared<CodeCache>(target_, memory_, dispatch.observer);
    launch->code = code;
    launch->serial = ++launches_;
    return launch;
  }

  std::unique_ptr<Workgroup> make_workgroup() override {
    return std::make_unique<InterpretedWorkgroup>(target_, memory_, services_);
  }

  void invalidate_code() override {
    const std::scoped_lock lock(mutex_);
    code_.reset();
    observed_code_.reset();
  }

 private:
  Target target_;
  const Memory& memory_;
  Services& services_;
  std::mutex mutex_;
  std::shared_ptr<CodeCache> code_, observed_code_;
  uint64_t launches_ = 0;
};

}  // namespace

const char* missing_host_feature() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("x86-64-v3") ? nullptr : "the software GPU needs a CPU with AVX2 and FMA (x86-64-v3)";
}

std::unique_ptr<Engine> make_engine(Target target, const Memory& memory, Services& services) {
  return std::make_unique<Interpreter>(target, memory, services);
}

}  // namespace coxa::isa
