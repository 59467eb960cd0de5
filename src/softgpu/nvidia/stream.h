// CUDA's contexts and streams. Only work that is ready goes to a stream, and never a wait.
#pragma once

#include <deque>

#include "softgpu/nvidia/cuda.h"

namespace coxa::nvidia {

// For the queues alone: one thread at a time may call.
class Stream {
 public:
  Stream(Handle context, Handle handle, volatile uint64_t* mark) : context(context), handle(handle), mark_(mark) {}

  const Handle context, handle;

  // Call it after each piece of work. Returns that work's number.
  uint64_t count() { return ++issued_; }
  bool has_work_after(uint64_t number) const { return issued_ > number; }

  // Has the card say when all work so far is done, if that has not been asked yet.
  void mark();

  // Whether the work with this number is done, or never will be: see failure().
  bool has_reached(uint64_t number);
  bool is_idle() { return has_reached(issued_); }
  const Status& failure() const { return failure_; }

 private:
  volatile uint64_t* const mark_;  // in host memory, where the card stores numbers
  uint64_t issued_ = 0, marked_ = 0;
  uint64_t next_query_ = 0;  // in system nanoseconds
  Status failure_;
};

// Likewise.
class Context {
 public:
  explicit Context(Handle handle) : handle(handle) {}

  const Handle handle;

  Result<Stream*> idle_stream();

  // Loading a module, growing local memory and unpinning pages all wait for this, and hold up launches meanwhile.
  bool is_idle();

 private:
  std::deque<Stream> streams_;
  uint64_t* marks_ = nullptr;
};

}  // namespace coxa::nvidia
