#include "stream/queue_pool.h"

#include <algorithm>

#include "base/settings.h"
#include "hsa/fault.h"
#include "stream/workers.h"

namespace coxa {
namespace {

using namespace std::chrono_literals;

// A GPU time-slices past about 24 queues, some of which are ROCR's. So from here on the pools share all that there are,
// and grow only after a far longer wait, up to the ceiling.
size_t many_queues() { return std::max<size_t>(20, settings().hardware_queues); }
size_t ceiling() { return std::max<size_t>(64, settings().hardware_queues); }
constexpr auto kPatience = 250ms, kPatienceWithMany = 3000ms;
// A timeline that has been in line for this long makes the others stop adding to their queues.
constexpr auto kTurn = 2ms;
constexpr auto kLookPeriod = 20ms;
// A device that gives no queue at all is asked this often, a turn apart, before its work is given up.
constexpr int kMaxRefusals = 100;

}  // namespace

bool QueuePool::lend(Timeline& timeline) {
  const std::scoped_lock lock(mutex_);
  Pool& pool = pool_for(timeline.options());
  if (pool.line.empty()) {
    if (try_lend(timeline, false)) return true;
    pool.waiting_since = pool.moved_at = Clock::now();
    serve_later({});
  }
  timeline.starving_ = true;
  pool.line.push(Ref(&timeline));
  return false;
}

bool QueuePool::let_stall(Timeline& timeline) {
  const std::scoped_lock lock(mutex_);
  if (!pool_for(timeline.options()).line.empty()) return false;
  if (count_stalled(nullptr) >= std::clamp<size_t>(settings().hardware_queues - 1, 1, 8)) return false;
  return timeline.may_stall_ = timeline.queue_ || try_lend(timeline, true);
}

void QueuePool::take_back(Timeline& timeline) {
  const std::scoped_lock lock(mutex_);
  Loan& loan = *std::ranges::find(loans_, timeline.queue_, &Loan::queue);
  end_loan(loan);
  if (next_service_) serve_later({});
}

Ref<Timeline> QueuePool::end_loan(Loan& loan) {
  loan.borrower->queue_ = nullptr;
  loan.borrower->may_stall_ = loan.borrower->yielding_ = false;
  loan.watched = nullptr;
  return std::move(loan.borrower);
}

void QueuePool::list(Timeline& timeline) {
  const std::scoped_lock lock(mutex_);
  listed_.emplace(&timeline, &timeline);
  timeline.listed_ = true;
}

void QueuePool::unlist(Timeline& timeline) {
  const std::scoped_lock lock(mutex_);
  timeline.listed_ = false;
  listed_.erase(&timeline);
}

std::vector<Ref<Timeline>> QueuePool::busy_timelines() {
  std::vector<Ref<Timeline>> busy;
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, timeline] : listed_) {
    if (!timeline->idle()) busy.push_back(timeline);
  }
  return busy;
}

Result<uint64_t> QueuePool::any_queue() {
  if (const uint64_t known = first_queue_.load(std::memory_order_acquire)) [[likely]]
    return known;
  const std::scoped_lock lock(mutex_);
  if (loans_.empty()) TRY(add_queue({}));
  return first_queue_.load();
}

Result<QueuePool::Loan*> QueuePool::add_queue(const hsa::QueueOptions& options) {
  Result<hsa::Queue*> queue = hsa::Queue::create(device_);
  refusals_ = queue.ok() ? 0 : refusals_ + 1;
  if (!queue.ok()) refused_at_ = Clock::now();
  if (loans_.empty() && refusals_ == kMaxRefusals) hsa::report_fault(queue.status());
  Loan& loan = loans_.emplace_back(TRY(std::move(queue)), &pool_for(options));
  // Priority and mask are hints: work runs without them rather than not at all.
  (void)loan.queue->configure(options);
  first_queue_.store(loans_.front().queue->address(), std::memory_order_release);
  return &loan;
}

bool QueuePool::serves(const Loan& loan, const Pool& pool) const {
  return loan.pool == &pool || loans_.size() >= many_queues() || refusals_ > 0;
}

bool QueuePool::may_grow(const Pool& pool, bool to_stall) {
  const size_t size = std::ranges::count(loans_, &pool, &Loan::pool);
  if (loans_.size() >= ceiling() ||
      (refusals_ > 0 && Clock::now() - refused_at_ < kTurn * std::min(refusals_, loans_.empty() ? 1 : 500)))
    return false;
  return size < pool.granted ||
         (loans_.size() < many_queues() && size < settings().hardware_queues + count_stalled(&pool) + to_stall);
}

// Changing a queue stops all of the GPU's, so its priority never changes, and its mask only as a last resort.
bool QueuePool::try_lend(Timeline& timeline, bool to_stall) {
  const hsa::QueueOptions& options = timeline.options();
  const Pool& pool = pool_for(options);
  const auto first_free = [&](const auto& suits) -> Loan* {
    const auto found = std::ranges::find_if(loans_, [&](Loan& loan) { return suits(loan) && reclaim(loan); });
    return found == loans_.end() ? nullptr : &*found;
  };
  Loan* loan = first_free([&](const Loan& each) { return each.queue->options() == options; });
  if (!loan && may_grow(pool, to_stall)) {
    if (const Result<Loan*> added = add_queue(options); added.ok()) loan = *added;
  }
  if (!loan) loan = first_free([&](const Loan& each) { return serves(each, pool); });
  if (!loan) return false;
  (void)loan->queue->configure({loan->queue->options().priority, options.cu_mask});
  loan->borrower = Ref(&timeline);
  timeline.queue_ = loan->queue;
  if (!std::exchange(timeline.listed_, true)) listed_.emplace(&timeline, &timeline);
  return true;
}

