#include "stream/queue_pool.h"

#include <algorithm>

#include "base/background.h"
#include "base/settings.h"
#include "hsa/fault.h"

namespace coxa {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestSleep = 1s;
// A device that gives no queue at all is asked this often, a few milliseconds apart, before its work is given up.
constexpr int kMaxRefusals = 100;

bool is_blocked(const Ref<Marker>& awaited) { return awaited && !awaited->reached(); }

}  // namespace

void QueuePool::admit(Timeline& timeline) {
  if (timeline.queue_) timeline.feed_queue();
  if (timeline.held_.empty() || timeline.listed_as_held_) return;

  const std::scoped_lock lock(mutex_);
  if (!timeline.queue_) {
    if (held_.empty()) last_loan_ = Clock::now();  // patience counts from when someone began to wait
    if (lend(timeline)) timeline.feed_queue();
  }
  if (!timeline.held_.empty()) {
    timeline.listed_as_held_ = true;
    held_.emplace_back(&timeline);
    wake_feeder();
  }
}

std::vector<Ref<Timeline>> QueuePool::busy_timelines() {
  std::vector<Ref<Timeline>> busy;
  const std::scoped_lock lock(mutex_);
  for (const Loan& loan : loans_) {
    if (loan.borrower && !loan.borrower->idle()) busy.push_back(loan.borrower);
  }
  busy.insert(busy.end(), held_.begin(), held_.end());
  return busy;
}

Result<uint64_t> QueuePool::any_queue() {
  if (const uint64_t known = first_queue_.load(std::memory_order_acquire)) [[likely]]
    return known;
  const std::scoped_lock lock(mutex_);
  if (loans_.empty()) TRY(add_queue());
  return first_queue_.load();
}

Result<QueuePool::Loan*> QueuePool::add_queue() {
  Loan& loan = loans_.emplace_back(TRY(hsa::Queue::create(device_)));
  first_queue_.store(loans_.front().queue->address(), std::memory_order_release);
  return &loan;
}

bool QueuePool::lend(Timeline& timeline) {
  Loan* loan = reclaim_idle(timeline.options());
  if (!loan) {
    if (!may_grow(timeline)) return false;
    const Result<Loan*> created = add_queue();
    if (!created.ok()) {
      if (loans_.empty() && ++refusals_ == kMaxRefusals) hsa::report_fault(created.status());
      last_loan_ = Clock::now();
      return false;
    }
    loan = *created;
  }
  // Priority and mask are hints: work runs without them rather than not at all.
  (void)loan->queue->configure(timeline.options());
  loan->borrower = Ref(&timeline);
  timeline.queue_ = loan->queue;
  last_loan_ = Clock::now();
  return true;
}

QueuePool::Loan* QueuePool::reclaim_idle(const hsa::QueueOptions& options) {
  for (Loan& loan : loans_) {
    if (loan.queue->options() == options && reclaim(loan)) return &loan;
  }
  // Reconfiguring takes a system call, so streams that differ keep queues of their own while the limit allows.
  if (loans_.size() < settings().hardware_queues) return nullptr;
  const auto idle = std::ranges::find_if(loans_, [&](Loan& loan) { return reclaim(loan); });
  return idle == loans_.end() ? nullptr : &*idle;
}

bool QueuePool::reclaim(Loan& loan) {
  if (!loan.borrower) return true;
  Timeline& borrower = *loan.borrower;
  {
    const std::unique_lock lock(borrower.mutex_, std::try_to_lock);
    if (!lock) return false;
    borrower.advance();
    if (!borrower.idle()) return false;
    borrower.queue_ = nullptr;
    if (!borrower.retained_.empty()) {
      displaced_.push_back(loan.borrower);
      wake_feeder();
    }
  }
  loan.borrower = nullptr;
  return true;
}

// Each queue past the limit takes longer to get, so that many long kernels do not exhaust the device.
QueuePool::Clock::duration QueuePool::patience() const {
  const size_t spare = loans_.size() - std::min<size_t>(loans_.size(), settings().hardware_queues);
  return std::min<Clock::duration>(2ms * (1 + spare), 20ms);
}

bool QueuePool::may_grow(const Timeline& timeline) const {
  if (loans_.size() < settings().hardware_queues) return true;
  if (is_blocked(timeline.held_behind_)) return false;
  const auto running = std::ranges::count_if(loans_, [](const Loan& loan) {
    return loan.borrower && loan.borrower->stalls_until_.load(std::memory_order_relaxed) <= loan.borrower->reached();
  });
  return running == 0 || Clock::now() - last_loan_ >= patience();
}

void QueuePool::wake_feeder() {
  if (const Ref<Marker> news = std::move(news_)) news->complete();
  if (!std::exchange(feeding_, true)) run_in_background([this] { run_feeder(); });
}

// Adds what must happen before the timeline can go further to `awaited`. Returns whether it lacks only a queue.
bool QueuePool::feed(Timeline& timeline, std::vector<Ref<Marker>>& awaited) {
  const std::scoped_lock timeline_lock(timeline.mutex_);
  const std::scoped_lock lock(mutex_);
  timeline.advance();
  if (timeline.queue_ || (!timeline.held_.empty() && !is_blocked(timeline.held_behind_) && lend(timeline))) {
    timeline.feed_queue();
  }
  if (timeline.held_.empty()) {
    timeline.listed_as_held_ = false;
    std::erase(held_, Ref(&timeline));
  } else if (timeline.queue_) {
    if (!timeline.markers_.empty()) awaited.push_back(timeline.markers_.front());
  } else if (timeline.held_behind_ && !timeline.held_behind_->reached()) {
    awaited.push_back(timeline.held_behind_);
  } else {
    return true;
  }
  return false;
}

void QueuePool::run_feeder() {
  while (hsa::health().ok()) {
    const Result<Ref<Marker>> news = Marker::create(device_);
    std::unique_lock lock(mutex_);
    if (held_.empty() && displaced_.empty()) {
      news_ = nullptr;
      feeding_ = false;
      return;
    }
    std::vector<Ref<Marker>> awaited;
    if (news.ok()) awaited.push_back(news_ = *news);
    const std::vector<Ref<Timeline>> held = held_, displaced = std::exchange(displaced_, {});
    const Clock::duration patience_now = patience();
    lock.unlock();

    for (const Ref<Timeline>& timeline : displaced) timeline->retire();
    bool starved = false;
    for (const Ref<Timeline>& timeline : held) starved |= feed(*timeline, awaited);
    if (starved) {
      // A borrower is known to be idle only once a marker has passed.
      for (const Ref<Timeline>& borrower : busy_timelines()) {
        const Result<Ref<Marker>> marker = borrower->mark();
        if (marker.ok() && *marker) awaited.push_back(*marker);
      }
    }

    std::vector<const hsa::Signal*> signals;
    signals.reserve(awaited.size());
    for (const Ref<Marker>& marker : awaited) signals.push_back(&marker->signal());
    hsa::Signal::sleep_on_any(signals, starved || !news.ok() ? patience_now : kLongestSleep);
  }
}

}  // namespace coxa
