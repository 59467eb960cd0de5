// Copies on a device's SDMA engines.
#pragma once

#include "hsa/device_memory.h"
#include "stream/timeline.h"

namespace coxa {

// From this size on, a copy between the host and a device is worth an engine's longer start.
constexpr size_t kMinEngineBytes = 64 * kKiB;

// An engine runs all streams' copies in one order. So while it holds a copy that waits for its stream's kernels, it
// takes no other stream's, and those go to kernels. Any thread may call, under a timeline's lock too.
class CopyEngines {
 public:
  // Starts the copy once `after`, which is null or queued, has fallen. Gives its end, or null if the engines will not
  // take it. `peer` is the other device's, if there are two.
  Result<Ref<Marker>> start(const Timeline& timeline, const hsa::EngineCopy& copy, const Ref<Marker>& after,
                            CopyEngines* peer = nullptr);

 private:
  bool is_open_to(const Timeline& timeline);

  std::mutex mutex_;
  uint64_t waiting_timeline_ = 0;
  Fifo<Ref<Marker>> awaited_;  // by its copies
};

}  // namespace coxa
