// Hands out launches and workgroups, and owns the cache of code.
#include "softgpu/interpreter/executor.h"

#include <mutex>

#include "softgpu/interpreter/workgroup.h"

namespace coxa::interpreter {
namespace {

class Interpreter final : public Executor {
 public:
  Interpreter(Target target, const HostMemory& memory, Services& services)
      : target_(target), memory_(memory), services_(services) {}

  std::unique_ptr<Launch> prepare(const Dispatch& dispatch, DispatchObserver* observer) override {
    auto launch = std::make_unique<PreparedLaunch>();
    launch->dispatch = dispatch;
    launch->observer = observer;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<CodeCache>& code = observer ? observed_code_ : code_;
    if (!code) code = std::make_shared<CodeCache>(target_, memory_, observer);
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
  const HostMemory& memory_;
  Services& services_;
  std::mutex mutex_;
  std::shared_ptr<CodeCache> code_, observed_code_;
  uint64_t launches_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_executor(Target target, const HostMemory& memory, Services& services) {
  return std::make_unique<Interpreter>(target, memory, services);
}

}  // namespace coxa::interpreter
