#include "softgpu/queue/scheduler.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <csignal>

namespace coxa::softgpu {
namespace {

// All in nanoseconds. After work, polling goes on without sleep for a while. Then each sleep is a fraction of the time
// spent idle, so that a late doorbell is noticed proportionally soon.
constexpr uint64_t kEagerPolling = 400'000;
constexpr uint64_t kUndisturbedPolling = 2'000;  // a program that waited for the work often rings again this soon
constexpr uint64_t kIdleTimePerSleep = 8;
constexpr uint64_t kLongestSleep = 4'000'000;
constexpr uint64_t kLongerSleepPerQueue = 20'000;  // keeps the idle cost level however many there are
constexpr uint64_t kLongestAssist = 100'000;

// A yield that takes this long shows that other threads want the core. They keep it for whole time slices, whereas a
// thread that wakes from a nap gets it back at once. So for a while polling naps instead.
constexpr uint64_t kSlowYield = 300'000;
constexpr uint64_t kNap = 15'000;
constexpr uint64_t kNappingSpell = 100'000'000;

// Running a kernel may mean compiling it.
constexpr uint64_t kStackToAssist = kMiB;

// A program's thread may have a small stack, or be on a fiber's, or block the signals that turn into GPU faults.
bool thread_can_run_kernels() {
  struct Stack {
    void* base = nullptr;
    size_t size = 0;
  };
  thread_local const Stack stack = [] {
    Stack found;
    sigset_t blocked;
    pthread_attr_t attributes;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    if (sigismember(&blocked, SIGSEGV) || sigismember(&blocked, SIGBUS)) return found;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return found;
    pthread_attr_getstack(&attributes, &found.base, &found.size);
    pthread_attr_destroy(&attributes);
    return found;
  }();
  const uint64_t room = address_of(__builtin_frame_address(0)) - address_of(stack.base);
  return room >= kStackToAssist && room < stack.size;
}

// Asks for exact timers, and for the short time slice with which Linux 6.12 and later let a waking thread go first.
// Both are only hints.
void ask_for_prompt_wakeups() {
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice, deadline, period;
  } attributes = {};
  prctl(PR_SET_TIMERSLACK, 1000);
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.slice = 100'000;
  if (attributes.policy == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

std::unique_lock<std::mutex> Scheduler::lock_between_rounds() {
  ++contenders_;
  std::unique_lock lock(round_mutex_);
  --contenders_;
  return lock;
}

Result<Scheduler::Queues::iterator> Scheduler::find(uint32_t id) {
  const auto found = std::ranges::find(queues_, id, &Queue::id);
  if (found == queues_.end()) return fail(EINVAL, "there is no queue {}", id);
  return found;
}

Result<uint32_t> Scheduler::add(std::unique_ptr<Queue> queue) {
  const auto lock = lock_between_rounds();
  polling_ = polling_ || cpu::start_device_thread("coxa-gpu-poll", [this] { poll_forever(); });
  if (!polling_) return fail(ENOMEM, "cannot start a thread").loud();

  const uint32_t first = queue->gpu().model.index * Gpu::kDoorbells;
  uint32_t id = first;
  auto position = std::ranges::lower_bound(queues_, id, {}, &Queue::id);
  for (; position != queues_.end() && (*position)->id() == id; ++position) ++id;
  if (id - first >= Gpu::kDoorbells) return fail(ENOMEM, "a GPU has at most {} queues", Gpu::kDoorbells);
  queue->assign(id);
  queues_.insert(position, std::move(queue));
  ++queue_count_;
  last_work_ = cpu::system_nanoseconds();
  wake();
  return id;
}

Status Scheduler::update(uint32_t id, const std::function<void(Queue&)>& change) {
  const auto lock = lock_between_rounds();
  change(**TRY(find(id)));
  return {};
}

Status Scheduler::remove(uint32_t id) {
  auto lock = lock_between_rounds();
  queues_.erase(TRY(find(id)));
  --queue_count_;
  lock.unlock();
  grace_.wait();
  return {};
}

cpu::Turn Scheduler::try_round() {
  if (contenders_.load(std::memory_order_relaxed) != 0) return cpu::Turn::idle;
  const std::unique_lock lock(round_mutex_, std::try_to_lock);
  if (!lock) return cpu::Turn::idle;
  const cpu::GracePeriod::Section section(grace_, 0);

  cpu::Turn polled = cpu::Turn::idle;
  for (const std::unique_ptr<Queue>& queue : queues_) {
    if (!queue->has_work()) continue;
    if (host_faults_expected_ && queue->rung()) cpu::catch_host_faults();
    polled = std::max(polled, queue->poll()          ? cpu::Turn::worked
                              : queue->is_watching() ? cpu::Turn::waited
                                                     : cpu::Turn::idle);
  }
  const cpu::Turn turn = std::max(workers_.take_turn(), polled);
  if (turn != cpu::Turn::idle) last_work_.store(cpu::system_nanoseconds(), std::memory_order_relaxed);
  return turn;
}

void Scheduler::wake() {
  if (woken_.exchange(true)) return;
  // Taking the lock orders this after a sleeper's test of the flag.
  sleep_mutex_.lock();
  sleep_mutex_.unlock();
  wake_.notify_one();
}

void Scheduler::sleep(uint64_t nanoseconds) {
  std::unique_lock lock(sleep_mutex_);
  wake_.wait_for(lock, std::chrono::nanoseconds(nanoseconds), [&] { return woken_.exchange(false); });
}

void Scheduler::poll_forever() {
  ask_for_prompt_wakeups();
  uint64_t napping_until = 0;
  for (;;) {
    if (try_round() == cpu::Turn::worked) continue;
    const uint64_t last_work = last_work_.load(std::memory_order_relaxed);
    const uint64_t now = cpu::system_nanoseconds();
    if (now - last_work >= kEagerPolling) {
      sleep(std::min((now - last_work) / kIdleTimePerSleep, kLongestSleep + queue_count_ * kLongerSleepPerQueue));
    } else if (now < napping_until) {
      sleep(kNap);
    } else if (now - last_work >= kUndisturbedPolling) {
      sched_yield();
      if (cpu::system_nanoseconds() - now > kSlowYield) napping_until = now + kNappingSpell;
    }
  }
}

void Scheduler::assist() {
  if (thread_can_run_kernels()) {
    std::fenv_t environment;
    std::fegetenv(&environment);
    std::fesetenv(FE_DFL_ENV);
    const uint64_t deadline = cpu::system_nanoseconds() + kLongestAssist;
    while (try_round() == cpu::Turn::worked && cpu::system_nanoseconds() < deadline) continue;
    std::fesetenv(&environment);
  }
  wake();
}

}  // namespace coxa::softgpu
