// The one thread that waits on behalf of all streams, so that a wait costs neither a queue nor a thread of its own.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/fifo.h"
#include "stream/marker.h"

namespace coxa {

// Any thread may call, under any other lock. An action runs on the scheduler's thread, so it must neither block nor
// run the program's code. After a GPU fault every marker counts as reached, except those of host tasks.
class Scheduler {
 public:
  using Action = std::function<void()>;
  using Clock = std::chrono::steady_clock;

  static Scheduler& get() { return immortal<Scheduler>(); }
  // The thread starts with the runtime, so that no later call depends on making one.
  Status start();

  // A null marker counts as reached.
  void when_reached(const Ref<Marker>& marker, Action action) { watch(marker, std::move(action), false); }
  // The same, or as soon as a queue may wait for it.
  void when_queued(const Ref<Marker>& marker, Action action) { watch(marker, std::move(action), true); }
  void later(Clock::duration delay, Action action);

  // A watched marker can now fall.
  void activate(const Marker& marker);

 private:
  struct Watch {
    Ref<Marker> marker;
    std::vector<Action> when_queued, when_reached;
    bool active = false;
  };

  void watch(const Ref<Marker>& marker, Action action, bool or_queued);
  [[noreturn]] void run();

  // These need the lock.
  void activate(Watch& watch);
  void collect_ready();
  std::vector<Ref<Marker>> next_to_fall() const;
  void wake();

  std::mutex mutex_;
  std::unordered_map<const Marker*, Watch> watches_;
  std::vector<Watch*> active_;  // only these are looked at, however many wait behind them
  std::multimap<Clock::time_point, Action> timers_;
  Fifo<Action> ready_;
  bool sleeping_ = false;
};

}  // namespace coxa
