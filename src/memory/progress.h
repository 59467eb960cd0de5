// How far an ordered run of work has got, which is all that a pool needs to know of a stream.
#pragma once

#include "base/ref.h"
#include "hsa/signal.h"

namespace coxa {

// Any thread may call anything. Both counts are stored with release order, under the implementation's lock.
class Progress : public RefCounted {
 public:
  uint64_t id() const { return id_; }
  uint64_t position() const { return written_.load(std::memory_order_acquire); }
  // As last learned.
  uint64_t reached() const { return reached_.load(std::memory_order_acquire); }
  bool idle() const { return reached() == position(); }

  // Learns how far the device has got, and drops what the finished work retained.
  virtual void retire() = 0;
  virtual Status synchronize(hsa::Waiting waiting = hsa::Waiting::automatic) = 0;
  // Whether everything is done, without waiting.
  virtual Result<bool> query() = 0;

 protected:
  static inline constinit std::atomic<uint64_t> made_ = 0;
  const uint64_t id_ = ++made_;
  std::atomic<uint64_t> written_ = 0, reached_ = 0;
};

}  // namespace coxa
