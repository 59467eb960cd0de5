#include "stream/workers.h"

#include <condition_variable>

#include "base/thread.h"
#include "stream/scheduler.h"

namespace coxa {
namespace {

using namespace std::chrono_literals;

class Workers {
 public:
  void post(std::function<void()> task) {
    constexpr size_t kWithoutPatience = 4;
    const std::scoped_lock lock(mutex_);
    tasks_.push(std::move(task));
    posted_.notify_one();
    if (tasks_.size() > free_ && threads_ < kWithoutPatience) add_thread();
    if (tasks_.size() > free_ && !std::exchange(watching_, true)) watch();
  }

 private:
  // These two need the lock.
  void add_thread() {
    if (!start_thread("coxa-host", [this] { work(); }).ok()) return;
    ++threads_;
    ++free_;
  }
  void watch() {
    Scheduler::get().later(2ms, [this, before = finished_] {
      const std::scoped_lock lock(mutex_);
      if (tasks_.size() > free_ && free_ == 0 && finished_ == before) add_thread();
      watching_ = tasks_.size() > free_;
      if (watching_) watch();
    });
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (posted_.wait_for(lock, 2s, [&] { return !tasks_.empty(); })) {
      std::function<void()> task = tasks_.pop();
      --free_;
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      ++free_;
      ++finished_;
    }
    --threads_;
    --free_;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  Fifo<std::function<void()>> tasks_;
  size_t threads_ = 0, free_ = 0, finished_ = 0;
  bool watching_ = false;
};

}  // namespace

Status start_thread(const char* name, std::function<void()> body) {
  const std::error_code failure = start_detached(name, std::move(body));
  return failure ? fail(hipErrorOutOfMemory, "no thread can be started: {}", failure.message()) : Status();
}

void run_on_worker(std::function<void()> task) { immortal<Workers>().post(std::move(task)); }

}  // namespace coxa
