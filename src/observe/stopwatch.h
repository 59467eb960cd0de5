// Times operations on their devices, each between two markers.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "observe/caller.h"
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
    // Only the second marker raises an interrupt, since a wait for the stream may take it for its own.
    Lap lap = {std::move(label), timestamp(timeline, Audience::other_device)};
    const std::scoped_lock lock(mutex_);
    begun_[caller().thread] = std::move(lap);
  }

  // `amend` may change the label of an operation that is timed.
  void end(Timeline& timeline, std::invocable<Label&> auto amend) {
    std::unique_lock lock(mutex_);
    auto begun = begun_.extract(caller().thread);
    lock.unlock();
    if (!begun) return;
    Lap& lap = begun.mapped();
    lap.end = timestamp(timeline, Audience::event);
    if (!lap.start || !lap.end) return;
    amend(lap.label);
    lock.lock();
    unfinished_[timeline.id()].push(std::move(lap));
  }

  // A forked child gets none.
  std::vector<Lap> take_finished() {
    std::vector<Lap> finished;
    if (caller().process != process_) return finished;
    const std::scoped_lock lock(mutex_);
    for (auto& [timeline, waiting] : unfinished_) {
      while (!waiting.empty() && waiting.front().end->reached()) finished.push_back(waiting.pop());
    }
    std::erase_if(unfinished_, [](const auto& entry) { return entry.second.empty(); });
    return finished;
  }

 private:
  static Ref<Marker> timestamp(Timeline& timeline, Audience audience) {
    Result<Ref<Marker>> marker = timeline.mark_time(audience);
    return marker.ok() ? *marker : nullptr;
  }

  const pid_t process_ = caller().process;
  std::mutex mutex_;
  std::map<pid_t, Lap> begun_;                // by thread
  std::map<uint64_t, Fifo<Lap>> unfinished_;  // by timeline
};

}  // namespace coxa::observe
