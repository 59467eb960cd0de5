// The process's software GPUs.
#pragma once

#include <cerrno>
#include <memory>
#include <vector>

#include "softgpu/device/gpu.h"

namespace coxa::softgpu {

// All are added while the driver starts, and Driver::current() publishes them. From then on any thread may call.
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
