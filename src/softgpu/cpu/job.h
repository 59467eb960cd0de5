// A running dispatch: which of its workgroups are resident, and whose turn it is.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/spin_lock.h"
#include "softgpu/cpu/executor.h"
#include "softgpu/cpu/occupancy.h"
#include "softgpu/cpu/seeded_random.h"
#include "softgpu/cpu/worker_pool.h"
#include "softgpu/cpu/workgroup_pool.h"

namespace coxa::cpu {

// Workgroups start roughly in order, within each thread's share of the grid. One that outlasts its slice is parked.
// Parked ones are resumed in passes, oldest first, and new ones start only after a pass in which none has finished:
// then as many as are parked, while the GPU has room. So every workgroup that hardware would keep resident makes
// progress, and those that wait their turn at a lock or a flag leave in order, with no newcomer to join their line. Any
// thread may call run(), demand() and ended().
class Job final : public Execution, public std::enable_shared_from_this<Job> {
 public:
  // What the jobs of one engine share.
  struct Means {
    Executor& executor;
    WorkgroupPool& workgroups;
    Occupancy& occupancy;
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
  void cancel() override;
  const std::optional<Fault>& fault() const override { return fault_; }

  // Runs workgroups until about `deadline`, in system nanoseconds. Call it inside a grace period's section.
  Turn run(uint64_t deadline, size_t thread = 0);

  // Roughly how many more threads could be running its workgroups now.
  uint64_t demand() const;

  // Whether it has finished, faulted or been cancelled. What the workgroups wrote is then visible to the caller.
  bool ended() const { return ended_.load(std::memory_order_acquire); }

 private:
  // A place on the GPU, in the hands of one thread.
  struct Taken {
    std::unique_ptr<Workgroup> workgroup;
    Batch batch;       // to follow it, which keeps memory accesses together; handed back if it is parked
    uint64_t age = 0;  // its key among the parked; zero if it has never been one of them
    uint64_t finished = 0;
  };

  // These need the lock.
  uint64_t startable() const { return std::min(unclaimed_, share_.places() - std::min(resident_, share_.places())); }
  Batch claim(size_t thread);
  void time_batch(uint64_t workgroups, uint64_t nanoseconds);
  bool prefers_new();
  void offer_places();
  void end();

  void share_out();  // before any other thread knows of the job
  Taken take_turn(size_t thread);
  Workgroup::State run_in_place(Taken& taken, uint64_t deadline, size_t thread);
  void end_turn(Taken& taken, Workgroup::State state);

  const Means means_;
  const std::unique_ptr<DispatchObserver> observer_;  // null unless it is being watched
  const std::unique_ptr<Launch> launch_;
  const uint64_t count_;
  const uint64_t resident_limit_;
  std::atomic<bool> ended_;
  Occupancy::Share share_;
  bool solo_ = true;  // until it joins the pool

  mutable SpinLock mutex_;
  std::vector<Batch> shares_;  // of the threads, until a workgroup is parked
  std::vector<Batch> unshared_ = {{0, count_}};
  uint64_t unclaimed_ = count_;
  uint64_t batch_size_ = 1;
  uint64_t pace_ = 0;  // the nanoseconds that a workgroup of the last batch took; zero if that is not known
  std::map<uint64_t, std::unique_ptr<Workgroup>> parked_;  // in the order in which they were first parked
  uint64_t last_age_ = 0;
  uint64_t resumed_last_ = 0;  // in this pass; zero at its start
  uint64_t starts_due_ = 0;
  uint64_t fruitless_passes_ = 0;  // since a workgroup last finished
  uint64_t resident_ = 0;
  uint64_t finished_ = 0;
  std::optional<isa::Fault> fault_;
};

}  // namespace coxa::cpu
