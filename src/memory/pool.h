// A memory pool's books: the blocks that it holds, and for each free one, the position in some stream that freed it.
// When a block may serve again is the caller's business (stream/pooled_memory.h).
#pragma once

#include <hip/hip_runtime_api.h>

#include <deque>
#include <functional>
#include <map>

#include "base/handles.h"
#include "memory/heap.h"
#include "memory/progress.h"

namespace coxa {

// Any thread. Its allocations keep it alive after it is destroyed.
class Pool : public RefCounted {
 public:
  using Handle = hipMemPool_t;
  static constexpr HandleKind kKind = HandleKind::memory_pool;

  // How far along a timeline a block must have been freed to qualify. It runs under the pool's lock.
  using Horizon = std::function<uint64_t(Progress& timeline)>;
  struct Reused {
    Ref<Allocation> allocation;  // null if no block qualified
    Ref<Progress> freed_on;
  };
  struct Usage {
    uint64_t reserved = 0, reserved_high = 0;  // whole blocks, free ones included
    uint64_t used = 0, used_high = 0;          // what the program asked for
  };
  enum class Origin { built_in, created, imported };
  // A device's built-in and current pool of one kind.
  struct Choice {
    std::once_flag made;
    Ref<Pool> built_in;
    std::atomic<bool> overridden = false;
    SpinLock lock;
    Ref<Pool> chosen;
  };

  // The properties must be valid. `device` is the location, or is near it.
  static Ref<Pool> create(const Device& device, const hipMemPoolProps& properties, Origin origin);
  static Pool& built_in(const Device& device, hipMemLocationType location, hipMemAllocationType type);
  // The pool that allocations come from when they name none.
  static Ref<Pool> current(const Device& device, hipMemLocationType location = hipMemLocationTypeDevice,
                           hipMemAllocationType type = hipMemAllocationTypePinned);
  // The same for device memory, if it is the built-in pool, which needs no reference. Otherwise null.
  static Pool* current_if_built_in(const Device& device);
  // `home` is the location, or is near it.
  void make_current(const Device& home);
  static bool is_on_device(const hipMemPoolProps& properties);
  // The pool that can free an allocation in stream order: its own, or the built-in one for hipMalloc's. Otherwise null.
  static Pool* to_take_back(const Allocation& allocation);
  // Kills its handle. From then on it keeps no free block.
  void destroy();

  // Each of a device's pools that may hold free blocks. The test is for callers that seldom find any.
  static std::vector<Ref<Pool>> with_free_blocks(const Device& device);
  static bool any_needs_shrinking() { return needs_shrinking_.load(std::memory_order_relaxed); }
  static void set_needs_shrinking(bool needed) { needs_shrinking_.store(needed, std::memory_order_relaxed); }

  // Fails if `size` more bytes would pass the pool's limit.
  Status admit(size_t size);
  // Null unless that timeline freed a block of the right capacity, or one is free for all.
  Ref<Allocation> reuse_own(size_t size, const Progress& timeline);
  Reused reuse(size_t size, const Horizon& horizon);
  // The block comes from heap().
  Result<Ref<Allocation>> grow(HeapBlock block, size_t size);
  // A null timeline frees it for all at once. False if another thread has just freed it.
  bool free(Allocation& allocation, Progress* timeline, uint64_t position);

  // The timelines that free blocks wait for: all, or those with a block for `size`.
  std::vector<Ref<Progress>> timelines(size_t size = 0);
  // Makes the blocks that qualify free for all, and says whether any others remain.
  bool collect(const Horizon& horizon);
  // Gives blocks that are free for all back to the heap, until no more than `keep` bytes are reserved.
  void trim(size_t keep);
  size_t free_bytes();

  Usage usage();
  void restart_reserved_high();
  void restart_used_high();

  hipMemAccessFlags access(const Device& device) const;
  Status check_access(const Device& device, hipMemAccessFlags flags) const;
  Status set_access(const Device& device, hipMemAccessFlags flags);

  Heap& heap() const { return heap_; }
  const Device& device() const { return heap_.device(); }

  const hipMemPoolProps properties;
  const Origin origin;
  Handle handle = nullptr;
  std::atomic<bool> follows_events = true, opportunistic = true, adds_dependencies = true;
  std::atomic<uint64_t> release_threshold = 0;

 private:
  // The free blocks of one capacity from one timeline, oldest first.
  struct Freed {
    HeapBlock block;
    uint64_t position;
  };
  struct FreeList {
    Ref<Progress> timeline;
    std::deque<Freed> blocks;
  };
  using ListKey = std::pair<size_t, uintptr_t>;

  Pool(Heap& heap, const hipMemPoolProps& properties, Origin origin);
  HeapBlock take_from(FreeList& freed, bool newest, size_t size);
  void count_reserved(size_t size);
  void count_used(size_t size);
  Ref<Allocation> list(HeapBlock block, size_t size);

  static inline constinit std::atomic<bool> needs_shrinking_ = false;

  Heap& heap_;
  std::atomic<DeviceSet> readers_, writers_;
  SpinLock lock_;
  std::map<ListKey, FreeList> lists_;
  Usage usage_;
  size_t free_bytes_ = 0;
  bool tracked_ = false;  // by with_free_blocks()
};

}  // namespace coxa
