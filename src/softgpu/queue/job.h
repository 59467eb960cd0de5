// A running dispatch: which of its workgroups are resident, and whose turn it is.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "softgpu/check/checker.h"
#include "softgpu/driver/gpu.h"

namespace coxa::softgpu {

// Workgroups start roughly in order. One that outlasts its slice is parked, and parked ones take turns with new ones
// until as many are resident as the GPU has room for. So every workgroup that hardware would keep resident makes
// progress. Any thread may call.
class Job {
 public:
  enum class Turn : uint8_t {
    idle,    // there was nothing to run
    waited,  // every workgroup that ran went to sleep
    worked,
  };

  Job(Gpu& gpu, const isa::Dispatch& dispatch, bool wave32);
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const isa::Launch& launch() const { return *launch_; }

  check::DispatchCheck* check() const { return check_.get(); }

  // Runs workgroups until about `deadline`, in system nanoseconds. Call it inside a grace period's section.
  Turn run(uint64_t deadline);

  // Roughly how many more threads could be running its workgroups now.
  uint64_t demand() const;

  // Whether it has finished, faulted or been cancelled. What the workgroups wrote is then visible to the caller.
  bool ended() const { return ended_.load(std::memory_order_acquire); }
  void cancel() { ended_ = true; }

  // Valid once it has ended.
  const std::optional<isa::Fault>& fault() const { return fault_; }

 private:
  // Consecutive workgroups for one thread to run, which keeps its memory accesses together. If one of them is parked,
  // the rest are handed back.
  struct Batch {
    uint64_t next = 0, end = 0;
  };

  Batch claim();  // needs the lock
  std::unique_ptr<isa::Workgroup> take_turn(Batch& batch);
  isa::Workgroup::State run_in_place(isa::Workgroup& workgroup, Batch& batch, uint64_t deadline, uint64_t& finished);
  void end_turn(std::unique_ptr<isa::Workgroup> workgroup, Batch rest, isa::Workgroup::State state, uint64_t finished);

  Gpu& gpu_;
  const std::unique_ptr<check::DispatchCheck> check_;  // null unless it is being checked
  const std::unique_ptr<isa::Launch> launch_;
  const uint64_t count_;
  const uint64_t resident_limit_;
  std::atomic<bool> ended_;

  mutable std::mutex mutex_;
  uint64_t next_ = 0;  // the first that has never been claimed
  std::vector<Batch> handed_back_;
  uint64_t unclaimed_ = count_;
  uint64_t batch_size_ = 1;
  std::list<std::unique_ptr<isa::Workgroup>> parked_;
  uint64_t resident_ = 0;
  uint64_t finished_ = 0;
  bool resume_next_ = false;
  std::optional<isa::Fault> fault_;
};

}  // namespace coxa::softgpu
