// A hardware queue: a ring of packets and its doorbell.
#pragma once

#include <atomic>
#include <cstring>
#include <span>
#include <vector>

#include <xmmintrin.h>
#include "base/result.h"
#include "hsa/device.h"
#include "hsa/packet.h"

struct hsa_queue_s;

namespace coxa::hsa {

struct QueueOptions {
  int priority = 0;               // -1 is high and 1 is low
  std::vector<uint32_t> cu_mask;  // empty for all compute units

  bool operator==(const QueueOptions&) const = default;
};

// One thread writes at a time. Errors on a queue become the process's fault.
//
// A queue lasts as long as the process. ROCR 6.3 keeps a pointer to each one that is destroyed, and follows it when a
// device next runs out of memory; and destroying a faulted one hangs.
class Queue {
 public:
  static constexpr uint32_t kPackets = 16384;  // as in AMD's runtime; a burst that overflows it costs wake-ups

  static Result<Queue*> create(const Device& device);
  // The one that has the device's global wave sync unit. ROCR keeps its errors for itself, and ends the process on one.
  static Result<Queue*> create_cooperative(const Device& device);
  Queue(const Queue&) = delete;
  ~Queue() = delete;

  // Changes the priority and mask of an idle queue.
  Status configure(const QueueOptions& options);
  const QueueOptions& options() const { return options_; }
  uint64_t address() const { return reinterpret_cast<uintptr_t>(queue_); }

  // How many packets the device has taken. Any thread may ask.
  uint64_t taken() const;
  bool has_room(size_t packets) {
    return written_ + packets <= limit_ || written_ + packets <= (limit_ = taken() + mask_);
  }

  // Needs room. The device may start on the packet at once, but need not until ring().
  void write(const Packet& packet) {
    publish(ring_[written_++ & mask_], packet);
    prefetch_for_write(&ring_[(written_ + kSlotsAhead) & mask_]);
  }
  void write(std::span<const Packet> packets);
  void ring();

 private:
  // The device wrote each slot last, so it is in no cache of this core.
  static constexpr uint64_t kSlotsAhead = 8;

  void publish(Packet& slot, const Packet& packet) const {
    std::memcpy(&slot.words[1], &packet.words[1], sizeof(Packet) - sizeof(uint32_t));
    if (write_combined_) [[unlikely]]
      _mm_sfence();
    std::atomic_ref(slot.words[0]).store(packet.words[0], std::memory_order_release);
  }
  static void prefetch_for_write(const Packet* slot) { asm volatile("prefetchw %0" : : "m"(*slot)); }

  Queue(const Device& device, hsa_queue_s* queue);

  const Device& device_;
  hsa_queue_s* queue_;
  Packet* ring_;
  const bool write_combined_;  // the ring is device memory, where stores do not keep their order
  uint64_t mask_;
  uint64_t written_;
  uint64_t rung_;
  uint64_t limit_ = 0;  // the write index at which the ring was last known to be full
  QueueOptions options_;
};

}  // namespace coxa::hsa
