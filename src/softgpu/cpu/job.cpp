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
  if (!means_.strict_random) run(system_nanoseconds() + kFirstTurnNanoseconds);
  if (!ended()) means_.workers.add(shared_from_this());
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

// Some are parked. In strict mode new ones overtake them at random.
bool Job::prefers_new() {
  if (parked_.rbegin()->first <= resumed_last_) {
    resumed_last_ = 0;
    starts_due_ = parked_.size();
    if (++fruitless_passes_ % kPassesBeforeInsisting == 0) means_.occupancy.insist(share_);
  }
  return means_.strict_random ? means_.strict_random->one_in(2) : starts_due_ != 0;
}

Job::Taken Job::take_turn() {
  std::unique_lock lock(mutex_);
  if (!parked_.empty() && !(prefers_new() && startable() != 0)) {
    auto oldest = parked_.extract(parked_.upper_bound(resumed_last_));
    resumed_last_ = oldest.key();
    return {.workgroup = std::move(oldest.mapped()), .age = oldest.key()};
  }
  if (startable() == 0) return {};
  starts_due_ -= starts_due_ != 0;
  ++resident_;
  Taken taken = {.batch = claim()};
  lock.unlock();
  taken.workgroup = means_.workgroups.take();
  taken.workgroup->start(*launch_, taken.batch.next++);
  return taken;
}

// Short workgroups follow one another in the same place. Within a batch, no lock is taken and no clock is read.
State Job::run_in_place(Taken& taken, uint64_t deadline) {
  Workgroup& workgroup = *taken.workgroup;
  Batch& batch = taken.batch;
  for (uint64_t batch_start = 0;;) {
    // In strict mode workgroups overtake one another, and are interrupted anywhere.
    SeededRandom* const random = means_.strict_random;
    if (random && random->one_in(3)) return State::preempted;
    const State state = workgroup.run(random ? kSliceInstructions >> random->below(10) : kSliceInstructions);
    if (state != State::done) return state;
    if (++taken.finished == count_ || taken.age != 0 || ended()) return state;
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

void Job::end_turn(Taken& taken, State state) {
  const std::scoped_lock lock(mutex_);
  if (taken.batch.next != taken.batch.end) {
    handed_back_.push_back(taken.batch);
    unclaimed_ += taken.batch.end - taken.batch.next;
    batch_size_ = 1;
  }
  finished_ += taken.finished;
  if (state == State::faulted && !ended()) fault_ = taken.workgroup->fault();
  if (state == State::preempted || state == State::waiting) {
    parked_.emplace(taken.age != 0 ? taken.age : ++last_age_, std::move(taken.workgroup));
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

Turn Job::run(uint64_t deadline) {
  Turn turn = Turn::idle;
  // Sleepers come back at once, so give up when each may have had its go.
  for (uint64_t sleepers = 0; !ended() && (sleepers == 0 || sleepers < demand());) {
    Taken taken = take_turn();
    if (!taken.workgroup) break;
    const State state = run_in_place(taken, deadline);
    end_turn(taken, state);
    const bool slept = state == State::waiting && taken.finished == 0;
    sleepers += slept;
    turn = std::max(turn, slept ? Turn::waited : Turn::worked);
    if (ended() || system_nanoseconds() >= deadline) break;
  }
  return turn;
}

}  // namespace coxa::cpu
