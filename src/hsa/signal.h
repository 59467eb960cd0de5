// An HSA signal: a 64-bit value that the host and devices can change and wait on.
#pragma once

#include <atomic>
#include <span>
#include <utility>

#include "base/result.h"
#include "base/time.h"
#include "hsa/device.h"

namespace coxa::hsa {

// What a thread does until a signal falls.
enum class Waiting : uint8_t {
  automatic,  // spins briefly, then sleeps
  spin,
  yield,
  sleep,
};

class Signal {
 public:
  enum class Kind {
    wakes_host,  // raises an interrupt; the driver allows a process 4096 of these
    polled,
  };

  // Its value starts at 1.
  static Result<Signal> create(Kind kind);
  Signal(Signal&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  ~Signal();

  uint64_t handle() const { return handle_; }
  int64_t load() const { return value().load(std::memory_order_acquire); }
  // Wakes waiters.
  void store(int64_t value) const;
  // For a signal that nothing is waiting on.
  void reset(int64_t to) const { value().store(to, std::memory_order_relaxed); }
  // Adds one, for another packet to take away. A device that may be lowering it meanwhile needs host atomics.
  void raise() const { value().fetch_add(1, std::memory_order_relaxed); }

  // Returns once the value is zero, or with the failure if a GPU faults.
  Status wait(Waiting waiting) const;
  // Sleeps until the value is no longer `seen`. It may also return early.
  void wait_for_change(int64_t seen) const;
  // For one thread. Sleeps until one of them is zero, a GPU faults, `timeout` has passed or another thread calls
  // end_sleep_on_any(). It may also return early. It has `waited` so long already.
  static void sleep_on_any(std::span<const Signal* const> signals, std::chrono::nanoseconds timeout,
                           std::chrono::nanoseconds waited);
  static void end_sleep_on_any();
  // How long to sleep between looks at something that raises no interrupt. It adds an eighth to the wait at most.
  static std::chrono::nanoseconds poll_period(std::chrono::nanoseconds waited);
  // Once health() has turned bad. The signals that threads sleep on are of no use afterwards.
  static void wake_all_sleepers();

  // When the packet that completed this signal ended, in nanoseconds on a clock that all devices share.
  uint64_t end_time(const Device& device) const;
  // The present, on that clock.
  static uint64_t now();

 private:
  static constexpr uint64_t kValueOffset = 8;

  explicit Signal(uint64_t handle) : handle_(handle) {}
  std::atomic_ref<int64_t> value() const {
    return std::atomic_ref<int64_t>(*reinterpret_cast<int64_t*>(handle_ + kValueOffset));
  }
  bool wakes_host() const;
  void sleep(std::chrono::nanoseconds waited) const;

  uint64_t handle_;
};

}  // namespace coxa::hsa
