#include "softgpu/queue/job.h"

#include <algorithm>

#include "softgpu/queue/kernel_code.h"

namespace coxa::softgpu {
namespace {

using State = isa::Workgroup::State;

constexpr uint32_t kSliceInstructions = 20'000;

// Counted in the widest waves and with no regard to registers or LDS, so it is never below hardware's figure.
uint64_t resident_limit(const Gpu& gpu, const hsa_kernel_dispatch_packet_t& packet) {
  const uint64_t size = uint64_t{packet.workgroup_size_x} * packet.workgroup_size_y * packet.workgroup_size_z;
  return divide_up(gpu.resident_waves(), divide_up(size, 64));
}

std::unique_ptr<check::DispatchCheck> start_check(const Gpu& gpu, const hsa_kernel_dispatch_packet_t& packet) {
  return check::is_checking() ? check::start_dispatch(packet, uses_wave32(gpu, packet.kernel_object)) : nullptr;
}

isa::Dispatch observed(isa::Dispatch dispatch, isa::DispatchObserver* observer) {
  dispatch.observer = observer;
  return dispatch;
}

}  // namespace

Job::Job(Gpu& gpu, const isa::Dispatch& dispatch)
    : gpu_(gpu),
      check_(start_check(gpu, dispatch.packet)),
      launch_(gpu.engine->prepare(observed(dispatch, check_.get()))),
      count_(launch_->workgroup_count()),
      resident_limit_(resident_limit(gpu, dispatch.packet)),
      ended_(count_ == 0) {}

Job::~Job() {
  for (std::unique_ptr<isa::Workgroup>& workgroup : parked_) gpu_.return_workgroup(std::move(workgroup));
}

uint64_t Job::demand() const {
  if (ended()) return 0;
  const std::scoped_lock lock(mutex_);
  return parked_.size() + std::min(count_ - std::min(next_.load(), count_), resident_limit_ - resident_);
}

bool Job::start_next(isa::Workgroup& workgroup) {
  const uint64_t index = next_.fetch_add(1, std::memory_order_relaxed);
  if (index < count_) workgroup.start(*launch_, index);
  return index < count_;
}

std::unique_ptr<isa::Workgroup> Job::take_turn() {
  std::unique_lock lock(mutex_);
  const bool may_start = resident_ < resident_limit_ && next_ < count_;
  resume_next_ = !resume_next_;
  if (!parked_.empty() && (resume_next_ || !may_start)) {
    std::unique_ptr<isa::Workgroup> workgroup = std::move(parked_.front());
    parked_.pop_front();
    return workgroup;
  }
  if (!may_start) return nullptr;
  ++resident_;
  lock.unlock();
  std::unique_ptr<isa::Workgroup> workgroup = gpu_.take_workgroup();
  if (start_next(*workgroup)) return workgroup;
  end_turn(std::move(workgroup), State::done, 0);
  return nullptr;
}

// Short workgroups follow one another in the same slot, with no lock taken.
State Job::run_in_place(isa::Workgroup& workgroup, uint64_t deadline, uint64_t& finished) {
  for (;;) {
    // In strict mode workgroups overtake one another, and are interrupted anywhere.
    std::optional<Dice>& dice = gpu_.dice;
    if (dice && dice->one_in(3)) return State::preempted;
    const State state = workgroup.run(dice ? kSliceInstructions >> dice->below(10) : kSliceInstructions);
    if (state != State::done) return state;
    ++finished;
    if (next_.load(std::memory_order_relaxed) >= count_ || ended() || system_nanoseconds() >= deadline) return state;
    if (!start_next(workgroup)) return state;
  }
}

void Job::end_turn(std::unique_ptr<isa::Workgroup> workgroup, State state, uint64_t finished) {
  const std::scoped_lock lock(mutex_);
  finished_ += finished;
  if (state == State::faulted && !ended()) fault_ = workgroup->fault();
  if (state == State::faulted || finished_ == count_) ended_.store(true, std::memory_order_release);
  if (state == State::preempted || state == State::waiting) {
    parked_.insert(gpu_.dice && gpu_.dice->one_in(2) ? parked_.begin() : parked_.end(), std::move(workgroup));
  } else {
    --resident_;
    gpu_.return_workgroup(std::move(workgroup));
  }
}

Job::Turn Job::run(uint64_t deadline) {
  Turn turn = Turn::idle;
  // Sleepers come back at once, so give up when each may have had its go.
  for (uint64_t sleepers = 0; !ended() && (sleepers == 0 || sleepers < demand());) {
    std::unique_ptr<isa::Workgroup> workgroup = take_turn();
    if (!workgroup) break;
    uint64_t finished = 0;
    const State state = run_in_place(*workgroup, deadline, finished);
    end_turn(std::move(workgroup), state, finished);
    const bool slept = state == State::waiting && finished == 0;
    sleepers += slept;
    turn = std::max(turn, slept ? Turn::waited : Turn::worked);
    if (ended() || system_nanoseconds() >= deadline) break;
  }
  return turn;
}

}  // namespace coxa::softgpu
