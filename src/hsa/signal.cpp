#include "hsa/signal.h"

#include <hsa/amd_hsa_signal.h>
#include <sched.h>

#include <thread>
#include <vector>

#include "base/bits.h"
#include "hsa/fault.h"
#include "hsa/rocr.h"

namespace coxa::hsa {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kPollPeriod = 500us;

double ticks_per_nanosecond() {
  static const double rate = [] {
    uint64_t hertz = 0;
    hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &hertz);
    return static_cast<double>(hertz) / 1e9;
  }();
  return rate;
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
  // ROCR spins for 200 microseconds more before it sleeps, but notices a change later than this loop does.
  constexpr auto kBriefSpin = 20us;
  if (load() == 0) return health();
  const Clock::time_point start = Clock::now();
  while (true) {
    for (int attempt = 0; attempt < kLoadsPerTurn; ++attempt) {
      if (load() == 0) return health();
      __builtin_ia32_pause();
    }
    TRY(health());
    if (waiting == Waiting::yield) {
      sched_yield();
    } else if (waiting == Waiting::sleep || (waiting == Waiting::automatic && Clock::now() - start > kBriefSpin)) {
      sleep_on_any(std::array{this, &fault_signal()}, kForever);
    }
  }
}

void Signal::wait_for_change(int64_t seen) const {
  if (!wakes_host()) return std::this_thread::sleep_for(kPollPeriod);
  hsa_signal_wait_scacquire({handle_}, HSA_SIGNAL_CONDITION_NE, seen, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
}

void Signal::sleep_on_any(std::span<const Signal* const> signals, std::chrono::nanoseconds timeout) {
  // ROCR would spin on a signal that has no interrupt.
  std::vector<hsa_signal_t> handles;
  for (const Signal* signal : signals) {
    if (signal->load() == 0) return;
    if (signal->wakes_host()) handles.push_back({signal->handle_});
  }
  if (handles.size() < signals.size()) {
    return std::this_thread::sleep_for(std::min<Clock::duration>(timeout, kPollPeriod));
  }

  std::vector<hsa_signal_condition_t> conditions(handles.size(), HSA_SIGNAL_CONDITION_EQ);
  std::vector<hsa_signal_value_t> zeros(handles.size());
  const uint64_t ticks = timeout == kForever
                             ? UINT64_MAX
                             : static_cast<uint64_t>(static_cast<double>(timeout.count()) * ticks_per_nanosecond());
  hsa_signal_value_t seen = 0;
  hsa_amd_signal_wait_any(handles.size(), handles.data(), conditions.data(), zeros.data(), ticks,
                          HSA_WAIT_STATE_BLOCKED, &seen);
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
