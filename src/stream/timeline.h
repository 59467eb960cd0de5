// An ordered run of work, and how far the device has got through it.
//
// A position counts entries: packets, waits, and work that runs outside the queue. Kernels carry no signal: progress is
// learned from markers, which are added when someone asks and every so often. Packets go straight into a hardware
// queue, borrowed from the device's pool. When there is no queue to be had, no room in it, or a wait that may not sit
// in it, entries are held on the host and the scheduler feeds them in later (timeline_feed.cpp).
#pragma once

#include <array>
#include <mutex>

#include "base/fifo.h"
#include "hsa/queue.h"
#include "memory/progress.h"
#include "stream/argument_chunk.h"
#include "stream/marker.h"
#include "stream/observer.h"

namespace coxa {

// What a marker is for.
enum class Audience {
  host,          // it releases at system scope, and wakes a thread that sleeps on it
  event,         // the same, while interrupts are plentiful
  other_device,  // or an engine: it only releases
  own_device,    // it is light, and does neither
  light_event,   // it only wakes
};

// Any thread may call anything. The lock is never held while waiting, nor while dropping what work has retained.
class Timeline final : public Progress {
 public:
  class Writer;

  // `blocking` says that it takes part in the null stream's ordering. Given a queue, it keeps it, and borrows none.
  Timeline(const Device& device, hsa::QueueOptions options, bool blocking, hsa::Queue* own = nullptr)
      : device_(device), options_(std::move(options)), blocking_(blocking), queue_(own), may_stall_(own) {}

  const Device& device() const { return device_; }
  const hsa::QueueOptions& options() const { return options_; }
  bool blocking() const { return blocking_; }

  // Calls `fill` with a Writer, under the lock, and then commits what it wrote. Returns its result.
  template <std::invocable<Writer&> Fill>
  auto write(Fill fill);
  void write(const hsa::Packet& packet);
  // Keeps `object` until everything written so far has retired.
  void retain(const RefCounted& object);

  // A marker after everything written so far. Null if all that is known to be done, and released to the system.
  Result<Ref<Marker>> mark(Audience audience = Audience::host);
  // A new marker in any case, for its timestamp.
  Result<Ref<Marker>> mark_time(Audience audience = Audience::event);
  // Later work waits for `marker`, which may be null.
  void wait_for(const Ref<Marker>& marker);
  // Whether unfinished work waits for the host or for another stream.
  bool waits_on_others();
  // A position of `other` that later packets are known to come after. Only recent waits are remembered.
  uint64_t follows(const Progress& other);
  // The markers that work up to `position` waits for on the host.
  std::vector<Ref<Marker>> awaited_on_host(uint64_t position);
  // Says what its running host task is waiting for, or null.
  void set_awaited_by_task(Ref<Marker> marker);

  // For one that has no queue of its own, and will get no more work. If all is done, it lets go of everything at once.
  bool close_if_idle();

  // reached() moves only past a marker that is not light.
  void retire() override;
  Status synchronize(hsa::Waiting waiting = hsa::Waiting::automatic) override;
  Result<bool> query() override;

  // Calls `enqueue`, whose packets the observers are to take for this operation.
  template <class Enqueue>
  Status observe(const Operation& operation, Enqueue enqueue) {
    const Frontier& joined = frontier.joined();
    notify(&Observer::begin_operation, joined, *this, operation);
    Status status = enqueue();
    notify(&Observer::end_operation, joined, *this);
    return status;
  }

  // Tells them of a packet, which they may tag.
  hsa::Packet as_observed(const hsa::Packet& packet) const;

  const Frontier frontier;
  uint64_t context = 0;  // the id of its stream's execution context, set before another thread has it

 private:
  friend class QueuePool;

  static constexpr uint64_t kPacketsPerMarker = 1024;

  struct Entry {
    enum Kind { plain, mark, wait, outside } kind = plain;
    Ref<Marker> marker;
    hsa::Packet packet;
  };
  struct Retained {
    uint64_t until = 0;
    Ref<const RefCounted> object;
  };
  struct Followed {
    uint64_t timeline = 0;
    uint64_t position = 0;
  };

  // These need the lock.
  Followed& followed(uint64_t timeline) { return followed_[timeline % followed_.size()]; }
  uint64_t count(uint64_t entries) {
    written_.store(written_.load(std::memory_order_relaxed) + entries, std::memory_order_release);
    return written_.load(std::memory_order_relaxed);
  }
  // One slot is always left for seal().
  bool takes_at_once(size_t packets) { return queue_ && held_.empty() && !yielding_ && queue_->has_room(packets + 1); }
  void append(const hsa::Packet& packet) {
    if (!takes_at_once(1)) [[unlikely]]
      return hold({Entry::plain, nullptr, packet});
    queue_->write(packet);
    queued_ = count(1);
  }
  void keep(const RefCounted& object) {
    if (!retained_.empty() && retained_.back().object.get() == &object) {
      retained_.back().until = position();
    } else {
      retained_.push({position(), Ref(&object)});
    }
  }
  void hold(Entry entry);
  void join_outside_work();
  void append_wait(const Ref<Marker>& marker);
  Result<Ref<Marker>> append_marker(Audience audience);
  void mark_periodically();
  void advance();
  void throttle();  // without the lock

