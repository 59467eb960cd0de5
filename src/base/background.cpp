#include "base/background.h"

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "base/fifo.h"
#include "base/ref.h"
#include "base/time.h"

namespace coxa {
namespace {

constexpr std::chrono::seconds kRest(2);

struct Threads {
  std::mutex mutex;
  std::condition_variable posted;
  Fifo<std::function<void()>> tasks;
  size_t resting = 0;  // never fewer than the tasks
};

void work(std::function<void()> task) {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  pthread_setname_np(pthread_self(), "coxa-host");

  Threads& threads = immortal<Threads>();
  while (task) {
    std::exchange(task, nullptr)();
    std::unique_lock lock(threads.mutex);
    ++threads.resting;
    if (threads.posted.wait_for(lock, kRest, [&] { return !threads.tasks.empty(); })) task = threads.tasks.pop();
    --threads.resting;
  }
}

}  // namespace

void run_in_background(std::function<void()> task) {
  Threads& threads = immortal<Threads>();
  const std::scoped_lock lock(threads.mutex);
  if (threads.resting > threads.tasks.size()) {
    threads.tasks.push(std::move(task));
    threads.posted.notify_one();
  } else {
    std::thread(work, std::move(task)).detach();
  }
}

}  // namespace coxa
