// Turning on the observers that the tools have asked for, and the trace's record of API calls.
#pragma once

#include <string_view>

#include "base/checker.h"
#include "stream/observer.h"

namespace coxa::observe {

// Call it once, when ROCR has started and before the runtime makes anything.
void start();

// Any thread.
void set_observing(Observer& observer, bool on);

// As profilers count the direction of a copy.
bool is_on_host(const Place& place);

// The two observers, which last as long as the process.
Observer* make_check_observer(Checker& checker);
Observer* make_trace_observer();

// `coxa check` needs one of these around each HIP call.
class HostWatch;
class WatchedCall {
 public:
  WatchedCall();
  WatchedCall(const WatchedCall&) = delete;
  ~WatchedCall();

 private:
  HostWatch* const watch_;
};

// Whether `coxa trace` is running the program. The first call opens its log.
bool is_tracing();
// Any thread, at the end of a call that began at `start`, on the trace's clock.
void trace_call(const char* name, std::string_view arguments, const char* result, uint64_t start);

}  // namespace coxa::observe
