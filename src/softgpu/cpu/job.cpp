#include "softgpu/cpu/job.h"

#include <algorithm>
#include "base/bits.h"
#include "softgpu/cpu/clock.h"
#include "softgpu/cpu/observer.h"

namespace coxa::cpu {
namespace {

using State = Workgroup::State;

constexpr uint32_t kSliceInstructions = 20'000;

// Batches grow until one takes this long.
constexpr uint64_t kBatchNanoseconds = 25'000;

// A dispatch that ends within this runs wholly on the thread that starts it.
constexpr uint64_t kFirstTurnNanoseconds = 30'000;

}  // namespace

Job::Job(const Means& means, const Dispatch& dispatch, std::unique_ptr<DispatchObserver> observer)
    : means_(means),
      observer_(std::move(observer)),
      launch_(means.executor.prepare(dispatch, observer_.get())),
      count_(launch_->workgroup_count()),
      resident_limit_(dispatch.resident_workgroups),
      ended_(count_ == 0) {}

Job::~Job() {
  for (std::unique_ptr<Workgroup>& workgroup : parked_) means_.workgroups.give_back(std::move(workgroup));
}

// In strict mode the first turn waits for the rest of the round, so that later packets can overtake.
void Job::start() {
  if (!means_.strict_random) run(system_nanoseconds() + kFirstTurnNanoseconds);
  if (!ended()) means_.workers.add(shared_from_this());
}

bool Job::poll() {
  if (!ended()) return false;
  if (observer_ && !fault_) observer_->finish();
  return true;
}

uint64_t Job::demand() const {
  if (ended()) return 0;
  const std::scoped_lock lock(mutex_);
  return parked_.size() + std::min(unclaimed_, resident_limit_ - resident_);
}

// The lowest come first, so that a workgroup that waits for an earlier one never keeps it from a slot. Batches shrink
// towards the end, so that all threads finish together.
Job::Batch Job::claim() {
  constexpr uint64_t kLeastBatchesLeft = 64;
  const uint64_t size = std::min(batch_size_, divide_up(unclaimed_, kLeastBatchesLeft));
  Batch batch = {next_, next_ + size};
  if (handed_back_.empty()) {
    next_ = batch.end;
  } else {
    const auto lowest = std::ranges::min_element(handed_back_, {}, &Batch::next);
    batch = {lowest->next, std::min(lowest->next + size, lowest->end)};
    lowest->next = batch.end;
    if (lowest->next == lowest->end) handed_back_.erase(lowest);
  }
  unclaimed_ -= batch.end - batch.next;
  return batch;
}

std::unique_ptr<Workgroup> Job::take_turn(Batch& batch) {
  std::unique_lock lock(mutex_);
  const bool may_start = resident_ < resident_limit_ && unclaimed_ != 0;
  resume_next_ = !resume_next_;
  if (!parked_.empty() && (resume_next_ || !may_start)) {
    std::unique_ptr<Workgroup> workgroup = std::move(parked_.front());
    parked_.pop_front();
    return workgroup;
  }
  if (!may_start) return nullptr;
  ++resident_;
  batch = claim();
  lock.unlock();
  std::unique_ptr<Workgroup> workgroup = means_.workgroups.take();
  workgroup->start(*launch_, batch.next++);
  return workgroup;
}

// Short workgroups follow one another in the same slot. Within a batch, no lock is taken and no clock is read.
State Job::run_in_place(Workgroup& workgroup, Batch& batch, uint64_t deadline, uint64_t& finished) {
  for (uint64_t batch_start = 0;;) {
    // In strict mode workgroups overtake one another, and are interrupted anywhere.
    SeededRandom* const random = means_.strict_random;
    if (random && random->one_in(3)) return State::preempted;
    const State state = workgroup.run(random ? kSliceInstructions >> random->below(10) : kSliceInstructions);
    if (state != State::done) return state;
    if (++finished == count_ || ended()) return state;
    if (batch.next == batch.end) {
      const uint64_t now = system_nanoseconds();
      const std::scoped_lock lock(mutex_);
      if (now >= deadline || unclaimed_ == 0) return state;
      if (batch_start != 0 && !random)
        batch_size_ =
            now - batch_start < kBatchNanoseconds ? std::min(2 * batch_size_, count_) : divide_up(3 * batch_size_, 4);
      batch = claim();
      batch_start = now;
    }
    workgroup.start(*launch_, batch.next++);
  }
}

void Job::end_turn(std::unique_ptr<Workgroup> workgroup, Batch rest, State state, uint64_t finished) {
  const std::scoped_lock lock(mutex_);
  if (rest.next != rest.end) {
    handed_back_.push_back(rest);
    unclaimed_ += rest.end - rest.next;
    batch_size_ = 1;
  }
  finished_ += finished;
  if (state == State::faulted && !ended()) fault_ = workgroup->fault();
  if (state == State::faulted || finished_ == count_) ended_.store(true, std::memory_order_release);
  if (state == State::preempted || state == State::waiting) {
    parked_.insert(means_.strict_random && means_.strict_random->one_in(2) ? parked_.begin() : parked_.end(),
                   std::move(workgroup));
  } else {
    --resident_;
    means_.workgroups.give_back(std::move(workgroup));
  }
}

Turn Job::run(uint64_t deadline) {
  Turn turn = Turn::idle;
  // Sleepers come back at once, so give up when each may have had its go.
  for (uint64_t sleepers = 0; !ended() && (sleepers == 0 || sleepers < demand());) {
    Batch batch;
    std::unique_ptr<Workgroup> workgroup = take_turn(batch);
    if (!workgroup) break;
    uint64_t finished = 0;
    const State state = run_in_place(*workgroup, batch, deadline, finished);
    end_turn(std::move(workgroup), batch, state, finished);
    const bool slept = state == State::waiting && finished == 0;
    sleepers += slept;
    turn = std::max(turn, slept ? Turn::waited : Turn::worked);
    if (ended() || system_nanoseconds() >= deadline) break;
  }
  return turn;
}

}  // namespace coxa::cpu
