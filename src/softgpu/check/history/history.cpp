#include "softgpu/check/history/history.h"

#include <algorithm>

namespace coxa::check {

struct History::Lease {
  const Operations& operations;
  const uint32_t operation;
  const Knowledge predecessors;
  const bool writes;
  const void* const holder;

  SpinLock lock;                                  // for the journal
  std::optional<Journal> journal{std::in_place};  // nothing once the lease has ended
};

History::History(uint64_t base, uint64_t size, bool starts_written)
    : written(size, starts_written, Users::many), base_(base), size_(size), shadow_(size, Users::many) {}

void History::add_user(const User& user, bool writes) {
  users_.add_whole(user.operations, user.operation);
  if (writes) writers_.add_whole(user.operations, user.operation);
}

std::shared_ptr<History::Lease> History::lease(const User& user, bool writes, const void* holder) {
  const std::scoped_lock lock(mutex_);
  for (auto held = leases_.rbegin(); held != leases_.rend() && (*held)->operation == user.operation; ++held)
    if ((*held)->holder == holder && (*held)->writes == writes) return *held;
  const bool joins_writer = writes && sole_writer_ == user.operation;
  if (!joins_writer && !user.predecessors.has_wholes_of(writes ? users_ : writers_)) return nullptr;

  add_user(user, writes);
  if (writes) {
    sole_writer_ = user.operation;
    if (!claims_) claims_.emplace(base_, size_);
    written.extend_prefix();
  }
  return leases_.emplace_back(
      std::make_shared<Lease>(user.operations, user.operation, user.predecessors, writes, holder));
}

// Of two writes that overlap, one fails to claim and ends the other's lease. So both come to the shadow.
bool History::note(Lease& lease, const Moment& moment, const Footprint& print) {
  if (lease.writes && !claims_->add(lease.operation, print)) return false;
  const std::scoped_lock lock(lease.lock);
  if (lease.journal) lease.journal->add(moment, lease.writes, print);
  return lease.journal.has_value();
}

void History::end_leases() {
  sole_writer_ = 0;
  for (; !leases_.empty(); leases_.pop_front()) {
    Lease& lease = *leases_.front();
    const std::scoped_lock lock(lease.lock);
    lease.journal->replay(shadow_, base_, lease.operations, lease.predecessors);
    lease.journal.reset();
  }
}

Shadow& History::shadow_for(const User& user, bool writes) {
  const std::scoped_lock lock(mutex_);
  end_leases();
  add_user(user, writes);
  written.extend_prefix();
  return shadow_;
}

bool History::is_wholly_before(const Knowledge& known) {
  const std::scoped_lock lock(mutex_);
  return known.has_wholes_of(users_);
}

const Shadow& History::settle() {
  const std::scoped_lock lock(mutex_);
  end_leases();
  return shadow_;
}

void History::forget(const Operations& operations, const Knowledge& retired) {
  const std::scoped_lock lock(mutex_);
  while (!leases_.empty() && retired.has_whole(operations, leases_.front()->operation)) leases_.pop_front();
}

void Backlog::add(uint32_t operation, const std::shared_ptr<History>& history) {
  const std::scoped_lock lock(mutex_);
  constexpr uint64_t kMostBytes = 1 << 30;
  auto earlier = histories_.rbegin();
  if (earlier == histories_.rend() || earlier->first != operation) allowed_ = Journal::kKeptBytes;
  for (; earlier != histories_.rend() && earlier->first == operation; ++earlier)
    if (earlier->second.lock() == history) return;
  allowed_ = std::min(allowed_ + 2 * history->size(), kMostBytes);
  histories_.emplace_back(operation, history);
}

template <class Test>
std::optional<std::shared_ptr<History>> Backlog::take_oldest(Test test) {
  const std::scoped_lock lock(mutex_);
  if (histories_.empty() || !test(histories_.front().first)) return std::nullopt;
  std::shared_ptr<History> history = histories_.front().second.lock();
  histories_.pop_front();
  return history;
}

void Backlog::forget(const Operations& operations, const Knowledge& retired) {
  while (const auto oldest = take_oldest([&](uint32_t operation) { return retired.has_whole(operations, operation); }))
    if (*oldest) (*oldest)->forget(operations, retired);
}

void Backlog::shrink() {
  while (const auto oldest =
             take_oldest([&](uint32_t) { return Journal::total_bytes() > allowed_ - Journal::kKeptBytes / 2; }))
    if (*oldest) (*oldest)->settle();
}

}  // namespace coxa::check
