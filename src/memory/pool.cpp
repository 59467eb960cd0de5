#include "memory/pool.h"

#include <algorithm>

#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/peers.h"
#include "memory/state.h"

namespace coxa {
namespace {

Pool::Choice& choice_for(const Device& device, hipMemLocationType location, hipMemAllocationType type) {
  return device.state<MemoryState>()
      .pool_choices[2 * (location != hipMemLocationTypeDevice) + (type == hipMemAllocationTypeManaged)];
}

}  // namespace

Pool::Pool(Heap& heap, const hipMemPoolProps& properties, Origin origin)
    : properties(properties),
      origin(origin),
      heap_(heap),
      readers_(heap.on_host() ? kAllDevices : only(heap.device())),
      writers_(readers_.load()) {}

bool Pool::is_on_device(const hipMemPoolProps& properties) {
  return properties.location.type == hipMemLocationTypeDevice && properties.allocType != hipMemAllocationTypeManaged;
}

Pool* Pool::to_take_back(const Allocation& allocation) {
  if (allocation.kind == MemoryKind::pooled) return allocation.pool;
  if (allocation.kind != MemoryKind::device || allocation.coherent) return nullptr;
  return &built_in(*allocation.device, hipMemLocationTypeDevice, hipMemAllocationTypePinned);
}

Ref<Pool> Pool::create(const Device& device, const hipMemPoolProps& properties, Origin origin) {
  Ref pool(new Pool(is_on_device(properties) ? Heap::of_device(device) : Heap::of_host(device), properties, origin));
  pool->handle = Handles<Pool>::insert(pool);
  return pool;
}

Pool& Pool::built_in(const Device& device, hipMemLocationType location, hipMemAllocationType type) {
  Choice& choice = choice_for(device, location, type);
  std::call_once(choice.made, [&] {
    choice.built_in = create(device, {.allocType = type, .location = {location, device.index}}, Origin::built_in);
  });
  return *choice.built_in;
}

Pool* Pool::current_if_built_in(const Device& device) {
  if (choice_for(device, hipMemLocationTypeDevice, hipMemAllocationTypePinned).overridden) return nullptr;
  return &built_in(device, hipMemLocationTypeDevice, hipMemAllocationTypePinned);
}

Ref<Pool> Pool::current(const Device& device, hipMemLocationType location, hipMemAllocationType type) {
  if (Choice& choice = choice_for(device, location, type); choice.overridden.load(std::memory_order_acquire)) {
    const std::scoped_lock lock(choice.lock);
    if (choice.chosen) return choice.chosen;
  }
  return Ref(&built_in(device, location, type));
}

void Pool::make_current(const Device& home) {
  Choice& choice = choice_for(home, properties.location.type, properties.allocType);
  Ref<Pool> former(this);
  const std::scoped_lock lock(choice.lock);
  std::swap(choice.chosen, former);
  choice.overridden = true;
}

void Pool::destroy() {
  const Ref<Pool> self = Handles<Pool>::erase(handle);
  release_threshold = 0;
  trim(0);
  for (const Device& home : hsa::devices()) {
    Choice& choice = choice_for(home, properties.location.type, properties.allocType);
    const std::scoped_lock lock(choice.lock);
    if (choice.chosen.get() == this) choice.chosen = nullptr;
  }
}

std::vector<Ref<Pool>> Pool::with_free_blocks(const Device& device) {
  const std::scoped_lock lock(device.state<MemoryState>().pools_lock);
  return device.state<MemoryState>().pools_with_free_blocks;
}

Status Pool::admit(size_t size) {
  if (origin == Origin::imported) return invalid("an imported pool cannot allocate");
  if (properties.maxSize == 0 || fits(usage().used, size, properties.maxSize)) [[likely]]
    return {};
  return fail(hipErrorOutOfMemory, "{} more bytes would pass the pool's limit of {}", size, properties.maxSize);
}

void Pool::count_reserved(size_t size) {
  usage_.reserved += size;
  usage_.reserved_high = std::max(usage_.reserved_high, usage_.reserved);
}

void Pool::count_used(size_t size) {
  usage_.used += size;
  usage_.used_high = std::max(usage_.used_high, usage_.used);
}

HeapBlock Pool::take_from(FreeList& freed, bool newest, size_t size) {
  HeapBlock block = std::move((newest ? freed.blocks.back() : freed.blocks.front()).block);
  newest ? freed.blocks.pop_back() : freed.blocks.pop_front();
  free_bytes_ -= block.chunk->capacity();
  count_used(size);
  return block;
}

Ref<Allocation> Pool::list(HeapBlock block, size_t size) {
  Ref<Allocation> allocation =
      heap_.list(std::move(block), {.size = size,
                                    .kind = MemoryKind::pooled,
                                    .managed = properties.allocType == hipMemAllocationTypeManaged,
                                    .pool = this});
  // Read after listing, so that access given meanwhile is seen here or sees this allocation.
  if (allocation && !allocation->backing->open_to(readers_)) {
    free(*allocation, nullptr, 0);
    return nullptr;
  }
  return allocation;
}

Ref<Allocation> Pool::reuse_own(size_t size, const Progress& timeline) {
  const size_t capacity = heap_.capacity_for(size);
  for (std::unique_lock lock(lock_); const uintptr_t freed_on : {address_of(&timeline), uintptr_t{0}}) {
    const auto freed = lists_.find({capacity, freed_on});
    if (freed == lists_.end() || freed->second.blocks.empty()) continue;
    HeapBlock block = take_from(freed->second, true, size);
    lock.unlock();
    return list(std::move(block), size);
  }
  return nullptr;
}

Pool::Reused Pool::reuse(size_t size, const Horizon& horizon) {
  const size_t capacity = heap_.capacity_for(size);
  std::unique_lock lock(lock_);
  for (auto each = lists_.lower_bound({capacity, 0}); each != lists_.end() && each->first.first == capacity; ++each) {
    FreeList& freed = each->second;
    if (freed.blocks.empty() || (freed.timeline && freed.blocks.front().position > horizon(*freed.timeline))) continue;
    HeapBlock block = take_from(freed, false, size);
    Ref<Progress> freed_on = freed.timeline;
    lock.unlock();
    return {list(std::move(block), size), std::move(freed_on)};
  }
  return {};
}

Result<Ref<Allocation>> Pool::grow(HeapBlock block, size_t size) {
  {
    const std::scoped_lock lock(lock_);
    count_reserved(block.chunk->capacity());
    count_used(size);
  }
  if (Ref<Allocation> allocation = list(std::move(block), size)) return allocation;
  return fail(hipErrorOutOfMemory, "could not map new memory for the devices that use the pool");
}

bool Pool::free(Allocation& allocation, Progress* timeline, uint64_t position) {
  if (!AddressMap::erase(allocation)) return false;
  auto* chunk = static_cast<Chunk*>(allocation.backing.get());
  const std::scoped_lock lock(lock_);
  FreeList& freed = lists_[{chunk->capacity(), address_of(timeline)}];
  if (!freed.timeline) freed.timeline = Ref(timeline);
  // Where nobody else can see the allocation any more, its reference to the chunk passes to the block.
  Ref<Chunk> kept =
      allocation.is_unique() ? Ref<Chunk>::adopt(static_cast<Chunk*>(allocation.backing.release())) : Ref(chunk);
  freed.blocks.push_back({{std::move(kept), allocation.address}, position});
  if (allocation.kind == MemoryKind::pooled) [[likely]] {
    usage_.used -= allocation.size;
  } else {
    count_reserved(chunk->capacity());
  }
  free_bytes_ += chunk->capacity();
  if (!std::exchange(tracked_, true)) {
    const std::scoped_lock tracking(device().state<MemoryState>().pools_lock);
    device().state<MemoryState>().pools_with_free_blocks.emplace_back(this);
  }
  if (!any_needs_shrinking()) set_needs_shrinking(true);
  return true;
}

std::vector<Ref<Progress>> Pool::timelines(size_t size) {
  std::vector<Ref<Progress>> found;
  const std::scoped_lock lock(lock_);
  for (const auto& [key, freed] : lists_) {
    if (!freed.timeline || freed.blocks.empty() || (size && key.first != heap_.capacity_for(size))) continue;
    if (std::ranges::find(found, freed.timeline) == found.end()) found.push_back(freed.timeline);
  }
  return found;
}

bool Pool::collect(const Horizon& horizon) {
  std::vector<Ref<Progress>> done_with;
  bool waiting = false;
  const std::scoped_lock lock(lock_);
  for (auto each = lists_.begin(); each != lists_.end();) {
    auto& [key, freed] = *each;
    if (freed.timeline) {
      for (const uint64_t passed = horizon(*freed.timeline);
           !freed.blocks.empty() && freed.blocks.front().position <= passed;) {
        lists_[{key.first, 0}].blocks.push_back(std::move(freed.blocks.front()));
        freed.blocks.pop_front();
      }
      waiting |= !freed.blocks.empty();
    }
    if (freed.blocks.empty()) done_with.push_back(std::move(freed.timeline));
    each = freed.blocks.empty() ? lists_.erase(each) : std::next(each);
  }
  return waiting;
}

void Pool::trim(size_t keep) {
  std::vector<HeapBlock> trimmed;
  const Ref<Pool> self(this);
  {
    const std::scoped_lock lock(lock_);
    for (auto each = lists_.rbegin(); each != lists_.rend(); ++each) {
      for (FreeList& freed = each->second; !freed.timeline && !freed.blocks.empty() && usage_.reserved > keep;) {
        trimmed.push_back(take_from(freed, false, 0));
        usage_.reserved -= each->first.first;
      }
    }
    if (free_bytes_ == 0 && std::exchange(tracked_, false)) {
      const std::scoped_lock tracking(device().state<MemoryState>().pools_lock);
      std::erase(device().state<MemoryState>().pools_with_free_blocks, self);
    }
  }
  for (const HeapBlock& block : trimmed) heap_.give_back(*block.chunk, block.address);
}

size_t Pool::free_bytes() {
  const std::scoped_lock lock(lock_);
  return free_bytes_;
}

Pool::Usage Pool::usage() {
  const std::scoped_lock lock(lock_);
  return usage_;
}

void Pool::restart_reserved_high() {
  const std::scoped_lock lock(lock_);
  usage_.reserved_high = usage_.reserved;
}

void Pool::restart_used_high() {
  const std::scoped_lock lock(lock_);
  usage_.used_high = usage_.used;
}

hipMemAccessFlags Pool::access(const Device& device) const {
  if (writers_ & only(device)) return hipMemAccessFlagsProtReadWrite;
  return readers_ & only(device) ? hipMemAccessFlagsProtRead : hipMemAccessFlagsProtNone;
}

Status Pool::check_access(const Device& device, hipMemAccessFlags flags) const {
  if (!heap_.on_host() && &device == &this->device() && flags != hipMemAccessFlagsProtReadWrite) {
    return fail(hipErrorInvalidDevice, "a pool's own device always has full access");
  }
  if (flags != hipMemAccessFlagsProtNone && !heap_.on_host() && !can_access(device, this->device())) {
    return fail(hipErrorInvalidDevice, "device {} cannot access the memory of device {}", device.index,
                this->device().index);
  }
  return {};
}

// ROCR maps such memory for reading and writing or not at all, and what is mapped stays so.
Status Pool::set_access(const Device& device, hipMemAccessFlags flags) {
  flags == hipMemAccessFlagsProtReadWrite ? writers_ |= only(device) : writers_ &= ~only(device);
  flags == hipMemAccessFlagsProtNone ? readers_ &= ~only(device) : readers_ |= only(device);
  for (const Ref<Allocation>& allocation : AddressMap::all()) {
    if (allocation->pool == this && !allocation->backing->open_to(readers_)) {
      return fail(hipErrorOutOfMemory, "could not map the pool's memory on device {}", device.index);
    }
  }
  return {};
}

}  // namespace coxa
