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

  void load(const char* kernel, const Workload& work) override {
    release();
    kernel_ = hip_kernel(kernel);
    work_ = &work;
    CHECK(hipMalloc(&buffers_.emplace_back(), work.output_bytes()));
    for (const Bytes& input : work.inputs) {
      CHECK(hipMalloc(&buffers_.emplace_back(), input.size()));
      CHECK(hipMemcpy(buffers_.back(), input.data(), input.size(), hipMemcpyHostToDevice));
    }
  }

  void clear_output() override {
    CHECK(hipMemset(buffers_[0], 0, work_->output_bytes()));
    CHECK(hipDeviceSynchronize());
  }

  void run() override {
    int n = work_->n;
    std::vector<void*> arguments;
    for (void*& buffer : buffers_) arguments.push_back(&buffer);
    arguments.push_back(&n);
    CHECK(hipLaunchKernel(kernel_, dim3(work_->grid[0], work_->grid[1]), dim3(work_->block[0], work_->block[1]),
                          arguments.data(), 0, nullptr));
    CHECK(hipDeviceSynchronize());
  }

  Bytes output() override {
    Bytes bytes(work_->output_bytes());
    CHECK(hipMemcpy(bytes.data(), buffers_[0], bytes.size(), hipMemcpyDeviceToHost));
    return bytes;
  }

 private:
  void release() {
    for (void* buffer : buffers_) CHECK(hipFree(buffer));
    buffers_.clear();
  }

  const void* kernel_ = nullptr;
  const Workload* work_ = nullptr;
  std::vector<void*> buffers_;  // the output, then the inputs
};

}  // namespace

std::unique_ptr<Device> open_hip() { return std::make_unique<HipDevice>(); }

}  // namespace bench
