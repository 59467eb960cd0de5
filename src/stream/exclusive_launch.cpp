#include "stream/exclusive_launch.h"

#include <vector>

#include "hsa/device_memory.h"
#include "hsa/virtual_memory.h"
#include "memory/heap.h"
#include "stream/state.h"

namespace coxa {
namespace {

// As the device libraries read it.
struct GridSync {
  uint64_t multi_grid_barrier = 0;
  uint32_t grid_index = 0;
  uint32_t grid_count = 0;  // tells a kernel that its grid is not one of several
  uint64_t threads_before = 0;
  uint64_t threads_in_all = 0;
  uint64_t barrier = 0;
  uint32_t blocks = 0;
};
static_assert(sizeof(GridSync) == 48);

GridSync grid_sync_of(const Launch& launch) {
  const MultiGrid alone = {.threads_in_all = launch.block_count() * launch.block_threads()};
  const MultiGrid& grids = launch.multi_grid ? *launch.multi_grid : alone;
  return {grids.barrier,
          grids.index,
          grids.count,
          grids.threads_before,
          grids.threads_in_all,
          0,
          static_cast<uint32_t>(launch.block_count())};
}

// When scratch is short, ROCR lets fewer waves be resident, and the grid would wait at its first barrier for ever.
Status check_scratch(const Launch& launch) {
  constexpr uint64_t kWaveGranule = kKiB, kAddressesPerDie = 4 * kGiB;
  const Device& device = launch.function->device;
  const uint64_t lanes = launch.function->info.wave_size;
  // ROCR gives every compute unit the same number of whole blocks.
  const uint64_t waves =
      align_up(launch.block_count(), device.compute_units) * divide_up(launch.block_threads(), lanes);
  const uint64_t needed = waves * align_up(launch.private_bytes() * lanes, kWaveGranule);
  if (needed == 0) return {};
  const auto check_fit = [&]() -> Status {
    if (needed <= std::min(TRY(hsa::available_memory(device)), device.dies * kAddressesPerDie)) return {};
    return fail(hipErrorCooperativeLaunchTooLarge, "the grid's stacks need {} bytes, which the device cannot spare",
                needed);
  };
  return with_room_made(device, needed, check_fit);
}

}  // namespace

Result<uint64_t> ExclusiveLaunches::grid_sync_address() {
  const std::scoped_lock lock(setup_mutex_);
  if (!grid_sync_) grid_sync_.emplace(TRY(hsa::Buffer::allocate(device_.pools.coarse, hsa::kPageBytes)));
  return address_of(grid_sync_->data());
}

Result<Timeline*> ExclusiveLaunches::timeline_for(bool needs_wave_sync) {
  const std::scoped_lock lock(setup_mutex_);
  Ref<Timeline>& timeline = needs_wave_sync ? with_wave_sync_ : ordinary_;
  if (!timeline) {
    timeline = needs_wave_sync ? make_ref<Timeline>(device_, *TRY(hsa::Queue::create_cooperative(device_)))
                               : make_ref<Timeline>(device_, hsa::QueueOptions(), false);
  }
  return timeline.get();
}

Status ExclusiveLaunches::submit(Stream& stream, const Launch& launch) {
  const Ref<ArgumentChunk> chunk = TRY(ArgumentChunk::create(device_));
  std::vector<hsa::Packet> packets;
  const auto add = [&](const Launch& each) -> Status {
    packets.emplace_back(TRY(each.encode(chunk->take(each.encoded_bytes(), each.encoded_alignment()))));
    return {};
  };
  const bool needs_wave_sync = launch.cooperative && launch.function->module->uses_global_wave_sync();
  if (launch.cooperative) {
    const GridSync* fresh = new (chunk->take(sizeof(GridSync), alignof(GridSync))) GridSync(grid_sync_of(launch));
    TRY(add(TRY(copy_launch(device_, {TRY(grid_sync_address())}, {address_of(fresh)}, {sizeof(GridSync)})).launch()));
    if (needs_wave_sync) TRY(add(TRY(wave_sync_launch(device_, launch.block_count())).launch()));
    TRY(check_scratch(launch));
  }
  TRY(add(launch));

  Timeline* timeline = TRY(timeline_for(needs_wave_sync));
  return stream.call_on_host([this, timeline, packets = std::move(packets), chunk, function = launch.function,
                              barrier = launch.multi_grid ? launch.multi_grid->owner : nullptr] {
    const std::scoped_lock lock(turn_);
    for (const hsa::Packet& packet : packets) timeline->write(packet);
    (void)timeline->synchronize();  // a fault reaches the program by itself
    if (function->info.uses(Hidden::printf_buffer))
      device_.state<StreamState>().printf_buffer.drain(function->module->metadata());
  });
}

}  // namespace coxa
