#include "stream/pooled_memory.h"

#include "hsa/device_memory.h"

namespace coxa {
namespace {

// A free this large gets a marker, so that other streams can learn unasked that it has happened.
constexpr size_t kMinMarkedBytes = kMiB;

Timeline& as_timeline(RefCounted& object) { return static_cast<Timeline&>(object); }
uint64_t reached(RefCounted& timeline) { return as_timeline(timeline).reached(); }

// Also asks each timeline for a marker, so that a later look finds what this one cannot.
void poll(const std::vector<Ref<RefCounted>>& timelines) {
  for (const Ref<RefCounted>& timeline : timelines) (void)as_timeline(*timeline).query();  // no news is an answer too
}

void release_finished(Pool& pool, size_t keep) {
  poll(pool.timelines());
  pool.settle(reached);
  pool.trim(keep);
}

// Waits for unfinished frees only if they would make the difference.
void reclaim(const Device& device, size_t wanted) {
  std::vector<Ref<Pool>> pools = Pool::with_free_blocks();
  std::erase_if(pools, [&](const Ref<Pool>& pool) { return &pool->device() != &device; });
  size_t pending = 0;
  for (const Ref<Pool>& pool : pools) {
    release_finished(*pool, 0);
    pending += pool->free_bytes();
  }
  const Result<size_t> available = free_memory(device);
  if (!available.ok() || *available >= wanted || *available + pending < wanted) return;
  for (const Ref<Pool>& pool : pools) {
    for (const Ref<RefCounted>& timeline : pool->timelines())
      (void)as_timeline(*timeline).synchronize();  // faults stick
    release_finished(*pool, 0);
  }
}

[[maybe_unused]] const bool reclaimer_added = (add_reclaimer(reclaim), true);

Ref<Allocation> reuse_from_others(Pool& pool, Timeline& own, size_t size) {
  const bool opportunistic = pool.opportunistic, follows_events = pool.follows_events;
  if (opportunistic) poll(pool.timelines(size));
  const auto horizon = [&](RefCounted& other) {
    return std::max(opportunistic ? reached(other) : 0, follows_events ? own.follows(as_timeline(other)) : 0);
  };
  return pool.reuse(size, horizon).allocation;
}

Result<Ref<Allocation>> reuse_by_waiting(Pool& pool, Stream& stream, size_t size) {
  auto [allocation, freed_on] = pool.reuse(size, [](RefCounted&) { return UINT64_MAX; });
  if (!allocation || !freed_on) return allocation;
  Timeline& other = as_timeline(*freed_on);
  const Status waiting = stream.as_work([&]() -> Status {
    stream.timeline().wait_for(TRY(other.mark()));
    return {};
  });
  if (waiting.ok()) return allocation;
  pool.free(*allocation, &other, other.position());
  return waiting;
}

}  // namespace

Result<Ref<Allocation>> allocate_in_order(Pool& pool, Stream& stream, size_t size) {
  TRY(pool.admit(size));
  // The checker tells a use after a free by its address, so each block goes back through the heap's quarantine.
  if (checker) [[unlikely]] {
    release_finished(pool, 0);
    return pool.grow(TRY(pool.heap().take(size)), size);
  }
  if (Ref<Allocation> reused = pool.reuse_own(size, stream.timeline())) [[likely]]
    return reused;
  if (Ref<Allocation> reused = reuse_from_others(pool, stream.timeline(), size)) return reused;

  if (const size_t limit = pool.properties.maxSize; limit && pool.usage().reserved + size > limit) {
    release_finished(pool, limit - size);
  }
  if (Result<Block> block = pool.heap().try_take(size); block.ok()) return pool.grow(*std::move(block), size);
  if (pool.adds_dependencies) {
    if (Ref<Allocation> reused = TRY(reuse_by_waiting(pool, stream, size))) return reused;
  }
  return pool.grow(TRY(pool.heap().take(size)), size);
}

Result<bool> free_in_order(Pool& pool, Allocation& allocation, Stream& stream) {
  bool freed = false;
  TRY(stream.as_work([&]() -> Status {
    Timeline& timeline = stream.timeline();
    if (allocation.size >= kMinMarkedBytes) TRY(timeline.mark());
    if (checker) checker->add_free(&checked::next_on(timeline.point), allocation.address);
    freed = pool.free(allocation, &timeline, timeline.position());
    return {};
  }));
  return freed;
}

void trim_pool(Pool& pool, size_t keep) {
  release_finished(pool, keep);
  pool.heap().release_idle();
}

void settle_pools() {
  if (!Pool::any_needs_settling()) [[likely]]
    return;
  Pool::set_needs_settling(false);
  for (const Ref<Pool>& pool : Pool::with_free_blocks()) {
    for (const Ref<RefCounted>& timeline : pool->timelines()) as_timeline(*timeline).retire();
    if (pool->settle(reached)) Pool::set_needs_settling(true);
    pool->trim(pool->release_threshold);
  }
}

}  // namespace coxa