  // In timeline_feed.cpp. They need the lock too, except resume().
  void flush() {
    if (!held_.empty()) [[unlikely]]
      feed();
    if (queue_) queue_->ring();
  }
  void feed();
  bool may_queue(const Entry& entry);
  bool may_stall();
  void resume_after(const Ref<Marker>& marker, bool or_queued);
  void resume();
  Ref<Marker> seal();

  const Device& device_;
  const hsa::QueueOptions options_;
  const bool blocking_;

  std::mutex mutex_;
  // The pool changes these only while it has this lock and its own.
  hsa::Queue* queue_;
  bool may_stall_;         // its queue is one of the few that waits may sit in
  bool listed_ = false;    // among the device's busy timelines
  bool starving_ = false;  // in line for a queue

  bool yielding_ = false;  // it adds nothing to its queue, for which another is in line

  Fifo<Entry> held_;
  Ref<Marker> resumes_after_;
  uint64_t queued_ = 0;   // the position of the last packet in a queue
  uint64_t drained_ = 0;  // the position of the last marker that was seen to fall, light or not
  uint64_t marked_ = 0;   // the last marker's position
  // The stale_cache_epoch of its last system-scope acquire; zero if it needs one anyway.
  uint64_t acquired_ = kNeverAcquired;
  size_t held_waits_ = 0;      // for others than itself
  Fifo<Ref<Marker>> markers_;  // in order, once they are no longer held
  Fifo<Ref<Marker>> stalls_;   // what its queue waits for
  Ref<Marker> last_marker_, awaited_by_task_;
  Ref<Marker> outside_;  // the end of the last entry, if that runs outside the queue and no packet waits for it yet
  Fifo<Retained> retained_;
  Ref<ArgumentChunk> chunk_;
  std::array<Followed, 8> followed_;
};

// Holds the timeline's lock.
class Timeline::Writer {
 public:
  // Space that lasts until the next packet has retired; at most half of the largest chunk.
  Result<std::byte*> arguments(size_t size, size_t alignment) {
    if (timeline_.chunk_) [[likely]] {
      if (std::byte* space = timeline_.chunk_->take(size, alignment)) [[likely]]
        return space;
    }
    return arguments_from_new_chunk(size, alignment);
  }

  // Puts a valid launch's arguments in such space, and gives its packet.
  Result<hsa::DispatchPacket> encode(const Launch& launch) {
    return launch.encode(TRY(arguments(launch.encoded_bytes(), launch.encoded_alignment())));
  }

  void write(const hsa::Packet& packet) {
    if (observed()) return write_unobserved(timeline_.as_observed(packet));
    write_unobserved(packet);
  }
  // Observers do not see these.
  void write(std::span<const hsa::Packet> packets);
  // Later work waits for `marker`, which may be null.
  void wait_for(const Ref<Marker>& marker);
  // Adds work that runs outside the queue, after the marker that mark_if_busy() gave, and ends with `done`.
  void add_outside_work(const Ref<Marker>& done);
  // Such work on a worker, which runs `task` in its turn. Someone must complete its marker, which this gives too.
  Result<Ref<Marker>> hand_over(std::function<void(const Ref<Marker>& done)> task);
  // Writes a dispatch that waits for the host or for other work, if its queue is free to wait. Says whether it did.
  Result<bool> try_waiting_dispatch(hsa::DispatchPacket packet);
  // Keeps `object` until everything written so far has retired.
  void retain(const RefCounted& object) { timeline_.keep(object); }

  Result<Ref<Marker>> mark(Audience audience) { return timeline_.append_marker(audience); }
  // Null if there is nothing to wait for.
  Result<Ref<Marker>> mark_if_busy(Audience audience);
  // Sends what it can to the device, and says whether that was everything.
  bool flush() { return timeline_.flush(), timeline_.held_.empty(); }

 private:
  friend class Timeline;

  explicit Writer(Timeline& timeline) : timeline_(timeline), lock_(timeline.mutex_), marked_(timeline.marked_) {}
  void write_unobserved(const hsa::Packet& packet) {
    if (timeline_.outside_) [[unlikely]]
      timeline_.join_outside_work();
    const uint64_t epoch = stale_cache_epoch.load(std::memory_order_acquire);
    if (std::exchange(timeline_.acquired_, epoch) == epoch) return timeline_.append(packet);
    timeline_.append(packet.acquiring_system());
  }
  // Rings the doorbell. If the device is very far behind, the caller then waits.
  void commit();
  Result<std::byte*> arguments_from_new_chunk(size_t size, size_t alignment);

  Timeline& timeline_;
  std::unique_lock<std::mutex> lock_;
  const uint64_t marked_;
};

template <std::invocable<Timeline::Writer&> Fill>
auto Timeline::write(Fill fill) {
  Writer writer(*this);
  auto result = fill(writer);
  writer.commit();
  return result;
}

}  // namespace coxa
