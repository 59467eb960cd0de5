// The kernels of kernels.hip, on HIP's first device.
#include "check.h"
#include "device.h"
#include "kernels.h"

namespace bench {
namespace {

class HipDevice final : public Device {
 public:
  ~HipDevice() override { release(); }

  std::string name() const override {
    hipDeviceProp_t properties;
    CHECK(hipGetDeviceProperties(&properties, 0));
    return properties.name;
  }

  bool load(const Workload& work) override {
    release();
    work_ = &work;
    kernels_.clear();
    for (const Launch& launch : work.launches) {
      // A kernel for instructions that the device lacks is empty, and says so by its bound on blocks.
      hipFuncAttributes attributes;
      CHECK(hipFuncGetAttributes(&attributes, kernels_.emplace_back(hip_kernel(launch.kernel))));
      if (attributes.maxThreadsPerBlock == 1) return false;
    }
    for (const Bytes& buffer : work.buffers) {
      CHECK(hipMalloc(&buffers_.emplace_back(), buffer.size()));
      CHECK(hipMemcpy(buffers_.back(), buffer.data(), buffer.size(), hipMemcpyHostToDevice));
    }
    return true;
  }

  void clear_output() override {
    CHECK(hipMemset(buffers_[0], 0, work_->buffers[0].size()));
    CHECK(hipDeviceSynchronize());
  }

  void run() override {
    int n = 0;
    std::vector<void*> arguments;
    for (void*& buffer : buffers_) arguments.push_back(&buffer);
    arguments.push_back(&n);
    for (size_t index = 0; index < kernels_.size(); ++index) {
      const Launch& launch = work_->launches[index];
      n = launch.n;
      CHECK(hipLaunchKernel(kernels_[index], dim3(launch.grid[0], launch.grid[1]),
                            dim3(launch.block[0], launch.block[1]), arguments.data(), 0, nullptr));
    }
    CHECK(hipDeviceSynchronize());
  }

  Bytes output() override {
    Bytes bytes(work_->buffers[0].size());
    CHECK(hipMemcpy(bytes.data(), buffers_[0], bytes.size(), hipMemcpyDeviceToHost));
    return bytes;
  }

 private:
  void release() {
    for (void* buffer : buffers_) CHECK(hipFree(buffer));
    buffers_.clear();
  }

  std::vector<const void*> kernels_;  // by launch
  const Workload* work_ = nullptr;
  std::vector<void*> buffers_;
};

}  // namespace

std::unique_ptr<Device> open_hip() { return std::make_unique<HipDevice>(); }

}  // namespace bench
