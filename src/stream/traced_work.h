// Times work on a device for `coxa trace`, between two markers, and logs it once it has finished.
#pragma once

#include "stream/operation.h"
#include "stream/timeline.h"

namespace coxa {

// Whatever is queued on the timeline while this exists is one piece of work. Only while tracing.
class TracedWork {
 public:
  struct Label {
    const char* kind;
    std::string name;
    std::string detail;
  };
  static Label label(const Operation& operation);

  TracedWork(Timeline& timeline, Label label);
  ~TracedWork();
  TracedWork(const TracedWork&) = delete;
  TracedWork& operator=(const TracedWork&) = delete;

  static void log_finished();

 private:
  Timeline& timeline_;
  const uint64_t number_;
  std::string fields_;
  Ref<Marker> start_;
};

}  // namespace coxa
