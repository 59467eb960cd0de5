// Blocks of one kind of memory: small ones carved from slabs, large ones by themselves, and freed ones cached.
#pragma once

#include <hip/hip_runtime_api.h>

#include <map>
#include <mutex>
#include <vector>

#include "base/bits.h"
#include "hsa/buffer.h"
#include "memory/observer.h"

namespace coxa {

class Heap;

// One of ROCR's allocations, cut into blocks of one capacity.
class Chunk : public Backing {
 public:
  Chunk(Heap& heap, hsa::Buffer buffer, size_t capacity);

  const hsa::Buffer& buffer() const { return buffer_; }
  size_t capacity() const { return capacity_; }
  void take_back(const Allocation& allocation) override;

 private:
  friend class Heap;
  bool grant(DeviceSet devices) override;

  Heap& heap_;
  const hsa::Buffer buffer_;
  const ObservedArena arena_{address_of(buffer_.data()), buffer_.size()};
  const size_t capacity_;
  const uint32_t blocks_;
  std::mutex grant_mutex_;

  // Under the heap's lock.
  uint32_t taken_ = 0;
  uint64_t used_end_ = 0;           // no block from this address on was ever taken
  std::vector<uint64_t> returned_;  // with none here, the blocks taken are the first ones
};

struct HeapBlock {
  Ref<Chunk> chunk;
  uint64_t address = 0;
  bool was_used = false;
};

// Any thread. The driver is never called under the lock.
class Heap {
 public:
  // The last is coarse-grained and in one physical piece, with a chunk for each block. Only devices have it.
  enum class Grain { coarse, fine, uncached, contiguous };
  static Heap& of_device(const Device& device, Grain grain = Grain::coarse);
  // Pinned, near that device, and open to all. Its blocks are whole pages.
  static Heap& of_host(const Device& device, Grain grain = Grain::fine);

  Heap(const Device& device, bool on_host, Grain grain);

  const Device& device() const { return device_; }
  bool on_host() const { return on_host_; }
  // The size of the block that holds `size` bytes.
  size_t capacity_for(size_t size) const;

  // A block from the cache or the driver. The second also makes room, by all means, before it gives up.
  Result<HeapBlock> try_take(size_t size);
  Result<HeapBlock> take(size_t size);
  void give_back(Chunk& chunk, uint64_t address);
  // Lists a block in the address map. `placement` needs only its size, its kind and what the program said.
  Ref<Allocation> list(HeapBlock block, Placement placement) const;
  // On the host a used block is cleared: AMD's runtime gives new pages, and programs count on their zeros.
  Result<Ref<Allocation>> allocate(size_t size, MemoryKind kind, unsigned flags = 0);

  // The chunks that hold no block.
  size_t idle_bytes() const { return idle_bytes_.load(std::memory_order_relaxed); }
  void release_idle();

 private:
  using Chunks = std::vector<Ref<Chunk>>;
  struct Source {
    uint64_t pool;
    hsa::Buffer::Flags flags;
    bool coherent;
  };
  static Source source_of(const MemoryPools& pools, Grain grain);

  void reuse(Chunk& chunk, uint64_t address);
  // These need the lock.
  HeapBlock carve(Chunks& with_room);
  void evict_idle(Chunks& evicted, const Chunk* spared);

  const Device& device_;
  const bool on_host_;
  const Source source_;
  const size_t max_idle_bytes_;

  SpinLock lock_;
  std::map<size_t, Chunks> with_room_;  // by capacity
  std::atomic<size_t> idle_bytes_ = 0;
};

size_t host_memory_bytes();
// What an allocation on the device could still get, our own caches included.
Result<size_t> free_memory(const Device& device);

// Calls `allocate`, and once more after making room if memory ran out.
template <class Allocate>
auto with_room_made(const Device& device, size_t wanted, Allocate allocate) {
  if (auto first = allocate(); first.ok()) [[likely]]
    return first;
  device.reclaim(wanted);
  return allocate();
}

// Frees an allocation that no work uses. False if another thread has just done so.
bool release(Allocation& allocation);
// The failure of the loser, when two threads free the same memory.
inline Status check_freed(bool freed) { return freed ? Status() : invalid("another thread has just freed the memory"); }

}  // namespace coxa
