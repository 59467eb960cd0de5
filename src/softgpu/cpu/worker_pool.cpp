#include "softgpu/cpu/worker_pool.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cfenv>
#include <thread>

#include "base/thread.h"
#include "softgpu/cpu/clock.h"
#include "softgpu/cpu/core_claim.h"
#include "softgpu/cpu/job.h"

namespace coxa::cpu {
namespace {

constexpr uint64_t kTurnNanoseconds = 200'000;

// Waking a thread takes longer than many dispatches do, so a worker stays awake this long after one.
constexpr uint64_t kWatchNanoseconds = 300'000;

std::atomic<size_t> borrowed_cores = 0;

Turn run(Job& job, size_t reader) {
  const CoreClaim claim(reader != 0);
  return job.run(system_nanoseconds() + kTurnNanoseconds, reader);
}

}  // namespace

bool start_device_thread(const char* name, std::function<void()> body) {
  return !start_detached(name, [body = std::move(body)] {
    std::fesetenv(FE_DFL_ENV);
    body();
  });
}

BorrowedCore::BorrowedCore() { ++borrowed_cores; }
BorrowedCore::~BorrowedCore() { --borrowed_cores; }

void WorkerPool::add(std::shared_ptr<Job> job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  empty_ = false;
}

// Each recruit takes a job in its turn, and so recruits more if they are wanted.
void WorkerPool::recruit(size_t wanted) {
  const size_t idle = idle_;
  if (idle != 0) ++calls_;
  const size_t asleep = asleep_, awake = idle - std::min(idle, asleep);
  if (asleep != 0 && awake < wanted) syscall(SYS_futex, &calls_, FUTEX_WAKE_PRIVATE, std::min(wanted - awake, asleep));
  if (idle >= wanted || started_ + 1 >= threads()) return;
  const std::scoped_lock lock(starting_);
  if (started_ + 1 < threads())
    started_ += start_device_thread("coxa-gpu-work", [this, reader = started_ + 1] { work(reader); });
}

std::shared_ptr<Job> WorkerPool::next_job() {
  std::unique_lock lock(mutex_);
  std::erase_if(jobs_, [](const std::shared_ptr<Job>& job) { return job->ended(); });
  empty_ = jobs_.empty();
  std::shared_ptr<Job> chosen;
  uint64_t demand = 0;
  for (size_t step = 1, start = cursor_; step <= jobs_.size() && demand < threads(); ++step) {
    const size_t index = (start + step) % jobs_.size();
    demand += jobs_[index]->demand();
    if (demand > 0 && !chosen) {
      chosen = jobs_[index];
      cursor_ = index;
    }
  }
  lock.unlock();
  if (demand > 1) recruit(demand - 1);
  return chosen;
}

Turn WorkerPool::take_turn() {
  const std::shared_ptr<Job> job = empty_.load(std::memory_order_relaxed) ? nullptr : next_job();
  return job ? run(*job, 0) : Turn::idle;
}

// A call that it misses is made again at the scheduler's next turn.
void WorkerPool::wait_for_call(uint32_t calls) {
  ++idle_;
  for (const uint64_t until = system_nanoseconds() + kWatchNanoseconds;
       calls_ == calls && system_nanoseconds() < until;)
    sched_yield();
  if (calls_ == calls) {
    ++asleep_;
    syscall(SYS_futex, &calls_, FUTEX_WAIT_PRIVATE, calls, nullptr);
    --asleep_;
  }
  --idle_;
}

void WorkerPool::work(size_t reader) {
  const size_t cores = std::max<size_t>(threads(), std::thread::hardware_concurrency());
  for (;;) {
    while (reader + borrowed_cores >= cores) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const uint32_t calls = calls_;
    std::shared_ptr<Job> job = next_job();
    if (!job) {
      wait_for_call(calls);
      continue;
    }
    const Turn turn = [&] {
      const GracePeriod::Section section(grace_, reader);
      return run(*job, reader);
    }();
    if (job->ended()) on_job_end_();
    if (turn == Turn::waited) sched_yield();
  }
}

}  // namespace coxa::cpu
