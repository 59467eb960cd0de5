// An event: how far a stream had got when it was last recorded.
#pragma once

#include "stream/stream.h"

namespace coxa {

// Any thread may call anything. Events that other processes share override the four verbs.
class Event : public RefCounted {
 public:
  using Handle = hipEvent_t;
  static constexpr HandleKind kKind = HandleKind::event;

  Event(const Device& device, unsigned flags) : device(device), flags(flags) {}

  // Counts as work on the stream. An event that was never recorded is complete.
  virtual Status record(Stream& stream);
  virtual Status make_wait(Stream& waiter);
  virtual Result<bool> query();
  virtual Status synchronize();

  static Result<float> elapsed_milliseconds(const Event& start, const Event& stop);

  // For when interrupts are short: those that have finished let go of theirs.
  static void give_back_interrupts();

  // Records it at a marker that the caller has placed.
  void record_at(Ref<Marker> marker);
  Ref<Marker> marker() const;
  bool was_recorded() const { return recorded_.load(std::memory_order_relaxed); }

  const Device& device;
  const unsigned flags;
  Handle handle = nullptr;
  std::atomic<uint64_t> capture = 0;  // the id of the capture that it was last recorded in; zero after any other record

 protected:
  // Call each as work on the stream, the first once the record is queued.
  void observe_record(const Stream& stream) const;
  void observe_wait(const Stream& waiter) const { waiter.timeline().frontier.joined().follow(frontier_); }

  const Frontier frontier_;

 private:
  mutable SpinLock lock_;
  Ref<Marker> marker_;
  std::atomic<bool> recorded_ = false;
};

}  // namespace coxa
