#include "stream/exclusive_launch.h"

#include <algorithm>
#include <vector>

#include "hsa/device_memory.h"
#include "hsa/fault.h"
#include "hsa/virtual_memory.h"
#include "library/occupancy.h"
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

// A grid that cannot be resident on its stream's compute units would never pass a barrier, so it gets all the device's.
bool fits_mask(const Launch& launch, const Timeline& timeline) {
  const Device& device = timeline.device();
  if (!launch.cooperative || timeline.options().cu_mask.empty()) return true;
  return launch.block_count() <=
         UnitSet::of(device, timeline.options().cu_mask).size() *
             resident_blocks(device, launch.function->info, launch.block_threads(), launch.shared_bytes);
}

}  // namespace

Result<uint64_t> ExclusiveLaunches::grid_sync_address() {
  const std::scoped_lock lock(setup_mutex_);
  if (!grid_sync_) grid_sync_.emplace(TRY(hsa::Buffer::allocate(device_.pools.coarse, hsa::kPageBytes)));
  return address_of(grid_sync_->data());
}

Result<Stream*> ExclusiveLaunches::own_stream(bool needs_wave_sync) {
  const std::scoped_lock lock(setup_mutex_);
  Ref<Stream>& stream = needs_wave_sync ? with_wave_sync_ : ordinary_;
  if (!stream) {
    hsa::Queue* queue = needs_wave_sync ? TRY(hsa::Queue::create_cooperative(device_)) : nullptr;
    stream = make_ref<Stream>(device_, Stream::Kind::non_blocking, hsa::QueueOptions(), queue);
  }
  return stream.get();
}

// A launch, after the kernels that set up its barrier.
struct ExclusiveLaunches::Job : RefCounted {
  Ref<Function> function;
  bool needs_wave_sync = false;
  std::vector<hsa::Packet> packets;
  std::vector<ArgumentBlock> memory;
  std::shared_ptr<ArgumentBlock> barrier;
};

Result<Ref<ExclusiveLaunches::Job>> ExclusiveLaunches::prepare(const Launch& launch) {
  const auto job = make_ref<Job>();
  job->function = launch.function;
  job->needs_wave_sync = launch.cooperative && launch.function->module->uses_global_wave_sync();
  if (launch.multi_grid) job->barrier = launch.multi_grid->owner;
  const auto space = [&](size_t size, size_t alignment,
                         ArgumentBlock::Caching caching = ArgumentBlock::cached) -> Result<std::byte*> {
    return job->memory.emplace_back(TRY(ArgumentBlock::allocate(device_, size, alignment, caching))).data();
  };
  const auto add = [&](const Launch& each) -> Status {
    job->packets.emplace_back(TRY(each.encode(TRY(space(each.encoded_bytes(), each.encoded_alignment())))));
    return {};
  };
  if (launch.cooperative) {
    void* fresh = TRY(space(sizeof(GridSync), alignof(GridSync), ArgumentBlock::uncached));
    new (fresh) GridSync(grid_sync_of(launch));
    TRY(add(TRY(copy_launch(device_, {TRY(grid_sync_address())}, {address_of(fresh)}, {sizeof(GridSync)})).launch()));
    if (job->needs_wave_sync) TRY(add(TRY(wave_sync_launch(device_, launch.block_count())).launch()));
    TRY(check_scratch(launch));
  }
  TRY(add(launch));
  return job;
}

// Gives the end of the launch.
Result<Ref<Marker>> ExclusiveLaunches::enqueue(Stream& on, const Ref<Job>& job, const Ref<Marker>& after) {
  const std::scoped_lock lock(turn_);
  const bool prints = job->function->info.uses(Hidden::printf_buffer);
  return last_ = TRY(on.timeline().write([&](Timeline::Writer& writer) -> Result<Ref<Marker>> {
           writer.wait_for(after);
           if (last_ && last_->timeline != on.timeline().id()) writer.wait_for(last_);
           writer.write(job->packets);
           writer.retain(*job);
           if (prints) {
             return writer.hand_over([this, job](const Ref<Marker>& done) {
               device_.state<StreamState>().printf_buffer.drain(job->function->module->metadata());
               done->complete();
             });
           }
           Ref<Marker> end = TRY(writer.mark(Audience::other_device));
           end->is_own_work = true;
           return end;
         }));
}

Status ExclusiveLaunches::submit(Stream& stream, const Launch& launch) {
  const Ref<Job> job = TRY(prepare(launch));
  Timeline& timeline = stream.timeline();
  if (observed())
    std::ranges::transform(job->packets, job->packets.begin(), [&](auto& each) { return timeline.as_observed(each); });
  const bool waits = timeline.waits_on_others();
  if (!waits && !job->needs_wave_sync && fits_mask(launch, timeline)) return enqueue(stream, job, nullptr).status();

  Stream& own = *TRY(own_stream(job->needs_wave_sync));
  if (!waits) {
    timeline.wait_for(TRY(enqueue(own, job, TRY(timeline.mark(Audience::other_device)))));
    return {};
  }
  return stream.hand_over([this, &own, job](const Ref<Marker>& done) {
    const Result<Ref<Marker>> end = enqueue(own, job, nullptr);
    if (!end.ok()) hsa::report_fault(end.status());
    Scheduler::get().when_reached(end.ok() ? *end : nullptr, [done] { done->complete(); });
    own.retire_unasked();
  });
}

}  // namespace coxa
