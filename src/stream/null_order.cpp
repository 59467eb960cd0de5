// The null stream's ordering, and the waits that cover several streams.
#include "base/atomics.h"
#include "hsa/system.h"
#include "stream/state.h"

namespace coxa {
namespace {

std::vector<Ref<Timeline>> busy_blocking_timelines(const Device& device) {
  std::vector<Ref<Timeline>> busy = device.state<StreamState>().queues.busy_timelines();
  std::erase_if(busy, [](const Ref<Timeline>& timeline) { return !timeline->blocking(); });
  return busy;
}

// Marks them all first, so that work which arrives meanwhile is not waited for.
Status synchronize_all(const std::vector<Ref<Timeline>>& timelines) {
  std::vector<Ref<Marker>> markers;
  markers.reserve(timelines.size());
  for (const Ref<Timeline>& timeline : timelines) markers.push_back(TRY(timeline->mark()));
  for (const Ref<Marker>& marker : markers) {
    if (marker) TRY(marker->wait());
  }
  for (const Ref<Timeline>& timeline : timelines) timeline->retire();
  return {};
}

}  // namespace

Status Stream::begin_work() {
  if (kind_ == Kind::non_blocking) return {};
  NullOrder& order = device().state<StreamState>().null_order;
  if (observed()) timeline_->frontier.joined().follow(kind_ == Kind::null ? order.of_blocking : order.of_null);
  if (kind_ == Kind::blocking) {
    const uint64_t null_work = order.null_work.load(std::memory_order_acquire);
    if (null_work == null_work_seen_.load(std::memory_order_acquire)) [[likely]]
      return {};
    Timeline& null_timeline = null(device()).timeline();
    if (null_timeline.reached() < null_work) timeline_->wait_for(TRY(null_timeline.mark(Audience::other_device)));
    null_work_seen_.store(null_work, std::memory_order_release);
  } else if (order.state.load(std::memory_order_acquire) != NullOrder::caught_up) {
    const std::scoped_lock lock(order.catch_up_mutex);
    order.state = NullOrder::catching_up;
    for (const Ref<Timeline>& other : busy_blocking_timelines(device()))
      timeline_->wait_for(TRY(other->mark(Audience::other_device)));
    NullOrder::State expected = NullOrder::catching_up;
    order.state.compare_exchange_strong(expected, NullOrder::caught_up);
  }
  return {};
}

void Stream::end_work() {
  NullOrder& order = device().state<StreamState>().null_order;
  if (kind_ == Kind::blocking) {
    // The timeline's unlock comes between writing the work and this load.
    if (order.state.load() != NullOrder::behind) order.state = NullOrder::behind;
  } else if (kind_ == Kind::null) {
    raise_to(order.null_work, timeline_->position());
  }
  if (!observed()) return;
  const Frontier& done = timeline_->frontier.joined();
  order.of_device.follow(done);
  if (kind_ != Kind::non_blocking) (kind_ == Kind::null ? order.of_null : order.of_blocking).follow(done);
}

Status Stream::synchronize() {
  const NullOrder& order = device().state<StreamState>().null_order;
  const Awaited others(kind_ == Kind::null ? order.of_blocking : timeline_->frontier);
  if (kind_ == Kind::null && order.state != NullOrder::caught_up) {
    TRY(synchronize_all(busy_blocking_timelines(device())));
  }
  TRY(timeline_->synchronize(waiting));
  others.seen();
  return {};
}

Result<bool> Stream::query() {
  const NullOrder& order = device().state<StreamState>().null_order;
  const Awaited awaited(timeline_->frontier);
  if (kind_ == Kind::null) awaited.also(order.of_blocking);
  bool done = TRY(timeline_->query());
  if (kind_ == Kind::null && order.state != NullOrder::caught_up) {
    for (const Ref<Timeline>& other : busy_blocking_timelines(device())) done &= TRY(other->query());
  }
  return awaited.seen(done);
}

Status synchronize_device(const Device& device) {
  const Awaited awaited(device.state<StreamState>().null_order.of_device);
  TRY(synchronize_all(device.state<StreamState>().queues.busy_timelines()));
  awaited.seen();
  return {};
}

Status wait_for_users(const Allocation& allocation) {
  for (const DeviceSet users = allocation.backing->accessible_to(); const Device& device : hsa::devices()) {
    if (users & only(device)) TRY(synchronize_device(device));
  }
  return {};
}

}  // namespace coxa
