// Launches that need their device to themselves: cooperative grids, whose blocks must all be resident, and kernels that
// write to the device's one printf buffer.
#pragma once

#include <mutex>
#include <optional>

#include "hsa/buffer.h"
#include "stream/launch.h"
#include "stream/stream.h"
#include "stream/timeline.h"

namespace coxa {

// One of several grids, on as many devices, that can synchronise with each other.
struct MultiGrid {
  std::shared_ptr<ArgumentBlock> owner;  // of the barrier
  uint64_t barrier = 0;                  // the address of 8 zeroed bytes of host memory that all the grids share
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

  // Markers chain it to the last one. If its stream waits for anything else, it takes its turn only once that is over,
  // so that it holds up no other stream's.
  Status submit(Stream& stream, const Launch& launch);
  // Where the running grid finds its barrier. That is device memory, since not every link to the host has atomics.
  Result<uint64_t> grid_sync_address();

 private:
  struct Job;

  Result<Ref<Job>> prepare(const Launch& launch);
  Result<Stream*> own_stream(bool needs_wave_sync);
  Result<Ref<Marker>> enqueue(Stream& on, const Ref<Job>& job, const Ref<Marker>& after);

  const Device& device_;
  std::mutex setup_mutex_;  // guards the making of the next three
  std::optional<hsa::Buffer> grid_sync_;
  Ref<Stream> ordinary_, with_wave_sync_;
  std::mutex turn_;  // taken before a timeline's
  Ref<Marker> last_;
};

}  // namespace coxa
