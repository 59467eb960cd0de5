// Spreads the workgroups of long dispatches over the host's cores.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/spin_lock.h"
#include "softgpu/cpu/grace_period.h"

namespace coxa::cpu {

class Job;

// What came of lending a thread to some work.
enum class Turn : uint8_t {
  idle,    // there was nothing to run
  waited,  // every workgroup that ran went to sleep
  worked,
};

// Starts a detached thread that takes none of the program's signals. False if it cannot.
bool start_device_thread(const char* name, std::function<void()> body);

// While this lives, one worker rests if the host has no core to spare.
class BorrowedCore {
 public:
  BorrowedCore();
  ~BorrowedCore();
  BorrowedCore(const BorrowedCore&) = delete;
  BorrowedCore& operator=(const BorrowedCore&) = delete;
};

// Jobs take short turns, round robin, so none can starve another. Any thread may call.
class WorkerPool {
 public:
  // The scheduler takes turns too, as the grace period's reader 0. Each other reader gets a thread when there is first
  // work for it.
  WorkerPool(GracePeriod& grace, std::function<void()> on_job_end)
      : grace_(grace), on_job_end_(std::move(on_job_end)) {}

  size_t threads() const { return grace_.readers(); }

  // It leaves the pool when it ends.
  void add(std::shared_ptr<Job> job);

  // Call it inside a grace period's section.
  Turn take_turn();

 private:
  std::shared_ptr<Job> next_job();
  void recruit(size_t wanted);
  void wait_for_call(uint32_t calls);
  void work(size_t reader);

  GracePeriod& grace_;
  const std::function<void()> on_job_end_;
  std::atomic<bool> empty_ = true;

  SpinLock mutex_;
  std::vector<std::shared_ptr<Job>> jobs_;
  size_t cursor_ = 0;

  std::mutex starting_;
  std::atomic<size_t> started_ = 0;

  // Idle workers watch this, and then sleep on it.
  alignas(64) std::atomic<uint32_t> calls_ = 0;
  std::atomic<size_t> idle_ = 0, asleep_ = 0;
};

}  // namespace coxa::cpu
