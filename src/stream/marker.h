// A point on a timeline that the host and devices can wait for.
#pragma once

#include "base/ref.h"
#include "base/spin_lock.h"
#include "hsa/signal.h"

namespace coxa {

// A pooled one-shot signal. It is recycled with the last reference, so whoever makes a device wait for it holds one
// until that wait has retired. Any thread may call. What came before it is published by the signal's fall to zero.
class Marker : public RefCounted {
 public:
  struct Pool {
    Marker* take();

    SpinLock lock;
    Marker *free_waking = nullptr, *free_polled = nullptr;
    std::atomic<hsa::Waiting> waiting = hsa::Waiting::automatic;  // the device's way
  };

  static Result<Ref<Marker>> create(const Device& device);

  const Device& device() const { return device_; }
  const hsa::Signal& signal() const { return signal_; }

  bool reached() const { return signal_.load() == 0; }
  // Fails if a GPU faults. `automatic` stands for its device's way.
  Status wait(hsa::Waiting waiting = hsa::Waiting::automatic) const;
  // When its packet finished, in nanoseconds. Once read it stays fixed, though ROCR keeps adjusting its clock.
  uint64_t time() const;
  // For a marker that the host completes, in place of a packet.
  void complete() const { signal_.store(0); }

  // Which timeline it is on, and where; zeros for one that the host completes.
  uint64_t timeline = 0;
  uint64_t position = 0;

 private:
  Marker(const Device& device, hsa::Signal signal, hsa::Signal::Kind kind)
      : device_(device), signal_(std::move(signal)), kind_(kind) {}
  void dispose() override;

  const Device& device_;
  const hsa::Signal signal_;
  const hsa::Signal::Kind kind_;
  mutable std::atomic<uint64_t> time_ = 0;
  Marker* next_free_ = nullptr;
};

}  // namespace coxa
