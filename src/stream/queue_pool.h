// A device's hardware queues, and which timeline has each.
//
// A queue serves one timeline until that is idle, so no work ever sits behind another stream's. GPU_MAX_HW_QUEUES is
// a soft limit. Past it a timeline's packets are held on the host for a while, then it gets a new queue all the same,
// because the running work may be waiting for it.
//
// Locks are taken timeline first, pool second; under the pool's lock, timelines are only ever tried.
#pragma once

#include <vector>

#include "base/time.h"
#include "stream/timeline.h"

namespace coxa {

class QueuePool {
 public:
  explicit QueuePool(const Device& device) : device_(device) {}

  // Moves a locked timeline's held packets into a queue: now if it can, otherwise from the feeder.
  void admit(Timeline& timeline);

  // Every timeline that may have unfinished work.
  std::vector<Ref<Timeline>> busy_timelines();
  // The address of one of the device's queues. It makes the first if need be.
  Result<uint64_t> any_queue();

 private:
  using Clock = std::chrono::steady_clock;
  struct Loan {
    hsa::Queue* queue;
    Ref<Timeline> borrower;
  };

  // These need the pool's lock.
  Result<Loan*> add_queue();
  bool lend(Timeline& timeline);
  Loan* reclaim_idle(const hsa::QueueOptions& options);
  bool reclaim(Loan& loan);
  bool may_grow(const Timeline& timeline) const;
  Clock::duration patience() const;
  void wake_feeder();

  // The feeder: a thread that runs while there are held or displaced timelines.
  void run_feeder();
  bool feed(Timeline& timeline, std::vector<Ref<Marker>>& awaited);

  const Device& device_;
  std::atomic<uint64_t> first_queue_ = 0;
  std::mutex mutex_;
  std::vector<Loan> loans_;
  std::vector<Ref<Timeline>> held_;
  std::vector<Ref<Timeline>> displaced_;  // they lost their queues before dropping what they retained
  Clock::time_point last_loan_;
  int refusals_ = 0;
  bool feeding_ = false;
  Ref<Marker> news_;  // reached when the feeder should look again
};

}  // namespace coxa
