// The stand-in for the amdgpu kernel driver: one process's GPUs, and the requests that ROCR makes of them.
#pragma once

#include <atomic>

#include "softgpu/cpu/grace_period.h"
#include "softgpu/device/events.h"
#include "softgpu/device/svm.h"
#include "softgpu/driver/buffers.h"
#include "softgpu/driver/gpus.h"
#include "softgpu/driver/topology.h"
#include "softgpu/queue/scheduler.h"

namespace coxa::softgpu {

// Any thread may call. It is never destroyed, since static destructors may still use the GPU.
class Driver {
 public:
  // Starts it on the first call. A forked child begins without one, as it does with the real driver.
  static Result<Driver*> open();
  static Driver* current();

  // The descriptor of /dev/kfd, which also stands for the render nodes that libdrm holds.
  int fd() const { return fd_; }
  const Gpus& gpus() const { return gpus_; }
  const TopologyFiles& topology() const { return topology_; }
  Buffers& buffers() { return buffers_; }
  // Null unless the GPUs run on NVIDIA's.
  nvidia::Window* window() { return cards_ ? &*cards_->window : nullptr; }

  // A failure's code is an errno value.
  Status ioctl(kfd::Request request, void* argument);

  // mmap, on one of its device files.
  Result<void*> map_for_host(void* address, size_t size, int protection, int flags, uint64_t offset);
  // The kernel would notice by itself that these host pages are going.
  void forget_host_range(uint64_t address, uint64_t size);

 private:
  Driver(const std::vector<GpuModel>& models, std::unique_ptr<nvidia::Cards> cards);
  Status start(const std::vector<GpuModel>& models);

  Status get_apertures(kfd::GetApertures& args) const;
  Status create_queue(kfd::CreateQueue& args);
  Status allocate_memory(kfd::AllocateMemory& args);
  Status control_svm(kfd::Svm& args);
  Status set_xnack_mode(int32_t& mode);
  void drop_translations();
  Status inject_failure(kfd::Request request);

  int fd_ = -1;
  std::atomic<uint64_t> injectable_calls_ = 0;
  const TopologyFiles topology_;
  const std::unique_ptr<nvidia::Cards> cards_;
  CardPages card_pages_;
  cpu::GracePeriod grace_;
  Events events_;
  SvmRanges svm_;
  Gpus gpus_;
  Buffers buffers_;
  cpu::WorkerPool workers_;
  Scheduler scheduler_;
};

// Sets errno, and explains the failure if the user must act on it or has asked for the log.
void report_failure(const char* call, const Status& failure);

}  // namespace coxa::softgpu
