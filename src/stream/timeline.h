// An ordered run of packets, and how far the device has got through it.
//
// A position counts packets. Kernels carry no signal: progress is learned from markers, which are added when someone
// asks and every so often. Packets go straight into a hardware queue, borrowed from the device's pool. When there is
// no queue to be had, or no room in it, they are held on the host and the pool's thread feeds them in later.
//
// Any thread may call anything. The lock is never held while waiting, nor while dropping what work has retained.
#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "base/checked_order.h"
#include "base/fifo.h"
#include "base/trace.h"
#include "hsa/queue.h"
#include "stream/argument_chunk.h"
#include "stream/marker.h"

namespace coxa {

// The packet with the checker's tag, if it is a dispatch that has none. It joins the point.
hsa::Packet tagged_for_checker(const hsa::Packet& packet, const checked::Point& point);

class Timeline : public RefCounted {
 public:
  class Writer;

  // `blocking` says that it takes part in the null stream's ordering.
  Timeline(const Device& device, hsa::QueueOptions options, bool blocking);
  // It keeps this queue for good, and borrows none.
  Timeline(const Device& device, hsa::Queue& own) : Timeline(device, {}, false) { queue_ = &own; }

  const Device& device() const { return device_; }
  uint64_t id() const { return id_; }
  const hsa::QueueOptions& options() const { return options_; }
  bool blocking() const { return blocking_; }

  uint64_t position() const { return written_.load(std::memory_order_acquire); }
  // As last learned. It moves only past a marker, and only in retire().
  uint64_t reached() const { return reached_.load(std::memory_order_acquire); }
  bool idle() const { return reached() == position(); }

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
  uint64_t follows(const Timeline& other);

  // Learns how far the device has got, and drops what the finished work retained.
  void retire();
  Status synchronize(hsa::Waiting waiting = hsa::Waiting::automatic);
  // Whether everything is done, without waiting.
  Result<bool> query();

  const checked::Point point;
  trace::Point traced;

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
  const uint64_t id_;
  const hsa::QueueOptions options_;
  const bool blocking_;
  std::atomic<uint64_t> written_ = 0;
  std::atomic<uint64_t> reached_ = 0;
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

// Holds the timeline's lock. When it ends, the doorbell rings; and if the device is very far behind, the caller waits.
class Timeline::Writer {
 public:
  explicit Writer(Timeline& timeline) : timeline_(timeline), lock_(timeline.mutex_), marked_(timeline.marked_) {}
  ~Writer();

  // Space that lasts until the next packet has retired; at most half a chunk.
  Result<std::byte*> arguments(size_t size, size_t alignment) {
    if (timeline_.chunk_) [[likely]] {
      if (std::byte* space = timeline_.chunk_->take(size, alignment)) [[likely]]
        return space;
    }
    return arguments_from_new_chunk(size, alignment);
  }

  void write(const hsa::Packet& packet) {
    if (checker) [[unlikely]]
      return write_tagged(packet);
    timeline_.append(packet);
  }
  // The checker must know of these already.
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
  Result<std::byte*> arguments_from_new_chunk(size_t size, size_t alignment);
  void write_tagged(const hsa::Packet& packet);

  Timeline& timeline_;
  std::unique_lock<std::mutex> lock_;
  const uint64_t marked_;
};

}  // namespace coxa
