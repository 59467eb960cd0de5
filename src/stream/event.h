// An event: the place where it was last recorded.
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

  // Records it at a marker that the caller has placed.
  void record_at(Ref<Marker> marker);
  Ref<Marker> marker() const;

  // Its place in a capture, which replaces any earlier record until the next one.
  void set_captured(Ref<RefCounted> place);
  Ref<RefCounted> captured() const;

  const Device& device;
  const unsigned flags;
  Handle handle = nullptr;

 protected:
  // For the checker and the trace. Call each as work on the stream, the first once the record is queued.
  void tell_of_record(const Stream& stream);
  void tell_of_wait(const Stream& waiter) const;

  const checked::Point point_;

 private:
  trace::Point traced_;
  mutable SpinLock lock_;
  Ref<Marker> marker_;
  Ref<RefCounted> captured_;
};

}  // namespace coxa