bool QueuePool::reclaim(Loan& loan) {
  if (!loan.borrower) return true;
  Timeline& borrower = *loan.borrower;
  const std::unique_lock lock(borrower.mutex_, std::try_to_lock);
  if (!lock) return false;
  borrower.advance();
  if (borrower.reached() < borrower.queued_) return false;

  if (!borrower.held_.empty()) {
    Scheduler::get().later({}, [timeline = loan.borrower] { timeline->resume(); });
  } else if (borrower.chunk_ && borrower.chunk_->size() > ArgumentChunk::kSizes[1]) {
    borrower.keep(*std::exchange(borrower.chunk_, nullptr));
  }
  // Retiring may run the program's code.
  const auto retire_displaced = [this] {
    std::unique_lock own(mutex_);
    const std::vector<Ref<Timeline>> displaced = std::exchange(displaced_, {});
    own.unlock();
    for (const Ref<Timeline>& timeline : displaced) timeline->retire();
  };
  if (displaced_.empty()) Scheduler::get().later(kLookPeriod, [=] { run_on_worker(retire_displaced); });
  displaced_.push_back(end_loan(loan));
  return true;
}

// Of one pool, or of all. A queue whose waits are over loses its right to wait.
size_t QueuePool::count_stalled(const Pool* pool) {
  return std::ranges::count_if(loans_, [&](const Loan& loan) {
    if (!loan.borrower || !loan.borrower->may_stall_ || (pool && loan.pool != pool)) return false;
    Timeline& borrower = *loan.borrower;
    const std::unique_lock lock(borrower.mutex_, std::try_to_lock);
    if (lock) borrower.advance();
    return !lock || (borrower.may_stall_ = !borrower.stalls_.empty());
  });
}

// Each step doubles what the pool has beyond its usual size.
bool QueuePool::grow_if_stuck(Pool& pool) {
  uint64_t taken = 0;
  for (const Loan& loan : loans_) taken += serves(loan, pool) ? loan.queue->taken() : 0;
  if (std::exchange(pool.packets_taken, taken) != taken) pool.moved_at = Clock::now();
  const bool has_many = loans_.size() >= many_queues();
  if (Clock::now() - pool.moved_at < (has_many ? kPatienceWithMany : kPatience)) return false;
  const size_t size = std::ranges::count(loans_, &pool, &Loan::pool);
  const size_t step =
      std::max<size_t>(size - std::min<size_t>(size, settings().hardware_queues + count_stalled(&pool)), 1);
  pool.granted = size + std::min(step, has_many ? step : many_queues() - loans_.size());
  return true;
}

void QueuePool::serve_later(Clock::duration delay) {
  const Clock::time_point when = Clock::now() + delay;
  if (next_service_ && *next_service_ <= when) return;
  next_service_ = when;
  Scheduler::get().later(delay, [this] { serve(); });
}

bool QueuePool::serve_first(Pool& pool) {
  std::unique_lock lock(mutex_);
  if (pool.line.empty()) return false;
  const Ref<Timeline> first = pool.line.front();
  lock.unlock();
  const std::scoped_lock timeline_lock(first->mutex_);
  lock.lock();
  if (!try_lend(*first, false)) return false;
  pool.line.pop();
  pool.moved_at = Clock::now();
  if (pool.line.empty()) pool.granted = 0;
  first->starving_ = false;
  lock.unlock();
  first->flush();
  return true;
}

// Makes sure that the pool will learn when a queue falls idle, if it is needed.
void QueuePool::ask_back(size_t index, bool needed, bool yielding) {
  std::unique_lock lock(mutex_);
  const Ref<Timeline> borrower = loans_[index].borrower;
  lock.unlock();
  if (!borrower) return;
  const std::scoped_lock timeline_lock(borrower->mutex_);
  if (!borrower->queue_) return;
  borrower->advance();
  borrower->yielding_ = yielding;
  borrower->flush();
  lock.lock();
  Ref<Marker>& watched = loans_[index].watched;
  if (!needed || (watched && !watched->reached())) return;
  if (borrower->reached() >= borrower->queued_) return serve_later({});
  watched = borrower->seal();
  if (watched)
    Scheduler::get().when_reached(watched, [this] {
      const std::scoped_lock own(mutex_);
      serve_later({});
    });
}

void QueuePool::serve() {
  if (!hsa::health().ok()) return;
  std::unique_lock lock(mutex_);
  if (!next_service_ || *next_service_ > Clock::now()) return;  // an earlier one took its place
  next_service_.reset();
  lock.unlock();
  for (Pool& pool : pools_) {
    while (serve_first(pool)) {
    }
  }

  lock.lock();
  std::vector<std::pair<bool, bool>> wanted(loans_.size());
  for (Pool& pool : pools_) {
    if (pool.line.empty()) continue;
    // A kernel may also be waiting for one that its own timeline has kept back.
    const bool is_stuck = grow_if_stuck(pool);
    const bool is_overdue = Clock::now() - pool.waiting_since >= kTurn;
    for (size_t index = 0; index < loans_.size(); ++index) {
      if (serves(loans_[index], pool)) wanted[index] = {true, is_overdue && !is_stuck};
    }
    serve_later(may_grow(pool, false) ? 0ms : is_overdue && !loans_.empty() ? kLookPeriod : kTurn);
  }
  lock.unlock();
  for (size_t index = 0; index < wanted.size(); ++index) ask_back(index, wanted[index].first, wanted[index].second);
}

}  // namespace coxa
