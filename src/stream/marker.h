// A point on a timeline that the host and devices can wait for.
#pragma once

#include <hip/api/error.h>

#include <atomic>

#include "base/ref.h"
#include "base/spin_lock.h"
#include "hsa/fault.h"
#include "hsa/signal.h"

namespace coxa {

constexpr uint64_t kNeverAcquired = 1;

// Changes whenever the host learns of something after which a device's cached lines may be stale: that work has
// finished, so that the host, an engine or a peer may write what it read, or has written. A timeline's next dispatch
// then acquires at system scope.
alignas(64) inline constinit std::atomic<uint64_t> stale_cache_epoch = kNeverAcquired + 1;

// A pooled one-shot signal. It is recycled with the last reference, so whoever makes a device wait for it holds one
// until that wait has retired. Any thread may call. What came before it is published by the signal's fall to zero.
class Marker : public RefCounted {
 public:
  // Whether it raises an interrupt, while the process has one to spare. Events leave some for other markers.
  enum class Waking { no, yes, for_event };
  // Who will take its signal to zero.
  enum class Source : uint8_t {
    held,       // a packet that is still on the host
    queued,     // a device or an engine that has all that comes before it, so that a queue may wait for it
    host_task,  // a call to complete()
    other,
  };

  struct Pool {
    SpinLock lock;
    std::array<Marker*, 2> free = {};  // by whether they raise an interrupt
    size_t free_waking = 0;
    std::atomic<hsa::Waiting> waiting = hsa::Waiting::automatic;  // the device's way
  };

  static Result<Ref<Marker>> create(const Device& device, Waking waking, Source source);
  // One that says the same, but holds no interrupt. It is this one, unless that is reached and holds one.
  Ref<Marker> without_interrupt(bool timed);

  const Device& device() const { return device_; }
  const hsa::Signal& signal() const { return signal_; }
  Source source() const { return source_.load(); }
  bool reached() const {
    if (signal_.load() != 0) return false;
    if (unnoticed_.load(std::memory_order_acquire)) notice();
    return true;
  }
  // Fails if a GPU faults, or if the caller is a host function that it waits for. `automatic` is its device's way.
  Status wait(hsa::Waiting waiting = hsa::Waiting::automatic) const;
  // When its packet finished, in nanoseconds. Once read it stays fixed, though ROCR keeps adjusting its clock.
  uint64_t time() const;

  // Each ends the time in which it is held, or a host task's.
  void set_queued();
  void complete();
  // It releases nothing beyond its device. Say so before another thread has it, and what `acquired` is.
  void make_light(uint64_t epoch);

  // Which timeline it is on, and where; zeros for none. All are set before another thread has it.
  uint64_t timeline = 0;
  uint64_t position = 0;
  bool is_light = false;
  uint64_t acquired = 0;  // the stale_cache_epoch up to which work before it has acquired; zero if work after it must
  const void* engines = nullptr;  // the CopyEngines whose copy it ends
  bool is_own_work = false;       // it stands for a stream's own copy or launch, which ran outside its queue

 private:
  friend class Scheduler;

  Marker(const Device& device, hsa::Signal signal, bool wakes)
      : device_(device), signal_(std::move(signal)), wakes_(wakes) {}
  static Marker* take(Pool& pool, bool wakes, size_t spared);
  void notice() const;
  void dispose() override;

  const Device& device_;
  const hsa::Signal signal_;
  const bool wakes_;
  std::atomic<Source> source_ = Source::other;
  std::atomic<bool> watched_ = false;  // by the scheduler
  mutable std::atomic<bool> unnoticed_ = true;
  mutable std::atomic<uint64_t> time_ = 0;
  Marker* next_free_ = nullptr;
};

}  // namespace coxa
