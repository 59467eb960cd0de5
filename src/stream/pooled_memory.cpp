#include "stream/pooled_memory.h"
#include "hsa/system.h"
#include "stream/state.h"

namespace coxa {
namespace {

// A free this large gets a marker, so that other streams can learn unasked that it has happened.
constexpr size_t kMinMarkedBytes = kMiB;

uint64_t reached(Progress& timeline) { return timeline.reached(); }

// Also asks each timeline for a marker, so that a later look finds what this one cannot.
void poll(const std::vector<Ref<Progress>>& timelines) {
  for (const Ref<Progress>& timeline : timelines) (void)timeline->query();  // no news is an answer too
}

void release_finished(Pool& pool, size_t keep) {
  poll(pool.timelines());
  pool.collect(reached);
  pool.trim(keep);
}

Ref<Allocation> reuse_from_others(Pool& pool, Timeline& own, size_t size) {
  const bool opportunistic = pool.opportunistic, follows_events = pool.follows_events;
  if (opportunistic) poll(pool.timelines(size));
  const auto horizon = [&](Progress& other) {
    return std::max(opportunistic ? reached(other) : 0, follows_events ? own.follows(other) : 0);
  };
  return pool.reuse(size, horizon).allocation;
}

Result<Ref<Allocation>> reuse_by_waiting(Pool& pool, Stream& stream, size_t size) {
  auto [allocation, freed_on] = pool.reuse(size, [](Progress&) { return UINT64_MAX; });
  if (!allocation || !freed_on) return allocation;
  const Status waiting = stream.as_work([&]() -> Status {
    for (const Device& device : hsa::devices()) {
      for (const Ref<Timeline>& busy : device.state<StreamState>().queues.busy_timelines()) {
        if (busy.get() == freed_on.get()) stream.timeline().wait_for(TRY(busy->mark()));
      }
    }
    return {};
  });
  if (waiting.ok()) return allocation;
  pool.free(*allocation, freed_on.get(), freed_on->position());
  return waiting;
}

}  // namespace

Result<Ref<Allocation>> allocate_in_order(Pool& pool, Stream& stream, size_t size) {
  TRY(stream.pass_gate());
  TRY(pool.admit(size));
  // An observer of memory knows a block by its address, so each goes back through the heap's quarantine.
  if (memory_observer) [[unlikely]] {
    release_finished(pool, 0);
    return pool.grow(TRY(pool.heap().take(size)), size);
  }
  if (Ref<Allocation> reused = pool.reuse_own(size, stream.timeline())) [[likely]]
    return reused;
  if (Ref<Allocation> reused = reuse_from_others(pool, stream.timeline(), size)) return reused;

  if (const size_t limit = pool.properties.maxSize; limit && pool.usage().reserved + size > limit) {
    release_finished(pool, limit - size);
  }
  if (Result<HeapBlock> block = pool.heap().try_take(size); block.ok()) return pool.grow(*std::move(block), size);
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
    notify(&Observer::free_in_order, timeline.frontier.joined(), allocation.address);
    freed = pool.free(allocation, &timeline, timeline.position());
    return {};
  }));
  return freed;
}

void trim_pool(Pool& pool, size_t keep) {
  release_finished(pool, keep);
  pool.heap().release_idle();
}

void shrink_pools() {
  if (!Pool::any_needs_shrinking()) [[likely]]
    return;
  Pool::set_needs_shrinking(false);
  for (const Device& device : hsa::devices()) {
    for (const Ref<Pool>& pool : Pool::with_free_blocks(device)) {
      for (const Ref<Progress>& timeline : pool->timelines()) timeline->retire();
      if (pool->collect(reached)) Pool::set_needs_shrinking(true);
      pool->trim(pool->release_threshold);
    }
  }
}

// Waits for unfinished frees only if they would make the difference.
void reclaim_from_pools(const Device& device, size_t wanted) {
  const std::vector<Ref<Pool>> pools = Pool::with_free_blocks(device);
  size_t pending = 0;
  for (const Ref<Pool>& pool : pools) {
    release_finished(*pool, 0);
    pending += pool->free_bytes();
  }
  const Result<size_t> available = free_memory(device);
  if (!available.ok() || *available >= wanted || *available + pending < wanted) return;
  for (const Ref<Pool>& pool : pools) {
    for (const Ref<Progress>& timeline : pool->timelines()) (void)timeline->synchronize();  // faults stick
    release_finished(*pool, 0);
  }
}

}  // namespace coxa
