#include "hsa/signal.h"

#include <hsa/amd_hsa_signal.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <vector>

#include "base/bits.h"
#include "base/ref.h"
#include "hsa/fault.h"
#include "hsa/rocr.h"

namespace coxa::hsa {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

double ticks_per_nanosecond() {
  static const double rate = [] {
    uint64_t hertz = 0;
    hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &hertz);
    return static_cast<double>(hertz) / 1e9;
  }();
  return rate;
}

// hsa_amd_signal_wait_any would serve, but in ROCR 1.21 it crashes when it times out, and overruns a heap block when
// any signal but the first is met. So a thread sleeps in ROCR on one signal, and here on several.
struct Sleepers {
  std::mutex mutex;
  std::vector<uint64_t> in_rocr;
  std::unordered_set<uint64_t> watched;  // ROCR's thread is to call on_zero() for each
  bool woken = false;
  std::condition_variable changed;
};

bool on_zero(hsa_signal_value_t, void* signal) {
  Sleepers& sleepers = immortal<Sleepers>();
  const std::scoped_lock lock(sleepers.mutex);
  sleepers.watched.erase(address_of(signal));
  sleepers.woken = true;
  sleepers.changed.notify_all();
  return false;
}

}  // namespace

Result<Signal> Signal::create(Kind kind) {
  static_assert(offsetof(amd_signal_t, value) == kValueOffset);
  hsa_signal_t signal = {};
  TRY(check(hsa_amd_signal_create(1, 0, nullptr, kind == Kind::polled ? HSA_AMD_SIGNAL_AMD_GPU_ONLY : 0, &signal),
            "create a signal"));
  return Signal(signal.handle);
}

Signal::~Signal() {
  if (handle_) hsa_signal_destroy({handle_});
}

void Signal::store(int64_t value) const { hsa_signal_store_screlease({handle_}, value); }

bool Signal::wakes_host() const { return pointer_to<amd_signal_t>(handle_)->event_mailbox_ptr != 0; }

Status Signal::wait(Waiting waiting) const {
  constexpr int kLoadsPerTurn = 32;
  // About a millisecond of its own time. ROCR spins for 200 microseconds more before it sleeps, and never yields.
  constexpr int kTurnsBeforeSleep = 1000;
  // After this it lets others have its core between looks, since what it waits for may need one of them to run.
  constexpr auto kUndisturbedSpin = 2us;
  if (load() == 0) return health();
  const Clock::time_point start = Clock::now();
  for (int64_t turns = 0;; ++turns) {
    for (int attempt = 0; attempt < kLoadsPerTurn; ++attempt) {
      if (load() == 0) return health();
      __builtin_ia32_pause();
    }
    TRY(health());
    if (waiting == Waiting::spin) continue;
    const Clock::duration waited = Clock::now() - start;
    if (waiting == Waiting::sleep || (waiting == Waiting::automatic && turns > kTurnsBeforeSleep)) {
      sleep(waited);
    } else if (waiting == Waiting::yield || waited > kUndisturbedSpin) {
      sched_yield();
    }
  }
}

std::chrono::nanoseconds Signal::poll_period(std::chrono::nanoseconds waited) {
  return std::clamp<std::chrono::nanoseconds>(waited / 8, 10us, 2ms);
}

void Signal::wait_for_change(int64_t seen) const {
  if (!wakes_host()) return std::this_thread::sleep_for(500us);
  hsa_signal_wait_scacquire({handle_}, HSA_SIGNAL_CONDITION_NE, seen, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
}

void Signal::sleep(std::chrono::nanoseconds waited) const {
  // ROCR would spin on a signal that has no interrupt.
  if (!wakes_host()) return std::this_thread::sleep_for(poll_period(waited));
  Sleepers& sleepers = immortal<Sleepers>();
  std::unique_lock lock(sleepers.mutex);
  if (!health().ok()) return;
  sleepers.in_rocr.push_back(handle_);
  lock.unlock();
  hsa_signal_wait_scacquire({handle_}, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
  lock.lock();
  sleepers.in_rocr.erase(std::ranges::find(sleepers.in_rocr, handle_));
}

void Signal::sleep_on_any(std::span<const Signal* const> signals, std::chrono::nanoseconds timeout,
                          std::chrono::nanoseconds waited) {
  Sleepers& sleepers = immortal<Sleepers>();
  std::unique_lock lock(sleepers.mutex);
  for (const Signal* signal : signals) {
    if (signal->load() == 0 || !health().ok()) return;
    const uint64_t handle = signal->handle_;
    if (sleepers.watched.contains(handle)) continue;
    // A signal that is reset before ROCR has seen it fall simply stays watched.
    if (signal->wakes_host() && hsa_amd_signal_async_handler({handle}, HSA_SIGNAL_CONDITION_EQ, 0, on_zero,
                                                             pointer_to(handle)) == HSA_STATUS_SUCCESS) {
      sleepers.watched.insert(handle);
    } else {
      timeout = std::min(timeout, poll_period(waited));
    }
  }
  sleepers.changed.wait_for(lock, timeout, [&] { return std::exchange(sleepers.woken, false); });
}

void Signal::end_sleep_on_any() {
  Sleepers& sleepers = immortal<Sleepers>();
  const std::scoped_lock lock(sleepers.mutex);
  sleepers.woken = true;
  sleepers.changed.notify_all();
}

// A value far below zero wakes the thread, and does not pass for zero with a device or with the host.
void Signal::wake_all_sleepers() {
  Sleepers& sleepers = immortal<Sleepers>();
  const std::scoped_lock lock(sleepers.mutex);
  for (const uint64_t signal : sleepers.in_rocr) hsa_signal_subtract_screlease({signal}, int64_t{1} << 32);
  sleepers.woken = true;
  sleepers.changed.notify_all();
}

uint64_t Signal::end_time(const Device& device) const {
  hsa_amd_profiling_dispatch_time_t time = {};
  hsa_amd_profiling_get_dispatch_time({device.agent}, {handle_}, &time);
  return static_cast<uint64_t>(static_cast<long double>(time.end) / ticks_per_nanosecond());
}

uint64_t Signal::now() {
  uint64_t ticks = 0;
  hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks);
  return static_cast<uint64_t>(static_cast<long double>(ticks) / ticks_per_nanosecond());
}

}  // namespace coxa::hsa
