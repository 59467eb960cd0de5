// Launches that need their device to themselves: cooperative grids, whose blocks must all be resident, and kernels that
// write to the device's one printf buffer.
#pragma once

#include <mutex>
#include <optional>

#include "hsa/buffer.h"
#include "stream/launch.h"
#include "stream/timeline.h"

namespace coxa {

class Stream;

// One of several grids, on as many devices, that can synchronise with each other.
struct MultiGrid {
  Ref<const RefCounted> owner;  // of the barrier
  uint64_t barrier = 0;         // the address of 8 zeroed bytes of host memory that all the grids share
  uint32_t index = 0;
  uint32_t count = 0;
  uint64_t threads_before = 0;
  uint64_t threads_in_all = 0;
};

inline bool is_exclusive(const Launch& launch) {
  return launch.cooperative || launch.function->info.uses(Hidden::printf_buffer);
}

// A device runs them one at a time. Any thread may call.
class ExclusiveLaunches {
 public:
  explicit ExclusiveLaunches(const Device& device) : device_(device) {}

  // The launch waits on the host until it can run, so that it never holds up another stream's.
  Status submit(Stream& stream, const Launch& launch);
  // Where the running grid finds its barrier. That is device memory, since not every link to the host has atomics.
  Result<uint64_t> grid_sync_address();

 private:
  Result<Timeline*> timeline_for(bool needs_wave_sync);

  const Device& device_;
  std::mutex setup_mutex_;  // guards the making of the next three
  std::optional<hsa::Buffer> grid_sync_;
  Ref<Timeline> ordinary_, with_wave_sync_;
  std::mutex turn_;
};

}  // namespace coxa
