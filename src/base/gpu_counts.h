// What the software GPU has done that would have a price on hardware. libcoxa-gpu exports these, for all of a process's
// GPUs together, as `void coxa_gpu_counts(GpuCounts*)`. That is no part of HIP, and may change with any release.
#pragma once

#include <cstdint>

namespace coxa {

// Each only grows, and has grown by the time that the work's completion signal changes, but for that signal's
// interrupt and wake-up.
struct GpuCounts {
  uint64_t queues;            // AQL queues created, ROCR's own included
  uint64_t queues_destroyed;  // of those
  uint64_t kernel_queues;     // of those, the ones that have had a dispatch
  uint64_t copy_queues;       // SDMA queues created
  uint64_t queue_changes;     // requests to change a queue's priority or CU mask, or to pause it
  uint64_t packets;           // AQL packets of any type
  uint64_t dispatches;
  uint64_t system_acquires;  // fences of system scope in packets; ROCR's flush after a code load is one too
  uint64_t system_releases;
  uint64_t interrupts;      // raised by queues and kernels
  uint64_t host_wakeups;    // waits in the driver that could sleep, and that an event ended
  uint64_t argument_reads;  // cache lines of kernel arguments fetched from host memory
  uint64_t copies;          // SDMA commands that copy or fill
  uint64_t copied_bytes;
};

}  // namespace coxa
