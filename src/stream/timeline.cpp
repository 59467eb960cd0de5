#include "stream/timeline.h"

#include <array>

#include "hsa/fault.h"
#include "stream/state.h"

namespace coxa {
namespace {

using hsa::Scope;

constexpr uint16_t kMarkerHeader = hsa::packet_header(hsa::PacketType::barrier_and, Scope::none, Scope::system);
// Every dispatch acquires for itself, so a wait needs no fence.
constexpr uint16_t kWaitHeader = hsa::packet_header(hsa::PacketType::barrier_and, Scope::none, Scope::none);

// How far the host may run ahead of the device.
constexpr uint64_t kMaxPacketsAhead = 128 * kKiB;

}  // namespace

Timeline::Timeline(const Device& device, hsa::QueueOptions options, bool blocking)
    : device_(device), options_(std::move(options)), blocking_(blocking) {}

Result<Ref<Marker>> Timeline::append_marker() {
  Ref<Marker> marker = TRY(Marker::create(device_));
  append(hsa::BarrierPacket{.header = kMarkerHeader, .completion = marker->signal().handle()});
  marker->timeline = id_;
  marker->position = marked_ = position();
  markers_.push(marker);
  return marker;
}

Result<Ref<Marker>> Timeline::final_marker() {
  if (marked_ != position()) return append_marker();
  return markers_.empty() ? nullptr : markers_.back();
}

Result<Ref<Marker>> Timeline::mark() {
  if (idle()) return nullptr;
  const std::scoped_lock lock(mutex_);
  Result<Ref<Marker>> marker = final_marker();
  flush();
  return marker;
}

Result<Ref<Marker>> Timeline::mark_time() {
  return write([](Writer& writer) { return writer.mark(); });
}

void Timeline::write(const hsa::Packet& packet) {
  Writer writer(*this);
  writer.write(packet);
  writer.commit();
}

void Timeline::retain(const RefCounted& object) { Writer(*this).retain(object); }

void Timeline::wait_for(const Ref<Marker>& marker) {
  if (!marker || marker->timeline == id_ || marker->reached()) return;
  Writer writer(*this);
  writer.wait_for(marker);
  writer.commit();
}

uint64_t Timeline::follows(const Progress& other) {
  const std::scoped_lock lock(mutex_);
  const Followed& known = followed(other.id());
  return known.timeline == other.id() ? known.position : 0;
}

void Timeline::advance() {
  while (!markers_.empty() && markers_.front()->reached()) {
    reached_.store(markers_.pop()->position, std::memory_order_release);
  }
}

void Timeline::retire() {
  constexpr size_t kBatch = 16;
  for (size_t count = kBatch; count == kBatch;) {
    std::array<Ref<const RefCounted>, kBatch> finished;
    const std::scoped_lock lock(mutex_);
    advance();
    for (count = 0; count < kBatch && !retained_.empty() && retained_.front().until <= reached(); ++count) {
      finished[count] = retained_.pop().object;
    }
  }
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

void Timeline::feed_queue() {
  held_behind_ = nullptr;
  while (!held_.empty() && queue_->has_room(1)) queue_->write(held_.pop());
  queue_->ring();
}

void Timeline::flush() {
  if (held_.empty()) [[likely]] {
    if (queue_) queue_->ring();
  } else {
    device_.state<StreamState>().queues.admit(*this);
  }
}

void Timeline::throttle() {
  while (position() - reached() > kMaxPacketsAhead) {
    Ref<Marker> oldest;
    if (const std::scoped_lock lock(mutex_); !markers_.empty()) oldest = markers_.front();
    if (!oldest || !oldest->wait().ok()) return;
    retire();
  }
}

void Timeline::Writer::commit() {
  Timeline& timeline = timeline_;
  // If no marker can be had, the next writer tries again.
  if (timeline.position() - timeline.marked_ >= kPacketsPerMarker) (void)timeline.append_marker();
  timeline.flush();
  if (timeline.marked_ == marked_) [[likely]]
    return;

  // Looking back once in a while is enough, and spares each marker a read of memory that the device writes.
  constexpr uint64_t kPacketsPerLook = 32;
  if (timeline.marked_ / kPacketsPerLook == marked_ / kPacketsPerLook) return;
  lock_.unlock();
  timeline.retire();
  timeline.throttle();
}

Result<std::byte*> Timeline::Writer::arguments_from_new_chunk(size_t size, size_t alignment) {
  Ref<ArgumentChunk> fresh = TRY(ArgumentChunk::create(timeline_.device_));
  if (timeline_.chunk_) {
    TRY(mark());
    retain(*timeline_.chunk_);
  }
  timeline_.chunk_ = std::move(fresh);
  return timeline_.chunk_->take(size, alignment);
}

hsa::Packet Timeline::Writer::as_observed(const hsa::Packet& packet) const {
  auto dispatch = std::bit_cast<hsa::DispatchPacket>(packet);
  if (hsa::PacketType(dispatch.header & 0xff) == hsa::PacketType::dispatch)
    notify(&Observer::dispatch, timeline_.frontier.joined(), dispatch);
  return dispatch;
}

void Timeline::Writer::write(std::span<const hsa::Packet> packets) {
  Timeline& timeline = timeline_;
  while (!packets.empty()) {
    // A full ring must hold a marker, since that is what wakes the feeder to refill it.
    if (timeline.position() - timeline.marked_ >= kPacketsPerMarker) (void)timeline.append_marker();
    const std::span batch = packets.first(std::min<size_t>(packets.size(), kPacketsPerMarker));
    packets = packets.subspan(batch.size());
    if (timeline.queue_ && timeline.held_.empty() && timeline.queue_->has_room(batch.size())) {
      timeline.queue_->write(batch);
    } else {
      for (const hsa::Packet& packet : batch) timeline.held_.push(packet);
    }
    timeline.written_.store(timeline.position() + batch.size(), std::memory_order_release);
  }
}

void Timeline::Writer::wait_for(const Ref<Marker>& marker) {
  if (!timeline_.queue_ && timeline_.held_.empty()) timeline_.held_behind_ = marker;
  write(hsa::BarrierPacket{.header = kWaitHeader, .awaited = {marker->signal().handle()}});
  retain(*marker);
  if (marker->timeline) timeline_.followed(marker->timeline) = {marker->timeline, marker->position};
  may_stall();
}

}  // namespace coxa
