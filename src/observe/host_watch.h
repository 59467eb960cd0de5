// When the checker may protect managed and pinned memory from the host: between HIP calls, with the GPUs idle.
#pragma once

#include <map>
#include <mutex>

#include "base/checker.h"
#include "observe/caller.h"
#include "stream/timeline.h"

namespace coxa::observe {

// A call that queues work on such memory waits a little for it, or the host would be gone before there was anything to
// protect. The checker's account of order knows nothing of that wait. Any thread may call.
class HostWatch {
 public:
  explicit HostWatch(Checker& checker) : checker_(checker) {}

  void begin_call();
  void end_call();

  // As Observer's.
  void begin_operation(const Operation& operation);
  void end_operation(Timeline& timeline);

 private:
  bool is_idle();

  Checker& checker_;
  const pid_t process_ = caller().process;
  std::mutex mutex_;
  int calls_ = 0;
  bool gave_up_ = false;                    // on work that is unfinished still
  std::map<uint64_t, Ref<Marker>> copies_;  // by timeline; the checker does not see an engine's copy end
};

}  // namespace coxa::observe
