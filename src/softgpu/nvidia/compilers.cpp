#include "softgpu/nvidia/compilers.h"

#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "softgpu/cpu/worker_pool.h"
#include "softgpu/device/model.h"

namespace coxa::nvidia {
namespace {

struct Compilers {
  const pid_t process = getpid();
  std::mutex mutex;
  std::condition_variable changed;
  uint32_t running = 0;
  bool is_exiting = false;
};

Compilers& compilers() {
  static auto* const all = new Compilers;
  return *all;
}

void await() {
  Compilers& all = compilers();
  if (all.process != getpid()) return;
  std::unique_lock lock(all.mutex);
  all.is_exiting = true;
  all.changed.wait(lock, [&] { return all.running == 0; });
}

// A process that is still there some time after it began to exit has a destructor that waits for this kernel.
void run(const std::function<void()>& work) {
  constexpr std::chrono::seconds kTimeToExit(1);
  Compilers& all = compilers();
  std::unique_lock lock(all.mutex);
  all.changed.wait(lock, [&] { return all.running < softgpu::host_cores(); });
  if (all.is_exiting) all.changed.wait_for(lock, kTimeToExit, [] { return false; });
  ++all.running;
  lock.unlock();
  work();
  lock.lock();
  --all.running;
  all.changed.notify_all();
}

}  // namespace

// The exiting thread's own objects are destroyed before any others.
void await_compilers_at_exit() {
  struct AtThreadsEnd {
    ~AtThreadsEnd() {
      if (gettid() == getpid()) await();
    }
  };
  compilers();
  thread_local const AtThreadsEnd at_end;
  (void)std::atexit(await);
}

void start_compiler(const std::function<void()>& work) {
  if (!cpu::start_device_thread("coxa-gpu-ptx", [work] { run(work); })) run(work);
}

}  // namespace coxa::nvidia
