// Moving a timeline's held entries into a hardware queue.
//
// A wait enters a queue only if what it waits for is in one already, so that it cannot keep a queue from that work; and
// only a few of a device's queues may wait at once, so that it holds up no other stream. Any other wait stays here, and
// the timeline's queue goes to whoever needs it.
#include "stream/scheduler.h"
#include "stream/state.h"

namespace coxa {

void Timeline::feed() {
  if (starving_ || (resumes_after_ && !resumes_after_->reached())) return;
  resumes_after_ = nullptr;
  while (!held_.empty()) {
    const Entry& next = held_.front();
    const bool needs_queue = next.kind == Entry::wait ? !next.marker->reached() : next.kind != Entry::outside;
    if (needs_queue && !may_queue(next)) return;

    Entry entry = held_.pop();
    if (needs_queue) {
      queue_->write(entry.packet);
      queued_ = position() - held_.size();
    }
    if (entry.kind == Entry::wait) {
      held_waits_ -= !entry.marker->is_own_work;
      if (!needs_queue) continue;
      keep(*entry.marker);
      stalls_.push(std::move(entry.marker));
    } else if (entry.marker) {
      if (entry.kind == Entry::mark) entry.marker->set_queued();
      markers_.push(std::move(entry.marker));
    }
  }
}

// If not, something will resume the timeline.
bool Timeline::may_queue(const Entry& entry) {
  if (yielding_) return false;
  if (entry.kind == Entry::wait) {
    const bool is_queued = entry.marker->source() == Marker::Source::queued;
    if (!is_queued || !may_stall()) return resume_after(entry.marker, !is_queued), false;
  }
  if (!queue_ && !device_.state<StreamState>().queues.lend(*this)) return false;
  if (queue_->has_room(2)) return true;
  advance();
  return resume_after(markers_.empty() ? seal() : markers_.front(), false), false;
}

bool Timeline::may_stall() { return may_stall_ || device_.state<StreamState>().queues.let_stall(*this); }

void Timeline::resume_after(const Ref<Marker>& marker, bool or_queued) {
  if (!hsa::health().ok()) return;
  resumes_after_ = marker;
  const auto action = [self = Ref(this)] { self->resume(); };
  or_queued ? Scheduler::get().when_queued(marker, action) : Scheduler::get().when_reached(marker, action);
}

void Timeline::resume() {
  const std::scoped_lock lock(mutex_);
  resumes_after_ = nullptr;
  flush();
}

// A marker that releases all that is in its queue, and comes before any held entry. Null if none can be had.
Ref<Marker> Timeline::seal() {
  for (size_t index = markers_.size(); index > 0 && markers_[index - 1]->position >= queued_; --index) {
    if (const Ref<Marker>& known = markers_[index - 1]; known->position == queued_ && !known->is_light) return known;
  }
  Result<Ref<Marker>> marker = Marker::create(device_, Marker::Waking::yes, Marker::Source::queued);
  if (!marker.ok() || !queue_->has_room(1)) return nullptr;
  (*marker)->timeline = id_;
  (*marker)->position = queued_;
  queue_->write(hsa::marker_packet((*marker)->signal().handle(), hsa::Scope::system));
  queue_->ring();
  markers_.push(*marker);
  if (queued_ == position()) last_marker_ = *marker;
  return *std::move(marker);
}

}  // namespace coxa
