// Times operations on their devices, each between two markers.
#pragma once

#include <unistd.h>

#include <map>
#include <mutex>
#include <vector>

#include "stream/timeline.h"

namespace coxa::observe {

// Any thread. An operation goes untimed if no marker can be had, or if either call about it is missing.
template <class Label>
class Stopwatch {
 public:
  struct Lap {
    Label label;
    Ref<Marker> start, end;
  };

  void begin(Timeline& timeline, Label label) {
    Lap lap = {std::move(label), timestamp(timeline)};
    const std::scoped_lock lock(mutex_);
    begun_[gettid()] = std::move(lap);
  }

  // `amend` may change the label of an operation that is timed.
  void end(Timeline& timeline, std::invocable<Label&> auto amend) {
    std::unique_lock lock(mutex_);
    auto begun = begun_.extract(gettid());
    lock.unlock();
    if (!begun) return;
    Lap& lap = begun.mapped();
    lap.end = timestamp(timeline);
    if (!lap.start || !lap.end) return;
    amend(lap.label);
    lock.lock();
    unfinished_[timeline.id()].push(std::move(lap));
  }

  // A forked child gets none.
  std::vector<Lap> take_finished() {
    std::vector<Lap> finished;
    if (getpid() != process_) return finished;
    const std::scoped_lock lock(mutex_);
    for (auto& [timeline, waiting] : unfinished_) {
      while (!waiting.empty() && waiting.front().end->reached()) finished.push_back(waiting.pop());
    }
    std::erase_if(unfinished_, [](const auto& entry) { return entry.second.empty(); });
    return finished;
  }

 private:
  static Ref<Marker> timestamp(Timeline& timeline) {
    Result<Ref<Marker>> marker = timeline.mark_time();
    return marker.ok() ? *marker : nullptr;
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::map<pid_t, Lap> begun_;                // by thread
  std::map<uint64_t, Fifo<Lap>> unfinished_;  // by timeline
};

}  // namespace coxa::observe
