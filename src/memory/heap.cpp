#include "memory/heap.h"

#include <sys/sysinfo.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/host_tools.h"
#include "hsa/device_memory.h"
#include "hsa/system.h"
#include "hsa/virtual_memory.h"
#include "memory/address_map.h"
#include "memory/peers.h"
#include "memory/state.h"

namespace coxa {
namespace {

constexpr size_t kSlabBytes = 2 * kMiB;
constexpr size_t kMaxCarvedHostBytes = kSlabBytes / 4;
constexpr size_t kDeviceAlignment = 256;
constexpr size_t kMaxIdleBytes = 256 * kMiB;

}  // namespace

size_t host_memory_bytes() {
  struct sysinfo info = {};
  sysinfo(&info);
  return info.totalram * info.mem_unit;
}

Chunk::Chunk(Heap& heap, hsa::Buffer buffer, size_t capacity)
    : Backing(heap.on_host() ? kAllDevices : only(heap.device())),
      heap_(heap),
      buffer_(std::move(buffer)),
      capacity_(capacity),
      blocks_(buffer_.size() / capacity) {}

void Chunk::take_back(const Allocation& allocation) { heap_.give_back(*this, allocation.address); }

bool Chunk::grant(DeviceSet devices) {
  const std::scoped_lock lock(grant_mutex_);
  devices |= accessible_to();
  std::vector<uint64_t> agents;
  for (const Device& device : hsa::devices()) {
    if (!(devices & only(device))) continue;
    if (!can_access(device, heap_.device())) return false;
    agents.push_back(device.agent);
  }
  if (!buffer_.grant(agents).ok()) return false;
  accessible_to_ = devices;
  return true;
}

Heap& Heap::of_device(const Device& device, Grain grain) {
  return device.state<MemoryState>().heaps[static_cast<int>(grain)];
}
Heap& Heap::of_host(const Device& device, Grain grain) {
  return device.state<MemoryState>().host_heaps[static_cast<int>(grain)];
}

// Without a pool for some grain, the next stricter one serves. Outside a hive, ROCR hides a GPU's fine-grained pool;
// and on gfx120x it has no uncached one either, but takes a flag.
Heap::Source Heap::source_of(const MemoryPools& pools, Grain grain) {
  if (grain == Grain::contiguous) return {pools.coarse, hsa::Buffer::contiguous, false};
  if (grain == Grain::coarse && pools.coarse) return {pools.coarse, hsa::Buffer::plain, false};
  if (grain != Grain::uncached && pools.fine) return {pools.fine, hsa::Buffer::plain, true};
  return pools.uncached ? Source{pools.uncached, hsa::Buffer::plain, true}
                        : Source{pools.coarse, hsa::Buffer::uncached, true};
}

Heap::Heap(const Device& device, bool on_host, Grain grain)
    : device_(device),
      on_host_(on_host),
      source_(source_of(on_host ? device.host_pools : device.pools, grain)),
      max_idle_bytes_(std::min(kMaxIdleBytes, device.memory_bytes / 16)) {}

// Four capacities to each doubling, until they are a slab apart.
size_t Heap::capacity_for(size_t size) const {
  size = with_gap(size);
  const size_t least = on_host_                                   ? hsa::kPageBytes
                       : source_.flags == hsa::Buffer::contiguous ? kSlabBytes
                                                                  : kDeviceAlignment;
  const size_t step = std::clamp(std::bit_floor(size) / 4, least, kSlabBytes);
  return size > SIZE_MAX - step ? SIZE_MAX : (size + step - 1) & ~(step - 1);
}

HeapBlock Heap::carve(Chunks& with_room) {
  Chunk& chunk = *with_room.back();
  HeapBlock block = {with_room.back(), address_of(chunk.buffer_.data()) + chunk.taken_ * chunk.capacity_};
  if (!chunk.returned_.empty()) {
    block.address = chunk.returned_.back();
    chunk.returned_.pop_back();
  }
  block.was_used = block.address < chunk.used_end_;
  if (!block.was_used) chunk.used_end_ = block.address + chunk.capacity_;
  if (chunk.taken_++ == 0) idle_bytes_.store(idle_bytes() - chunk.buffer_.size(), std::memory_order_relaxed);
  if (chunk.taken_ == chunk.blocks_) with_room.pop_back();
  return block;
}

Result<HeapBlock> Heap::try_take(size_t size) {
  const size_t capacity = capacity_for(size);
  {
    const std::scoped_lock lock(lock_);
    const auto found = with_room_.find(capacity);
    if (found != with_room_.end() && !found->second.empty()) [[likely]]
      return carve(found->second);
  }
  if (size > (on_host_ ? host_memory_bytes() : device_.memory_bytes)) {
    return fail(hipErrorOutOfMemory, "{} bytes are more than the {} has", size, on_host_ ? "host" : "device");
  }
  // ROCR would cut any other size of device memory from slabs of its own, whose spare room it does not report.
  const size_t bytes = on_host_ && capacity > kMaxCarvedHostBytes ? capacity : align_up(capacity, kSlabBytes);
  hsa::Buffer buffer = TRY(on_host_ ? hsa::Buffer::allocate_shared(source_.pool, bytes)
                                    : hsa::Buffer::allocate(source_.pool, bytes, source_.flags));
  Ref<Chunk> chunk = make_ref<Chunk>(*this, std::move(buffer), capacity);

  const std::scoped_lock lock(lock_);
  Chunks& with_room = with_room_[capacity];
  with_room.push_back(std::move(chunk));
  idle_bytes_.store(idle_bytes() + bytes, std::memory_order_relaxed);
  return carve(with_room);
}

Result<HeapBlock> Heap::take(size_t size) {
  return with_room_made(device_, size, [&] { return try_take(size); });
}

void Heap::give_back(Chunk& chunk, uint64_t address) {
  if (!memory_observer) [[likely]]
    return reuse(chunk, address);
  memory_observer->quarantine(chunk.capacity_, [this, kept = Ref(&chunk), address] { reuse(*kept, address); });
}

void Heap::reuse(Chunk& chunk, uint64_t address) {
  Chunks evicted;
  const std::scoped_lock lock(lock_);
  const size_t bytes = chunk.buffer_.size();
  if (bytes > max_idle_bytes_ && chunk.blocks_ == 1) return;  // it goes with the caller's reference
  if (chunk.taken_-- == chunk.blocks_) with_room_[chunk.capacity_].emplace_back(&chunk);
  if (chunk.taken_ != 0) return chunk.returned_.push_back(address);

  chunk.returned_.clear();
  idle_bytes_.store(idle_bytes() + bytes, std::memory_order_relaxed);
  // The sizes that a program wants change, so the newest stays.
  if (idle_bytes() > max_idle_bytes_) evict_idle(evicted, &chunk);
}

void Heap::evict_idle(Chunks& evicted, const Chunk* spared) {
  for (auto& [capacity, chunks] : with_room_) {
    std::erase_if(chunks, [&](const Ref<Chunk>& chunk) {
      if (chunk->taken_ != 0 || chunk.get() == spared) return false;
      evicted.push_back(chunk);
      return true;
    });
  }
  std::erase_if(with_room_, [](const auto& entry) { return entry.second.empty(); });
  idle_bytes_.store(spared ? spared->buffer_.size() : 0, std::memory_order_relaxed);
}

void Heap::release_idle() {
  Chunks evicted;
  const std::scoped_lock lock(lock_);
  evict_idle(evicted, nullptr);
}

Ref<Allocation> Heap::list(HeapBlock block, Placement placement) const {
  if (on_host_) order_after_earlier_calls();
  const size_t capacity = block.chunk->capacity();
  placement.address = block.address;
  placement.on_host = on_host_;
  placement.coherent = source_.coherent;
  placement.device = &device_;
  placement.backing = std::move(block.chunk);
  return AddressMap::insert(std::move(placement), capacity);
}

Result<Ref<Allocation>> Heap::allocate(size_t size, MemoryKind kind, unsigned flags) {
  HeapBlock block = TRY(take(size));
  if (on_host_ && block.was_used) std::memset(pointer_to(block.address), 0, size);
  Ref<Allocation> allocation =
      list(std::move(block), {.size = size, .kind = kind, .managed = kind == MemoryKind::managed, .flags = flags});
  if (!allocation) return stale_registration();
  // Read after listing, so that a peer enabled meanwhile is seen here or sees this allocation.
  if (!allocation->backing->open_to(device_.state<MemoryState>().peers)) {
    release(*allocation);
    return fail(hipErrorOutOfMemory, "could not map new memory for the device's peers");
  }
  return allocation;
}

Result<size_t> free_memory(const Device& device) {
  size_t bytes = TRY(hsa::available_memory(device));
  for (const Heap& heap : device.state<MemoryState>().heaps) bytes += heap.idle_bytes();
  return std::min(bytes, device.memory_bytes);
}

bool release(Allocation& allocation) {
  if (!AddressMap::erase(allocation)) return false;
  allocation.backing->take_back(allocation);
  if (memory_observer && allocation.kind == MemoryKind::managed)
    memory_observer->quarantine(align_up(allocation.size, hsa::kPageBytes), [kept = allocation.backing] {});
  return true;
}

}  // namespace coxa
