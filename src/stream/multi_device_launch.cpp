#include "stream/multi_device_launch.h"

#include <deque>

#include "stream/event.h"
#include "stream/exclusive_launch.h"

namespace coxa {
namespace {

// Makes each stream wait for what all of them have so far.
Status meet(std::span<const DeviceLaunch> parts) {
  std::deque<Event> arrivals;
  for (const DeviceLaunch& part : parts)
    TRY(arrivals.emplace_back(part.stream->device(), hipEventDisableTiming).record(*part.stream));
  for (const DeviceLaunch& part : parts) {
    for (Event& arrival : arrivals) TRY(arrival.make_wait(*part.stream));
  }
  return {};
}

}  // namespace

Status launch_together(std::span<DeviceLaunch> parts, bool meet_before, bool meet_after) {
  const auto shared = std::make_shared<ArgumentBlock>(
      TRY(ArgumentBlock::allocate(parts[0].stream->device(), sizeof(uint64_t), 1, ArgumentBlock::uncached)));
  MultiGrid grids = {.owner = shared,
                     .barrier = address_of(new (shared->data()) uint64_t(0)),
                     .count = static_cast<uint32_t>(parts.size())};
  for (const auto& [stream, launch] : parts) {
    TRY(stream->pass_gate());
    if (launch.cooperative && !stream->device().host_atomics) {
      return fail(hipErrorNotSupported,
                  "grids on several devices need PCIe atomics, and the link to device {} has none",
                  stream->device().index)
          .loud();
    }
    grids.threads_in_all += launch.block_count() * launch.block_threads();
  }
  if (meet_before) TRY(meet(parts));
  for (auto& [stream, launch] : parts) {
    launch.multi_grid = &grids;
    TRY(stream->run(launch));
    ++grids.index;
    grids.threads_before += launch.block_count() * launch.block_threads();
  }
  for (const DeviceLaunch& part : parts) {
    if (settings().kernels.after) TRY(part.stream->timeline().synchronize());
  }
  return meet_after ? meet(parts) : Status();
}

}  // namespace coxa
