// Keeps workgroups for reuse, since making one costs far more than starting one.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/spin_lock.h"
#include "softgpu/cpu/executor.h"

namespace coxa::cpu {

// Any thread may call.
class WorkgroupPool {
 public:
  WorkgroupPool(Executor& executor, size_t most_spares) : executor_(executor), most_spares_(most_spares) {}

  std::unique_ptr<Workgroup> take() {
    std::unique_lock lock(mutex_);
    if (spares_.empty()) {
      lock.unlock();
      return executor_.make_workgroup();
    }
    std::unique_ptr<Workgroup> workgroup = std::move(spares_.back());
    spares_.pop_back();
    return workgroup;
  }

  void give_back(std::unique_ptr<Workgroup> workgroup) {
    const std::scoped_lock lock(mutex_);
    if (spares_.size() < most_spares_) spares_.push_back(std::move(workgroup));
  }

 private:
  Executor& executor_;
  const size_t most_spares_;
  SpinLock mutex_;
  std::vector<std::unique_ptr<Workgroup>> spares_;
};

}  // namespace coxa::cpu
