#include "softgpu/cpu/engine.h"

#include "softgpu/cpu/job.h"
#include "softgpu/cpu/observer.h"

namespace coxa::cpu {
namespace {

class HostEngine final : public isa::Engine {
 public:
  HostEngine(std::unique_ptr<Executor> executor, WorkerPool& workers, const EngineOptions& options)
      : executor_(std::move(executor)),
        workgroups_(*executor_, options.spare_workgroups),
        occupancy_(options.room),
        workers_(workers),
        options_(options) {}

  std::shared_ptr<Execution> take(const Dispatch& dispatch) override {
    const Job::Means means = {*executor_, workgroups_, occupancy_, workers_, options_.strict_random};
    return std::make_shared<Job>(means, dispatch, options_.observe ? options_.observe(dispatch) : nullptr);
  }

  void invalidate_code() override { executor_->invalidate_code(); }

 private:
  const std::unique_ptr<Executor> executor_;
  WorkgroupPool workgroups_;
  Occupancy occupancy_;
  WorkerPool& workers_;
  const EngineOptions options_;
};

}  // namespace

const char* missing_host_feature() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("x86-64-v3") ? nullptr : "the software GPU needs a CPU with AVX2 and FMA (x86-64-v3)";
}

std::unique_ptr<isa::Engine> make_engine(std::unique_ptr<Executor> executor, WorkerPool& workers,
                                         const EngineOptions& options) {
  return std::make_unique<HostEngine>(std::move(executor), workers, options);
}

}  // namespace coxa::cpu
