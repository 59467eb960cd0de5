// Polls every queue's doorbell, eagerly while there is work and rarely when there is none.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "softgpu/cpu/worker_pool.h"
#include "softgpu/queue/queue.h"

namespace coxa::softgpu {

// A round polls each queue, and then lends its thread to the CPU's workers for one turn. Rounds are
// run by a thread of its own, and by program threads that are about to sleep. Any thread may call.
class Scheduler {
 public:
  Scheduler(cpu::GracePeriod& grace, cpu::WorkerPool& workers) : grace_(grace), workers_(workers) {}

  // Returns the queue's id.
  Result<uint32_t> add(std::unique_ptr<Queue> queue);
  Status update(uint32_t id, const std::function<void(Queue&)>& change);
  // Abandons the queue's running work, and returns once none of it runs.
  Status remove(uint32_t id);

  // Has the next round start now.
  void wake();

  // Lends the calling thread for a moment. On a busy machine, this spares a round trip two waits for a core.
  void assist();

  // The GPUs can now reach pages that the program may unmap, so our signal handler must stay in front of its own.
  void expect_host_faults() { host_faults_expected_ = true; }

 private:
  using Queues = std::vector<std::unique_ptr<Queue>>;

  std::unique_lock<std::mutex> lock_between_rounds();
  Result<Queues::iterator> find(uint32_t id);

  // Idle if another thread is running a round.
  cpu::Turn try_round();
  void poll_forever();
  void sleep(uint64_t nanoseconds);

  cpu::GracePeriod& grace_;
  cpu::WorkerPool& workers_;
  std::atomic<bool> host_faults_expected_ = false;
  std::atomic<uint64_t> last_work_ = 0;  // in system nanoseconds
  std::atomic<size_t> queue_count_ = 0;

  std::mutex round_mutex_;
  std::atomic<uint32_t> contenders_ = 0;  // rounds follow one another so closely that they must stand back for these
  Queues queues_;                         // in order of id
  bool polling_ = false;

  std::mutex sleep_mutex_;
  std::condition_variable wake_;
  std::atomic<bool> woken_ = false;
};

}  // namespace coxa::softgpu
