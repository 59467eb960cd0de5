#include "softgpu/cpu/worker_pool.h"

#include <pthread.h>
#include <sched.h>

#include <cfenv>
#include <system_error>
#include <thread>
#include "base/thread.h"
#include "softgpu/cpu/clock.h"
#include "softgpu/cpu/job.h"

namespace coxa::cpu {
namespace {

constexpr uint64_t kTurnNanoseconds = 200'000;

Turn run(Job& job) { return job.run(system_nanoseconds() + kTurnNanoseconds); }

}  // namespace

bool start_device_thread(const char* name, std::function<void()> body) {
  return !start_detached(name, [body = std::move(body)] {
    std::fesetenv(FE_DFL_ENV);
    body();
  });
}

void WorkerPool::add(std::shared_ptr<Job> job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  empty_ = false;
}

// Each recruit takes a job in its turn, and so recruits the next.
void WorkerPool::recruit() {
  if (sleeping_ > 0) {
    work_arrived_.notify_one();
  } else if (threads_ + 1 < grace_.readers()) {
    threads_ += start_device_thread("coxa-gpu-work", [this, reader = threads_ + 1] { work(reader); });
  }
}

std::shared_ptr<Job> WorkerPool::next_job() {
  std::erase_if(jobs_, [](const std::shared_ptr<Job>& job) { return job->ended(); });
  empty_ = jobs_.empty();
  std::shared_ptr<Job> chosen;
  uint64_t demand = 0;
  for (size_t step = 1, start = cursor_; step <= jobs_.size() && demand < 2; ++step) {
    const size_t index = (start + step) % jobs_.size();
    demand += jobs_[index]->demand();
    if (demand > 0 && !chosen) {
      chosen = jobs_[index];
      cursor_ = index;
    }
  }
  if (demand > 1) recruit();
  return chosen;
}

Turn WorkerPool::take_turn() {
  if (empty_.load(std::memory_order_relaxed)) return Turn::idle;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Job> job = next_job();
  lock.unlock();
  return job ? run(*job) : Turn::idle;
}

void WorkerPool::work(size_t reader) {
  for (;;) {
    std::unique_lock lock(mutex_);
    std::shared_ptr<Job> job;
    while (!(job = next_job())) {
      ++sleeping_;
      work_arrived_.wait(lock);
      --sleeping_;
    }
    lock.unlock();

    const Turn turn = [&] {
      const GracePeriod::Section section(grace_, reader);
      return run(*job);
    }();
    if (job->ended()) on_job_end_();
    if (turn == Turn::waited) sched_yield();
  }
}

}  // namespace coxa::cpu
