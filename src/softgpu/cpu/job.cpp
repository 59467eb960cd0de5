#include "softgpu/cpu/job.h"

#include <algorithm>
#include "base/bits.h"
#include "softgpu/cpu/clock.h"
#include "softgpu/cpu/observer.h"

namespace coxa::cpu {
namespace {

using State = Workgroup::State;

constexpr uint32_t kSliceInstructions = 20'000;

// Batches grow until one takes this long. Towards the end they shrink, so that all threads finish together.
constexpr uint64_t kBatchNanoseconds = 25'000;
constexpr uint64_t kLastBatchNanoseconds = 3'000;
constexpr uint64_t kBatchesLeftPerThread = 4;

// A dispatch stays on the thread that starts it for as long as it seems likely to end within this.
constexpr uint64_t kSoloNanoseconds = 12'000;

// After this many, its workgroups may be waiting for some that have no place yet.
constexpr uint64_t kPassesBeforeInsisting = 8;

}  // namespace

Job::Job(const Means& means, const Dispatch& dispatch, std::unique_ptr<DispatchObserver> observer)
    : means_(means),
      observer_(std::move(observer)),
      launch_(means.executor.prepare(dispatch, observer_.get())),
      count_(launch_->workgroup_count()),
      resident_limit_(dispatch.resident_workgroups),
      ended_(count_ == 0),
      share_(means.occupancy, dispatch.workgroup_room) {}

Job::~Job() {
  for (auto& [age, workgroup] : parked_) means_.workgroups.give_back(std::move(workgroup));
}

// In strict mode the first turn waits for the rest of the round, so that later packets can overtake.
void Job::start() {
  offer_places();
  if (!means_.strict_random) run(system_nanoseconds() + 2 * kSoloNanoseconds);
  solo_ = false;
  if (ended()) return;
  share_out();
  means_.workers.add(shared_from_this());
}

bool Job::poll() {
  if (!ended()) return false;
  if (observer_ && !fault_) observer_->finish();
  return true;
}

void Job::cancel() {
  const std::scoped_lock lock(mutex_);
  end();
}

void Job::end() {
  means_.occupancy.requeue(share_, 0, 0);
  ended_.store(true, std::memory_order_release);
}

// Dispatches that wait get first pick of the places that hold no workgroup.
void Job::offer_places() { means_.occupancy.requeue(share_, resident_, std::min(resident_limit_, count_ - finished_)); }

uint64_t Job::demand() const {
  if (ended()) return 0;
  const std::scoped_lock lock(mutex_);
  return parked_.size() + startable();
}

void Job::time_batch(uint64_t workgroups, uint64_t nanoseconds) {
  constexpr uint64_t kFastestGrowth = 16;
  pace_ = 1 + nanoseconds / workgroups;
  batch_size_ = std::clamp<uint64_t>(kBatchNanoseconds / pace_, 1, kFastestGrowth * workgroups);
}

// Each thread takes the same part of every dispatch, and so finds the data of the last one in its own caches. That
// needs spare places, for the lowest workgroups to start in if later ones turn out to wait for them.
void Job::share_out() {
  const size_t threads = means_.workers.threads();
  if (pace_ == 0 || !parked_.empty() || unshared_.size() != 1 || share_.places() < 2 * threads) return;
  const uint64_t first = unshared_[0].next;
  for (size_t thread = 0; thread < threads; ++thread)
    shares_.push_back({std::max(first, count_ / threads * thread),
                       thread + 1 == threads ? count_ : std::max(first, count_ / threads * (thread + 1))});
  unshared_.clear();
}

// The lowest come first, so that a workgroup that waits for an earlier one never keeps it from a slot. A thread that
// has done its share helps with the end of the largest.
Batch Job::claim(size_t thread) {
  const uint64_t share = solo_ ? unclaimed_ : divide_up(unclaimed_, kBatchesLeftPerThread * means_.workers.threads());
  const uint64_t size = std::min(batch_size_, std::max(share, pace_ != 0 ? kLastBatchNanoseconds / pace_ : 0));
  Batch batch;
  if (unshared_.empty() && shares_[thread].size() == 0) {
    Batch& largest = *std::ranges::max_element(shares_, {}, &Batch::size);
    batch = {largest.end - std::min(size, largest.size()), largest.end};
    largest.end = batch.next;
  } else {
    Batch& source = unshared_.empty() ? shares_[thread] : *std::ranges::min_element(unshared_, {}, &Batch::next);
    batch = {source.next, source.next + std::min(size, source.size())};
    source.next = batch.end;
    std::erase_if(unshared_, [](const Batch& rest) { return rest.size() == 0; });
  }
  unclaimed_ -= batch.size();
  return batch;
}

// Some are parked. In strict mode new ones overtake them at random.
bool Job::prefers_new() {
  if (parked_.rbegin()->first <= resumed_last_) {
    resumed_last_ = 0;
    starts_due_ = parked_.size();
    if (++fruitless_passes_ % kPassesBeforeInsisting == 0) means_.occupancy.insist(share_);
  }
  return means_.strict_random ? means_.strict_random->one_in(2) : starts_due_ != 0;
}

Job::Taken Job::take_turn(size_t thread) {
  std::unique_lock lock(mutex_);
  if (!parked_.empty() && !(prefers_new() && startable() != 0)) {
    auto oldest = parked_.extract(parked_.upper_bound(resumed_last_));
    resumed_last_ = oldest.key();
    return {.workgroup = std::move(oldest.mapped()), .age = oldest.key()};
  }
  if (startable() == 0) return {};
  starts_due_ -= starts_due_ != 0;
  ++resident_;
  Taken taken = {.batch = claim(thread)};
  lock.unlock();
  taken.workgroup = means_.workgroups.take();
  taken.workgroup->start(*launch_, taken.batch.next++);
  return taken;
}

// Short workgroups follow one another in the same place. Within a batch, no lock is taken and no clock is read.
State Job::run_in_place(Taken& taken, uint64_t deadline, size_t thread) {
  Workgroup& workgroup = *taken.workgroup;
  Batch& batch = taken.batch;
  for (uint64_t batch_start = 0, finished_before = 0;;) {
    // In strict mode workgroups overtake one another, and are interrupted anywhere.
    SeededRandom* const random = means_.strict_random;
    if (random && random->one_in(3)) return State::preempted;
    Batch none;
    const uint64_t before = batch.next;
    const State state = random ? workgroup.run(kSliceInstructions >> random->below(10), none)
                               : workgroup.run(kSliceInstructions, batch);
    taken.finished += batch.next - before;
    if (state != State::done) return state;
    if (++taken.finished == count_ || taken.age != 0 || ended()) return state;
    if (batch.size() == 0) {
      const uint64_t now = system_nanoseconds();
      const std::scoped_lock lock(mutex_);
      if (batch_start != 0 && !random) time_batch(taken.finished - finished_before, now - batch_start);
      if (now >= deadline || unclaimed_ == 0 || (solo_ && pace_ != 0 && unclaimed_ > kSoloNanoseconds / pace_))
        return state;
      finished_before = taken.finished;
      batch = claim(thread);
      batch_start = now;
    }
    workgroup.start(*launch_, batch.next++);
  }
}

void Job::end_turn(Taken& taken, State state) {
  const std::scoped_lock lock(mutex_);
  if (taken.batch.size() != 0) {
    unshared_.push_back(taken.batch);
    unclaimed_ += taken.batch.size();
    batch_size_ = 1;
    pace_ = 0;
  }
  finished_ += taken.finished;
  if (state == State::faulted && !ended()) fault_ = taken.workgroup->fault();
  if (state == State::preempted || state == State::waiting) {
    parked_.emplace(taken.age != 0 ? taken.age : ++last_age_, std::move(taken.workgroup));
    std::ranges::copy_if(shares_, std::back_inserter(unshared_), [](const Batch& rest) { return rest.size() != 0; });
    shares_.clear();
  } else {
    --resident_;
    means_.workgroups.give_back(std::move(taken.workgroup));
    if (taken.age != 0) resumed_last_ = starts_due_ = 0;
  }
  if (state == State::faulted || finished_ == count_) {
    end();
  } else if (taken.finished != 0 && !ended()) {
    fruitless_passes_ = 0;
    offer_places();
  }
}

Turn Job::run(uint64_t deadline, size_t thread) {
  Turn turn = Turn::idle;
  // Sleepers come back at once, so give up when each may have had its go.
  for (uint64_t sleepers = 0; !ended() && (sleepers == 0 || sleepers < demand());) {
    Taken taken = take_turn(thread);
    if (!taken.workgroup) break;
    const State state = run_in_place(taken, deadline, thread);
    end_turn(taken, state);
    const bool slept = state == State::waiting && taken.finished == 0;
    sleepers += slept;
    turn = std::max(turn, slept ? Turn::waited : Turn::worked);
    if (ended() || (solo_ && state == State::done) || system_nanoseconds() >= deadline) break;
  }
  return turn;
}

}  // namespace coxa::cpu
