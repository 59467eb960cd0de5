#include "stream/event.h"

#include "hsa/fault.h"

namespace coxa {

Status Event::record(Stream& stream) {
  return stream.as_work([&]() -> Status {
    Timeline& timeline = stream.timeline();
    const Audience audience = flags & hipEventDisableSystemFence ? Audience::light_event : Audience::event;
    record_at(TRY(flags & hipEventDisableTiming ? timeline.mark(audience) : timeline.mark_time(audience)));
    observe_record(stream);
    return {};
  });
}

Status Event::make_wait(Stream& waiter) {
  const Ref<Marker> awaited = marker();
  if ((!awaited || (!awaited->is_light && awaited->reached())) && !observed()) return {};
  return waiter.in_null_order([&] {
    observe_wait(waiter);
    waiter.timeline().wait_for(awaited);
    return Status();
  });
}

Result<bool> Event::query() {
  const Awaited work(frontier_);
  const Ref<Marker> awaited = marker();
  return work.seen(!awaited || awaited->reached());
}

Status Event::synchronize() {
  const Awaited work(frontier_);
  const Ref<Marker> awaited = marker();
  if (awaited) TRY(awaited->wait(flags & hipEventBlockingSync ? hsa::Waiting::sleep : hsa::Waiting::automatic));
  work.seen();
  return {};
}

void Event::observe_record(const Stream& stream) const {
  frontier_.clear();
  frontier_.follow(stream.timeline().frontier.joined());
}

Result<float> Event::elapsed_milliseconds(const Event& start, const Event& stop) {
  if ((start.flags | stop.flags) & hipEventDisableTiming)
    return fail(hipErrorInvalidHandle, "an event has timing disabled");
  if (&start.device != &stop.device) return fail(hipErrorInvalidHandle, "the events belong to different devices");
  const Ref<Marker> first = start.marker(), last = stop.marker();
  if (!first || !last) return fail(hipErrorInvalidHandle, "an event has not been recorded");
  if (!first->reached() || !last->reached()) return Status(hipErrorNotReady);
  const auto nanoseconds = static_cast<int64_t>(last->time() - first->time());
  return static_cast<float>(static_cast<double>(nanoseconds) / 1e6);
}

// Looking at every event takes a while, so it gets a twentieth of the time at most.
void Event::give_back_interrupts() {
  using Clock = std::chrono::steady_clock;
  static constinit std::atomic<Clock::time_point> next_look = Clock::time_point();
  Clock::time_point due = next_look;
  const Clock::time_point start = Clock::now();
  if (start < due || !next_look.compare_exchange_strong(due, Clock::time_point::max())) return;
  for (const Ref<Event>& event : Handles<Event>::all()) {
    const Ref<Marker> held = event->marker();
    if (!held) continue;
    Ref<Marker> plain = held->without_interrupt(!(event->flags & hipEventDisableTiming));
    const std::scoped_lock lock(event->lock_);
    if (event->marker_ == held) std::swap(event->marker_, plain);
  }
  next_look = start + 20 * (Clock::now() - start);
}

void Event::record_at(Ref<Marker> marker) {
  capture.store(0, std::memory_order_relaxed);
  recorded_.store(true, std::memory_order_relaxed);
  const std::scoped_lock lock(lock_);
  std::swap(marker_, marker);
}

Ref<Marker> Event::marker() const {
  const std::scoped_lock lock(lock_);
  return marker_;
}

}  // namespace coxa
