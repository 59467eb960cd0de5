// The runtime's ways of telling the checker what orders what. Each costs one test when there is no checker.
#pragma once

#include <functional>

#include "base/checker.h"

namespace coxa::checked {

// A Checker::Point that lasts as long as its owner.
class Point {
 public:
  constexpr Point() = default;
  Point(const Point&) = delete;
  Point& operator=(const Point&) = delete;
  ~Point() { clear(); }

  void clear() const {
    if (checker) [[unlikely]]
      checker->forget(this);
  }
  void follow(const Point& before) const {
    if (checker) [[unlikely]]
      checker->order(&before, this);
  }
};

// What the program has waited for. How its threads order one another cannot be seen, so each knows what any does.
const Point& host();

// The point that this thread's next work on a stream joins, which then follows the host. Only with a checker.
const Point& next_on(const Point& stream);

// Adds a task to the stream's work. Returns `task`, made to run on that task's strand. Only with a checker.
std::function<void()> as_task(const Point& stream, std::function<void()> task);

// Call it before a task runs the program's own function, which may tell any thread how far its stream has got.
void before_host_function();

// While one exists, all of this thread's work joins `point`, whichever stream carries it, and its waits are not the
// host's. So a task's work is the task's, and a graph node's is the node's.
class Strand {
 public:
  explicit Strand(const Point& point);
  ~Strand();
  Strand(const Strand&) = delete;
  Strand& operator=(const Strand&) = delete;

 private:
  const Point* outer_;
};

// The work that a point holds as a wait or a query begins.
class Awaited {
 public:
  explicit Awaited(const Point& point) { work_.follow(point); }

  void also(const Point& point) const { work_.follow(point); }
  // Tells the checker that the program knows it to be done, if it is. Returns `done`.
  bool seen(bool done = true) const {
    if (checker && done) [[unlikely]]
      tell();
    return done;
  }

 private:
  void tell() const;

  Point work_;
};

// A Checker arena that lasts as long as its owner.
class Arena {
 public:
  Arena(uint64_t address, uint64_t size) : address_(address) {
    if (checker) checker->add_arena(address, size);
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    if (checker) checker->remove_arena(address_);
  }

 private:
  uint64_t address_;
};

}  // namespace coxa::checked
