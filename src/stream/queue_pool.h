// A device's hardware queues, and which timeline has each.
//
// A queue serves one timeline until it has run all that it was given, so no work ever sits behind another stream's.
// Each priority has a pool of GPU_MAX_HW_QUEUES, as have the streams with a mask, and the few queues in which waits sit
// do not count. When a pool is short, timelines take turns. It grows only when nothing in it has moved for a long
// while, since the running kernels may be waiting for one that has no queue.
#pragma once

#include <unordered_map>

#include "stream/scheduler.h"
#include "stream/timeline.h"

namespace coxa {

// Locks are taken timeline first, pool second; under the pool's lock, timelines are only ever tried.
class QueuePool {
 public:
  explicit QueuePool(const Device& device) : device_(device) {}

  // These are for a timeline that the caller has locked.
  //
  // Gives it a queue, or else puts it in line and feeds it once it has one.
  bool lend(Timeline& timeline);
  // Lets its queue wait, and gives it one if need be; unless too many do, or none is free.
  bool let_stall(Timeline& timeline);
  // Takes the queue of one that is idle, and whose stream is gone. The caller has a reference to it.
  void take_back(Timeline& timeline);
  // A listed timeline is kept alive. Whoever unlists it has another reference.
  void list(Timeline& timeline);
  void unlist(Timeline& timeline);

  // Every timeline that may have unfinished work.
  std::vector<Ref<Timeline>> busy_timelines();
  // The address of one of the device's queues. It makes the first if need be.
  Result<uint64_t> any_queue();

 private:
  using Clock = Scheduler::Clock;

  struct Pool {
    Fifo<Ref<Timeline>> line;
    size_t granted = 0;  // the size that it may have for lack of progress
    Clock::time_point waiting_since, moved_at;
    uint64_t packets_taken = 0;
  };
  struct Loan {
    hsa::Queue* queue;
    Pool* pool;
    Ref<Timeline> borrower;
    Ref<Marker> watched;  // its fall frees the queue
  };

  Pool& pool_for(const hsa::QueueOptions& options) {
    return pools_[options.cu_mask.empty() ? options.priority + 1 : 3];
  }

  // These need the pool's lock.
  bool try_lend(Timeline& timeline, bool to_stall);
  bool serves(const Loan& loan, const Pool& pool) const;
  bool may_grow(const Pool& pool, bool to_stall);
  Result<Loan*> add_queue(const hsa::QueueOptions& options);
  bool reclaim(Loan& loan);
  static Ref<Timeline> end_loan(Loan& loan);  // and the borrower's
  size_t count_stalled(const Pool* pool);
  bool grow_if_stuck(Pool& pool);
  void serve_later(Clock::duration delay);

  // On the scheduler's thread, while any timeline is in line.
  void serve();
  bool serve_first(Pool& pool);
  void ask_back(size_t loan, bool needed, bool yielding);

  const Device& device_;
  std::atomic<uint64_t> first_queue_ = 0;

  std::mutex mutex_;
  std::array<Pool, 4> pools_;
  std::vector<Loan> loans_;
  std::unordered_map<Timeline*, Ref<Timeline>> listed_;
  std::vector<Ref<Timeline>> displaced_;  // they lost their queues, and have yet to retire
  std::optional<Clock::time_point> next_service_;
  Clock::time_point refused_at_;
  int refusals_ = 0;  // by the driver, since it last gave a queue
};

}  // namespace coxa
