// The native versions, on as many threads as the process has cores.
#include <algorithm>

#include "device.h"
#include "peers.h"
#include "threads.h"

namespace bench {
namespace {

class NativeDevice final : public Device {
 public:
  std::string name() const override {
    return std::to_string(threads_.count()) + (threads_.count() == 1 ? " thread, " : " threads, ") + peer::describe();
  }

  bool load(const Workload& work) override {
    work_ = work;
    return true;
  }

  void clear_output() override { std::ranges::fill(work_.buffers[0], std::byte{}); }
  void run() override { work_.native(threads_, work_.buffers, work_.launches[0].n); }
  Bytes output() override { return work_.buffers[0]; }

 private:
  Threads threads_;
  Workload work_;
};

}  // namespace

std::unique_ptr<Device> open_native() { return std::make_unique<NativeDevice>(); }

}  // namespace bench
