#include "stream/event.h"

#include "hsa/fault.h"

namespace coxa {

Status Event::record(Stream& stream) {
  return stream.as_work([&]() -> Status {
    Timeline& timeline = stream.timeline();
    record_at(TRY(flags & hipEventDisableTiming ? timeline.mark() : timeline.mark_time()));
    tell_of_record(stream);
    return {};
  });
}

Status Event::make_wait(Stream& waiter) {
  const Ref<Marker> awaited = marker();
  if ((!awaited || awaited->reached()) && !checker && !trace::active()) return {};
  return waiter.as_work([&] {
    tell_of_wait(waiter);
    waiter.timeline().wait_for(awaited);
    return Status();
  });
}

Result<bool> Event::query() {
  const checked::Awaited work(point_);
  const Ref<Marker> awaited = marker();
  return work.seen(!awaited || awaited->reached());
}

Status Event::synchronize() {
  const checked::Awaited work(point_);
  const Ref<Marker> awaited = marker();
  if (awaited) TRY(awaited->wait(flags & hipEventBlockingSync ? hsa::Waiting::sleep : hsa::Waiting::automatic));
  work.seen();
  return {};
}

void Event::tell_of_record(const Stream& stream) {
  if (trace::active()) traced_.set(stream.timeline().traced.get());
  if (!checker) [[likely]]
    return;
  point_.clear();
  point_.follow(checked::next_on(stream.timeline().point));
}

void Event::tell_of_wait(const Stream& waiter) const {
  if (trace::active()) waiter.timeline().traced.follow(traced_);
  if (checker) [[unlikely]]
    checked::next_on(waiter.timeline().point).follow(point_);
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

void Event::record_at(Ref<Marker> marker) {
  Ref<RefCounted> captured;
  const std::scoped_lock lock(lock_);
  std::swap(marker_, marker);
  std::swap(captured_, captured);
}

Ref<Marker> Event::marker() const {
  const std::scoped_lock lock(lock_);
  return marker_;
}

void Event::set_captured(Ref<RefCounted> place) {
  const std::scoped_lock lock(lock_);
  std::swap(captured_, place);
}

Ref<RefCounted> Event::captured() const {
  const std::scoped_lock lock(lock_);
  return captured_;
}

}  // namespace coxa
