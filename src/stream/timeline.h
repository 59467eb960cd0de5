// An ordered run of packets, and how far the device has got through it.
//
// A position counts packets. Kernels carry no signal: progress is learned from markers, which are added when someone
// asks and every so often. Packets go straight into a hardware queue, borrowed from the device's pool. When there is
// no queue to be had, or no room in it, they are held on the host and the pool's feeder thread puts them in later.
//
// Any thread may call anything. The lock is never held while waiting, nor while dropping what work has retained.
#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "base/fifo.h"
#include "hsa/queue.h"
#include "memory/progress.h"
#include "stream/argument_chunk.h"
#include "stream/marker.h"
#include "stream/observer.h"

namespace coxa {

class Timeline final : public Progress {
 public:
  class Writer;

  // `blocking` says that it takes part in the null stream's ordering.
  Timeline(const Device& device, hsa::QueueOptions options, bool blocking);
  // It keeps this queue for good, and borrows none.
  Timeline(const Device& device, hsa::Queue& own) : Timeline(device, {}, false) { queue_ = &own; }

  const Device& device() const { return device_; }
  const hsa::QueueOptions& options() const { return options_; }
  bool blocking() const { return blocking_; }

  // Calls `fill` with a Writer, under the lock, and then commits what it wrote. Returns its result.
  template <std::invocable<Writer&> Fill>
  auto write(Fill fill);
  void write(const hsa::Packet& packet);
  // Keeps `object` until everything written so far has retired.
  void retain(const RefCounted& object);

  // A marker after everything written so far, which also makes that work's writes visible to the whole system.
  // Null if all that is known to be done.
  Result<Ref<Marker>> mark();
  // A new marker in any case, for its timestamp.
  Result<Ref<Marker>> mark_time();
  // Later packets wait for `marker`, which may be null.
  void wait_for(const Ref<Marker>& marker);
  // Whether unfinished work waits for the host or for another timeline, as last learned.
  bool waits_on_others() const { return stalls_until_.load(std::memory_order_relaxed) > reached(); }
  // A position of `other` that later packets are known to come after. Only recent waits are remembered.
  uint64_t follows(const Progress& other);

  // reached() moves only past a marker, and only here.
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

  const Frontier frontier;

 private:
  friend class QueuePool;
  static constexpr uint64_t kPacketsPerMarker = 1024;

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
  void append(const hsa::Packet& packet) {
    if (queue_ && held_.empty() && queue_->has_room(1)) [[likely]] {
      queue_->write(packet);
    } else {
      held_.push(packet);
    }
    written_.store(written_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
  Result<Ref<Marker>> append_marker();
  Result<Ref<Marker>> final_marker();
  void advance();
  void feed_queue();
  void flush();

  void throttle();

  const Device& device_;
  const hsa::QueueOptions options_;
  const bool blocking_;
  std::atomic<uint64_t> stalls_until_ = 0;  // the last packet that waits for something outside this timeline

  std::mutex mutex_;
  hsa::Queue* queue_ = nullptr;
  Fifo<hsa::Packet> held_;
  bool listed_as_held_ = false;
  Ref<Marker> held_behind_;  // what the first held packet waits for, when there is no queue
  uint64_t marked_ = 0;      // the last marker's position
  Fifo<Ref<Marker>> markers_;
  Fifo<Retained> retained_;
  Ref<ArgumentChunk> chunk_;
  std::array<Followed, 8> followed_;
};

// Holds the timeline's lock.
class Timeline::Writer {
 public:
  // Space that lasts until the next packet has retired; at most half a chunk.
  Result<std::byte*> arguments(size_t size, size_t alignment) {
    if (timeline_.chunk_) [[likely]] {
      if (std::byte* space = timeline_.chunk_->take(size, alignment)) [[likely]]
        return space;
    }
    return arguments_from_new_chunk(size, alignment);
  }

  void write(const hsa::Packet& packet) {
    if (observed()) return timeline_.append(as_observed(packet));
    timeline_.append(packet);
  }
  // Observers do not see these.
  void write(std::span<const hsa::Packet> packets);
  // Later packets wait for `marker`.
  void wait_for(const Ref<Marker>& marker);

  // Keeps `object` until everything written so far has retired.
  void retain(const RefCounted& object) {
    Fifo<Retained>& retained = timeline_.retained_;
    if (!retained.empty() && retained.back().object.get() == &object) {
      retained.back().until = timeline_.position();
    } else {
      retained.push({timeline_.position(), Ref(&object)});
    }
  }
  // Says that the last packet may wait a long time for other work or for the host, so that others get other queues.
  void may_stall() { timeline_.stalls_until_.store(timeline_.position(), std::memory_order_relaxed); }

  Result<Ref<Marker>> mark() { return timeline_.append_marker(); }
  // Null if there is nothing to wait for.
  Result<Ref<Marker>> mark_if_busy() { return timeline_.final_marker(); }

 private:
  friend class Timeline;
  explicit Writer(Timeline& timeline) : timeline_(timeline), lock_(timeline.mutex_), marked_(timeline.marked_) {}

  // Rings the doorbell. If the device is very far behind, the caller then waits.
  void commit();
  Result<std::byte*> arguments_from_new_chunk(size_t size, size_t alignment);
  hsa::Packet as_observed(const hsa::Packet& packet) const;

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
