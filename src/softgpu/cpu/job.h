// A running dispatch: which of its workgroups are resident, and whose turn it is.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>
#include "softgpu/cpu/executor.h"
#include "softgpu/cpu/seeded_random.h"
#include "softgpu/cpu/worker_pool.h"
#include "softgpu/cpu/workgroup_pool.h"

namespace coxa::cpu {

// Workgroups start roughly in order. One that outlasts its slice is parked, and parked ones take turns with new ones
// until as many are resident as the GPU has room for. So every workgroup that hardware would keep resident makes
// progress. Any thread may call run(), demand() and ended().
class Job final : public Execution, public std::enable_shared_from_this<Job> {
 public:
  // What the jobs of one engine share.
  struct Means {
    Executor& executor;
    WorkgroupPool& workgroups;
    WorkerPool& workers;
    SeededRandom* strict_random;
  };

  Job(const Means& means, const Dispatch& dispatch, std::unique_ptr<DispatchObserver> observer);
  ~Job() override;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const char* engine() const override { return launch_->engine(); }
  void start() override;
  bool poll() override;
  void cancel() override { ended_ = true; }
  const std::optional<Fault>& fault() const override { return fault_; }

  // Runs workgroups until about `deadline`, in system nanoseconds. Call it inside a grace period's section.
  Turn run(uint64_t deadline);

  // Roughly how many more threads could be running its workgroups now.
  uint64_t demand() const;

  // Whether it has finished, faulted or been cancelled. What the workgroups wrote is then visible to the caller.
  bool ended() const { return ended_.load(std::memory_order_acquire); }

 private:
  // Consecutive workgroups for one thread to run, which keeps its memory accesses together. If one of them is parked,
  // the rest are handed back.
  struct Batch {
    uint64_t next = 0, end = 0;
  };

  Batch claim();  // needs the lock
  std::unique_ptr<Workgroup> take_turn(Batch& batch);
  Workgroup::State run_in_place(Workgroup& workgroup, Batch& batch, uint64_t deadline, uint64_t& finished);
  void end_turn(std::unique_ptr<Workgroup> workgroup, Batch rest, Workgroup::State state, uint64_t finished);

  const Means means_;
  const std::unique_ptr<DispatchObserver> observer_;  // null unless it is being watched
  const std::unique_ptr<Launch> launch_;
  const uint64_t count_;
  const uint64_t resident_limit_;
  std::atomic<bool> ended_;

  mutable std::mutex mutex_;
  uint64_t next_ = 0;  // the first that has never been claimed
  std::vector<Batch> handed_back_;
  uint64_t unclaimed_ = count_;
  uint64_t batch_size_ = 1;
  std::list<std::unique_ptr<Workgroup>> parked_;
  uint64_t resident_ = 0;
  uint64_t finished_ = 0;
  bool resume_next_ = false;
  std::optional<isa::Fault> fault_;
};

}  // namespace coxa::cpu
