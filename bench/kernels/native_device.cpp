// The native versions, on as many threads as the process has cores.
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "device.h"

namespace bench {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

class NativeDevice final : public Device {
 public:
  std::string name() const override { return std::to_string(threads_) + (threads_ == 1 ? " thread" : " threads"); }

  void load(const char*, const Workload& work) override {
    work_ = &work;
    output_.resize(work.output_bytes());
  }

  void clear_output() override { std::ranges::fill(output_, std::byte{}); }

  void run() override {
    std::atomic<int> next = 0;
    const auto take_parts = [&] {
      for (int part = next++; part < work_->parts; part = next++) work_->native(*work_, output_.data(), part);
    };
    std::vector<std::jthread> helpers;
    for (int thread = 1; thread < threads_; ++thread) helpers.emplace_back(take_parts);
    take_parts();
  }

  Bytes output() override { return output_; }

 private:
  int threads_ = usable_cores();
  const Workload* work_ = nullptr;
  Bytes output_;
};

}  // namespace

std::unique_ptr<Device> open_native() { return std::make_unique<NativeDevice>(); }

}  // namespace bench
