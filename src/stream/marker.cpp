#include "stream/marker.h"

#include "stream/event.h"
#include "stream/host_tasks.h"
#include "stream/scheduler.h"
#include "stream/state.h"

namespace coxa {
namespace {

// Half of the driver's interrupts are left to ROCR and to the program's other libraries.
constexpr size_t kMaxWaking = 2048, kSparedByEvents = 256;
constinit std::atomic<size_t> made_waking = 0;

}  // namespace

// It leaves at least `spared`.
Marker* Marker::take(Pool& pool, bool wakes, size_t spared) {
  const std::scoped_lock guard(pool.lock);
  Marker*& list = pool.free[wakes];
  if (!list || (wakes && pool.free_waking <= spared)) return nullptr;
  pool.free_waking -= wakes;
  return std::exchange(list, list->next_free_);
}

Result<Ref<Marker>> Marker::create(const Device& device, Waking waking, Source source) {
  Pool& pool = device.state<StreamState>().markers;
  const size_t unmade = kMaxWaking - std::min(kMaxWaking, made_waking.load(std::memory_order_relaxed));
  const size_t spared = waking == Waking::for_event ? kSparedByEvents - std::min(unmade, kSparedByEvents) : 0;
  bool wakes = waking != Waking::no;
  Marker* marker = take(pool, wakes, spared);
  if (!marker && wakes && (unmade == 0 || spared > 0)) [[unlikely]] {
    Event::give_back_interrupts();
    marker = take(pool, true, spared);
    if (!marker) marker = take(pool, wakes = false, 0);
  }
  if (!marker) {
    hsa::Signal signal = TRY(hsa::Signal::create(wakes ? hsa::Signal::Kind::wakes_host : hsa::Signal::Kind::polled));
    marker = new Marker(device, std::move(signal), wakes);
    made_waking += wakes;
  }
  marker->signal_.reset(1);
  marker->source_.store(source, std::memory_order_relaxed);
  return Ref<Marker>::first(marker);
}

void Marker::dispose() {
  timeline = position = 0;
  is_light = is_own_work = false;
  engines = nullptr;
  acquired = 0;
  watched_.store(false, std::memory_order_relaxed);
  unnoticed_.store(true, std::memory_order_relaxed);
  time_.store(0, std::memory_order_relaxed);
  Pool& pool = device_.state<StreamState>().markers;
  const std::scoped_lock guard(pool.lock);
  pool.free_waking += wakes_;
  next_free_ = std::exchange(pool.free[wakes_], this);
}

Ref<Marker> Marker::without_interrupt(bool timed) {
  Result<Ref<Marker>> made =
      wakes_ && reached() ? create(device_, Waking::no, Source::other) : Status(hipErrorNotReady);
  if (!made.ok()) return Ref(this);
  Marker& copy = **made;
  std::tie(copy.timeline, copy.position, copy.is_light) = std::tie(timeline, position, is_light);
  copy.time_ = timed ? time() : 0;
  copy.signal_.reset(0);
  return *std::move(made);
}

void Marker::notice() const {
  ++stale_cache_epoch;
  unnoticed_.store(false, std::memory_order_release);
}

void Marker::make_light(uint64_t epoch) {
  is_light = true;
  acquired = epoch;
  unnoticed_.store(epoch == 0, std::memory_order_relaxed);
}

void Marker::set_queued() {
  source_ = Source::queued;
  if (watched_) Scheduler::get().activate(*this);
}

void Marker::complete() {
  signal_.store(0);
  source_ = Source::other;
  if (watched_) Scheduler::get().activate(*this);
}

Status Marker::wait(hsa::Waiting waiting) const {
  if (reached()) return hsa::health();
  TRY(check_host_task_may_wait(*this));
  TRY(signal_.wait(waiting == hsa::Waiting::automatic ? device_.state<StreamState>().markers.waiting.load() : waiting));
  notice();
  return {};
}

uint64_t Marker::time() const {
  if (uint64_t unread = 0; time_ == 0) time_.compare_exchange_strong(unread, signal_.end_time(device_));
  return time_;
}

}  // namespace coxa
