#include "stream/timeline.h"

#include <algorithm>

#include "stream/state.h"

namespace coxa {
namespace {

using hsa::Scope;

// How far the host may run ahead of the device.
constexpr uint64_t kMaxPacketsAhead = 128 * kKiB;

bool is_light(Audience audience) { return audience >= Audience::own_device; }

Marker::Waking waking_for(Audience audience) {
  if (audience == Audience::event || audience == Audience::light_event) return Marker::Waking::for_event;
  return audience == Audience::host ? Marker::Waking::yes : Marker::Waking::no;
}

}  // namespace

void Timeline::hold(Entry entry) {
  held_.push(std::move(entry));
  count(1);
  if (!listed_) device_.state<StreamState>().queues.list(*this);
}

void Timeline::join_outside_work() {
  if (const Ref<Marker> done = std::move(outside_); !done->reached()) append_wait(done);
}

// A wait has no fence: the next dispatch acquires, if the marker needs that.
void Timeline::append_wait(const Ref<Marker>& marker) {
  constexpr uint16_t kHeader = hsa::packet_header(hsa::PacketType::barrier_and, Scope::none, Scope::none);
  const bool must_acquire = acquired_ == 0 || marker->acquired == 0 || &marker->device() != &device_;
  acquired_ = must_acquire ? 0 : std::max(acquired_, marker->acquired);
  held_waits_ += !marker->is_own_work;
  hold({Entry::wait, marker, hsa::BarrierPacket{.header = kHeader, .awaited = {marker->signal().handle()}}});
  feed();
}

Result<Ref<Marker>> Timeline::append_marker(Audience audience) {
  if (outside_) join_outside_work();
  const bool at_once = takes_at_once(1);
  // The scheduler will have to see a held timeline's markers fall.
  const Marker::Waking waking = waking_for(at_once || audience == Audience::event ? audience : Audience::host);
  Ref<Marker> marker = TRY(Marker::create(device_, waking, at_once ? Marker::Source::queued : Marker::Source::held));
  // Each dispatch has released to its device already.
  const hsa::Packet packet =
      hsa::marker_packet(marker->signal().handle(), is_light(audience) ? Scope::none : Scope::system);
  if (is_light(audience)) marker->make_light(acquired_);
  marker->timeline = id_;
  marker->position = marked_ = position() + 1;
  if (at_once) {
    append(packet);
    markers_.push(marker);
  } else {
    hold({Entry::mark, marker, packet});
  }
  return last_marker_ = std::move(marker);
}

// They let what old work has retained go. And a full ring must hold one, to tell the scheduler when there is room.
void Timeline::mark_periodically() {
  // If no marker can be had, the next writer tries again.
  if (position() - marked_ >= kPacketsPerMarker) (void)append_marker(Audience::own_device);
}

Result<Ref<Marker>> Timeline::mark(Audience audience) {
  if (idle()) return nullptr;
  Writer writer(*this);
  Result<Ref<Marker>> marker = writer.mark_if_busy(audience);
  flush();
  return marker;
}

Result<Ref<Marker>> Timeline::mark_time(Audience audience) {
  return write([&](Writer& writer) { return writer.mark(audience); });
}

void Timeline::write(const hsa::Packet& packet) {
  Writer writer(*this);
  writer.write(packet);
  writer.commit();
}

void Timeline::retain(const RefCounted& object) { Writer(*this).retain(object); }

void Timeline::wait_for(const Ref<Marker>& marker) {
  if (!marker || marker->timeline == id_ || (!marker->is_light && marker->reached())) return;
  Writer writer(*this);
  writer.wait_for(marker);
  writer.commit();
}

bool Timeline::waits_on_others() {
  const std::scoped_lock lock(mutex_);
  advance();
  for (size_t index = stalls_.size(); index-- > 0;) {
    if (!stalls_[index]->is_own_work && !stalls_[index]->reached()) return true;
  }
  return held_waits_ > 0 || (outside_ && !outside_->is_own_work);
}

uint64_t Timeline::follows(const Progress& other) {
  const std::scoped_lock lock(mutex_);
  const Followed& known = followed(other.id());
  return known.timeline == other.id() ? known.position : 0;
}

std::vector<Ref<Marker>> Timeline::awaited_on_host(uint64_t until) {
  std::vector<Ref<Marker>> awaited;
  const std::scoped_lock lock(mutex_);
  if (awaited_by_task_) awaited.push_back(awaited_by_task_);
  for (size_t index = 0; index < held_.size() && position() - held_.size() + index < until; ++index) {
    if (held_[index].kind == Entry::wait) awaited.push_back(held_[index].marker);
  }
  return awaited;
}

void Timeline::set_awaited_by_task(Ref<Marker> marker) {
  const std::scoped_lock lock(mutex_);
  awaited_by_task_ = std::move(marker);
}

void Timeline::advance() {
  while (!stalls_.empty() && stalls_.front()->reached()) stalls_.pop();
  while (!markers_.empty() && markers_.front()->reached()) {
    const Ref<Marker> marker = markers_.pop();
    drained_ = marker->position;
    if (marker->is_light) continue;
    reached_.store(drained_, std::memory_order_release);
    if (last_marker_ == marker) last_marker_ = nullptr;
    if (outside_ == marker) outside_ = nullptr;
  }
}

void Timeline::retire() {
  constexpr size_t kBatch = 16;
  for (size_t count = kBatch; count == kBatch;) {
    std::array<Ref<const RefCounted>, kBatch> finished;
    const std::scoped_lock lock(mutex_);
    advance();
    for (count = 0; count < kBatch && !retained_.empty() && retained_.front().until <= drained_; ++count) {
      finished[count] = retained_.pop().object;
    }
    if (listed_ && !queue_ && idle() && retained_.empty()) device_.state<StreamState>().queues.unlist(*this);
  }
}

bool Timeline::close_if_idle() {
  std::unique_lock lock(mutex_);
  if (!idle()) return false;
  if (queue_) device_.state<StreamState>().queues.take_back(*this);
  lock.unlock();
  retire();
  return true;
}

Status Timeline::synchronize(hsa::Waiting waiting) {
  const Awaited awaited(frontier);
  if (const Ref<Marker> marker = TRY(mark())) TRY(marker->wait(waiting));
  awaited.seen();
  retire();
  return {};
}

Result<bool> Timeline::query() {
  const Ref<Marker> marker = TRY(mark());
  const bool done = !marker || marker->reached();
  retire();
  return done;
}

void Timeline::throttle() {
  while (true) {
    std::unique_lock lock(mutex_);
    if (position() - drained_ <= kMaxPacketsAhead) return;
    Ref<Marker> oldest = markers_.empty() ? nullptr : markers_.front();
    for (size_t index = 0; !oldest && index < held_.size(); ++index) {
      if (held_[index].kind != Entry::wait) oldest = held_[index].marker;
    }
    lock.unlock();
    if (!oldest || !oldest->wait().ok()) return;
    retire();
  }
}

hsa::Packet Timeline::as_observed(const hsa::Packet& packet) const {
  auto dispatch = std::bit_cast<hsa::DispatchPacket>(packet);
  if (hsa::PacketType(dispatch.header & 0xff) == hsa::PacketType::dispatch)
    notify(&Observer::dispatch, frontier.joined(), dispatch);
  return dispatch;
}

void Timeline::Writer::commit() {
  Timeline& timeline = timeline_;
  timeline.mark_periodically();
  timeline.flush();
  if (timeline.marked_ == marked_) [[likely]]
    return;
  // Looking back once in a while is enough, and spares each marker a read of memory that the device writes.
  constexpr uint64_t kPacketsPerLook = 32;
  if (timeline.marked_ / kPacketsPerLook == marked_ / kPacketsPerLook) return;
  const bool is_far_ahead = timeline.position() - timeline.drained_ > kMaxPacketsAhead;
  lock_.unlock();
  timeline.retire();
  if (is_far_ahead) timeline.throttle();
}

Result<std::byte*> Timeline::Writer::arguments_from_new_chunk(size_t size, size_t alignment) {
  Ref<ArgumentChunk>& chunk = timeline_.chunk_;
  Ref<ArgumentChunk> fresh =
      TRY(ArgumentChunk::create(timeline_.device_, std::max({size, alignment, chunk ? chunk->size() + 1 : 0})));
  if (chunk) {
    TRY(mark(Audience::own_device));
    retain(*chunk);
  }
  chunk = std::move(fresh);
  timeline_.acquired_ = 0;  // the device may have cached its last contents
  return chunk->take(size, alignment);
}

void Timeline::Writer::write(std::span<const hsa::Packet> packets) {
  if (packets.empty()) return;
  write_unobserved(packets.front());
  for (packets = packets.subspan(1); !packets.empty();) {
    timeline_.mark_periodically();
    const std::span batch = packets.first(std::min<size_t>(packets.size(), kPacketsPerMarker));
    packets = packets.subspan(batch.size());
    if (timeline_.takes_at_once(batch.size())) {
      timeline_.queue_->write(batch);
      timeline_.queued_ = timeline_.count(batch.size());
    } else {
      for (const hsa::Packet& packet : batch) timeline_.hold({Entry::plain, nullptr, packet});
    }
  }
}

// A light marker always leaves an entry, since the next marker here must release what came before that one.
void Timeline::Writer::wait_for(const Ref<Marker>& marker) {
  if (!marker || (!marker->is_light && marker->reached())) return;
  if (timeline_.outside_) timeline_.join_outside_work();
  timeline_.append_wait(marker);
  if (marker->timeline) timeline_.followed(marker->timeline) = {marker->timeline, marker->position};
}

void Timeline::Writer::add_outside_work(const Ref<Marker>& done) {
  done->timeline = timeline_.id_;
  done->position = timeline_.marked_ = timeline_.position() + 1;
  timeline_.outside_ = timeline_.last_marker_ = done;
  timeline_.hold({Entry::outside, done});
}

Result<bool> Timeline::Writer::try_waiting_dispatch(hsa::DispatchPacket packet) {
  if (timeline_.outside_) timeline_.join_outside_work();
  if (!flush() || !timeline_.may_stall() || !timeline_.takes_at_once(1)) return false;
  Ref<Marker> ended = TRY(Marker::create(timeline_.device_, Marker::Waking::no, Marker::Source::queued));
  packet.completion = ended->signal().handle();
  write(packet);
  retain(*ended);
  timeline_.stalls_.push(std::move(ended));
  timeline_.acquired_ = 0;
  return true;
}

Result<Ref<Marker>> Timeline::Writer::mark_if_busy(Audience audience) {
  if (timeline_.idle()) return nullptr;
  const Ref<Marker>& last = timeline_.last_marker_;
  if (last && last->position == timeline_.position() && (!last->is_light || is_light(audience))) return last;
  return mark(audience);
}

}  // namespace coxa
