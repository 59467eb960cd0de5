#include "stream/marker.h"

#include "stream/state.h"

namespace coxa {

using Kind = hsa::Signal::Kind;

Marker* Marker::Pool::take() {
  const std::scoped_lock guard(lock);
  Marker*& list = free_waking ? free_waking : free_polled;
  return list ? std::exchange(list, list->next_free_) : nullptr;
}

Result<Ref<Marker>> Marker::create(const Device& device) {
  if (Marker* marker = device.state<StreamState>().markers.take()) {
    marker->signal_.reset(1);
    marker->timeline = marker->position = 0;
    marker->time_.store(0, std::memory_order_relaxed);
    return Ref(marker);
  }
  // Half of the driver's interrupts are left to ROCR and to the program's other libraries.
  constexpr uint64_t kMaxWaking = 2048;
  static constinit std::atomic<uint64_t> created = 0;
  const Kind kind = created++ < kMaxWaking ? Kind::wakes_host : Kind::polled;
  hsa::Signal signal = TRY(hsa::Signal::create(kind));
  return Ref(new Marker(device, std::move(signal), kind));
}

void Marker::dispose() {
  Pool& pool = device_.state<StreamState>().markers;
  const std::scoped_lock guard(pool.lock);
  next_free_ = std::exchange(kind_ == Kind::wakes_host ? pool.free_waking : pool.free_polled, this);
}

Status Marker::wait(hsa::Waiting waiting) const {
  return signal_.wait(waiting == hsa::Waiting::automatic ? device_.state<StreamState>().markers.waiting.load()
                                                         : waiting);
}

uint64_t Marker::time() const {
  if (uint64_t unread = 0; time_ == 0) time_.compare_exchange_strong(unread, signal_.end_time(device_));
  return time_;
}

}  // namespace coxa
