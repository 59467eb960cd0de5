// The one interface through which a tool watches the runtime, and the account of order that all such tools share.
//
// The account follows the API's rules, and not the waits that the runtime adds or leaves out. With no observer, each
// call here costs one predictable branch.
#pragma once

#include <atomic>
#include <vector>

#include "memory/observer.h"
#include "stream/operation.h"

namespace coxa {

class Frontier;
class Timeline;

// Any thread may call, under any of the runtime's locks; only the two calls around an operation may use a timeline.
class Observer : public MemoryObserver {
 public:
  // Adds the work of `before` to `after`. A wait is this with Frontier::host() as `after`.
  virtual void order(const Frontier& before, const Frontier& after) = 0;
  // Empties the frontier. If it is a task's, the task has ended.
  virtual void forget(const Frontier& frontier) = 0;

  // Each of these comes after the frontier's work, and joins it.
  //
  // What the thread writes to the timeline between the two calls is the operation.
  virtual void begin_operation(const Frontier&, Timeline&, const Operation&) {}
  virtual void end_operation(const Frontier&, Timeline&) {}
  // It may set the packet's last reserved field, for a software GPU to find.
  virtual void dispatch(const Frontier&, hsa::DispatchPacket&) {}
  virtual void engine_copy(const Frontier&, uint64_t /*to*/, uint64_t /*from*/, uint64_t /*size*/) {}
  // Work on the host. `task` starts as the frontier now is, and all that joins it is part of the task.
  virtual void task(const Frontier& frontier, const Frontier& task) = 0;
  virtual void allocate_in_order(const Frontier&, uint64_t /*address*/, uint64_t /*size*/) {}
  virtual void free_in_order(const Frontier&, uint64_t /*address*/) {}

  // The code that holds this address does the runtime's copies and fills.
  virtual void own_code(uint64_t /*address*/) {}

 protected:
  ~Observer() = default;
};

// Null if there is none. A list is never changed or freed. Those that follow frontiers are in every list from before
// the runtime has a device; a tracer comes and goes at any time.
inline constinit std::atomic<const std::vector<Observer*>*> observers = nullptr;

inline bool observed() { return __builtin_expect(observers.load(std::memory_order_relaxed) != nullptr, false); }

template <class... Parameters, class... Arguments>
void notify(void (Observer::*event)(Parameters...), Arguments&&... arguments) {
  if (!observed()) return;
  if (const std::vector<Observer*>* all = observers.load(std::memory_order_acquire)) {
    for (Observer* observer : *all) (observer->*event)(arguments...);
  }
}

// Stands for some work and all that comes before it, at first none. Observers know it by its address.
class Frontier {
 public:
  constexpr Frontier() = default;
  Frontier(const Frontier&) = delete;
  ~Frontier() { clear(); }

  // What the program has waited for. How its threads order one another cannot be seen, so each knows what any does.
  static const Frontier& host();

  void clear() const { notify(&Observer::forget, *this); }
  void follow(const Frontier& before) const { notify(&Observer::order, before, *this); }
  // Of a timeline's frontier: the one that this thread's next work there joins. That is this one, which then follows
  // the host, unless the thread is in a Scope.
  const Frontier& joined() const { return observed() ? joined_when_observed() : *this; }

  // While one exists, all of this thread's work joins the frontier, whichever stream carries it, and its waits are not
  // the host's. So a task's work is the task's, and a graph node's is the node's.
  class Scope {
   public:
    explicit Scope(const Frontier& frontier) : outer_(std::exchange(innermost_, &frontier)) {}
    Scope(const Scope&) = delete;
    ~Scope() { innermost_ = outer_; }

    // Null outside all scopes.
    static const Frontier* innermost() { return innermost_; }

   private:
    static constinit inline thread_local const Frontier* innermost_ = nullptr;
    const Frontier* outer_;
  };

 private:
  const Frontier& joined_when_observed() const {
    if (!Scope::innermost()) follow(host());
    return Scope::innermost() ? *Scope::innermost() : *this;
  }
};

inline const Frontier& Frontier::host() {
  [[clang::no_destroy]] static constinit const Frontier instance;
  return instance;
}

// The work that some frontiers hold as a wait or a query begins.
class Awaited {
 public:
  explicit Awaited(const Frontier& frontier) { work_.follow(frontier); }

  void also(const Frontier& frontier) const { work_.follow(frontier); }
  // The program now knows whether it is done. Returns `done`.
  bool seen(bool done = true) const {
    if (observed() && done && !Frontier::Scope::innermost()) Frontier::host().follow(work_);
    return done;
  }

 private:
  Frontier work_;
};

}  // namespace coxa
