#include "stream/scheduler.h"

#include <algorithm>

#include "hsa/fault.h"
#include "stream/workers.h"

namespace coxa {

Status Scheduler::start() {
  return start_thread("coxa-schedule", [this] { run(); });
}

void Scheduler::later(Clock::duration delay, Action action) {
  const std::scoped_lock lock(mutex_);
  timers_.emplace(Clock::now() + delay, std::move(action));
  wake();
}

void Scheduler::watch(const Ref<Marker>& marker, Action action, bool or_queued) {
  if (!marker) return later({}, std::move(action));
  const std::scoped_lock lock(mutex_);
  Watch& watch = watches_.try_emplace(marker.get(), marker).first->second;
  (or_queued ? watch.when_queued : watch.when_reached).push_back(std::move(action));
  // The marker's owner stores its source and then reads this flag, so one of the two activates it.
  marker->watched_ = true;
  const Marker::Source source = marker->source();
  if (source != Marker::Source::host_task && (source != Marker::Source::held || !hsa::health().ok())) activate(watch);
}

void Scheduler::activate(const Marker& marker) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = watches_.find(&marker); found != watches_.end()) activate(found->second);
}

void Scheduler::activate(Watch& watch) {
  if (!std::exchange(watch.active, true)) active_.push_back(&watch);
  wake();
}

void Scheduler::wake() {
  if (std::exchange(sleeping_, false)) hsa::Signal::end_sleep_on_any();
}

void Scheduler::collect_ready() {
  const bool faulted = !hsa::health().ok();
  if (faulted) {
    for (auto& [marker, watch] : watches_) {
      if (marker->source() == Marker::Source::held) activate(watch);
    }
  }
  std::erase_if(active_, [&](Watch* watch) {
    const bool reached = faulted || watch->marker->reached();
    if (reached || watch->marker->source() == Marker::Source::queued) {
      for (Action& action : std::exchange(watch->when_queued, {})) ready_.push(std::move(action));
    }
    if (reached) {
      for (Action& action : std::exchange(watch->when_reached, {})) ready_.push(std::move(action));
    }
    return watch->when_queued.empty() && watch->when_reached.empty() && watches_.erase(watch->marker.get());
  });
  while (!timers_.empty() && timers_.begin()->first <= Clock::now())
    ready_.push(std::move(timers_.extract(timers_.begin()).mapped()));
}

// A timeline's markers fall in order, so its first stands for them all.
std::vector<Ref<Marker>> Scheduler::next_to_fall() const {
  std::vector<Ref<Marker>> next;
  std::unordered_map<uint64_t, size_t> of_timeline;
  for (const Watch* watch : active_) {
    const Ref<Marker>& marker = watch->marker;
    const auto [known, is_new] = of_timeline.try_emplace(marker->timeline, next.size());
    if (is_new || marker->timeline == 0) {
      next.push_back(marker);
    } else if (marker->position < next[known->second]->position) {
      next[known->second] = marker;
    }
  }
  return next;
}

void Scheduler::run() {
  Clock::time_point last_action = Clock::now();
  for (std::unique_lock lock(mutex_);;) {
    collect_ready();
    if (!ready_.empty()) {
      while (!ready_.empty()) {
        Action action = ready_.pop();
        lock.unlock();
        std::exchange(action, nullptr)();
        lock.lock();
      }
      last_action = Clock::now();
      continue;
    }
    const std::vector<Ref<Marker>> markers = next_to_fall();
    std::vector<const hsa::Signal*> signals(markers.size());
    std::ranges::transform(markers, signals.begin(), [](const Ref<Marker>& marker) { return &marker->signal(); });
    const Clock::time_point now = Clock::now();
    const Clock::duration timeout = timers_.empty() ? std::chrono::hours(1) : timers_.begin()->first - now;
    sleeping_ = true;
    lock.unlock();
    hsa::Signal::sleep_on_any(signals, timeout, now - last_action);
    lock.lock();
    sleeping_ = false;
  }
}

}  // namespace coxa
