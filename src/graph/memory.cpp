#include "graph/memory.h"

#include <algorithm>
#include <map>

#include "graph/state.h"
#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/heap.h"

namespace coxa::graph {

Result<Ref<NodeMemory>> MemoryBooks::add(const Sharing& sharing, size_t size) {
  const std::scoped_lock lock(mutex_);
  Slabs::Part taken = TRY(slabs_.take(sharing, size));
  const Ref block(new NodeMemory(std::move(taken)));
  const Slabs::Part& part = block->part_;
  if (part.is_first && part.slab->has_memory()) count(*part.slab, hipGraphMemAttrReservedMemCurrent, part.slab->size());
  block->listing_ = AddressMap::insert({.address = part.address,
                                        .size = size,
                                        .kind = MemoryKind::graph,
                                        .device = sharing.device,
                                        .backing = make_ref<Backing>(sharing.writers)});
  if (!block->listing_) {
    give_back(part);
    return stale_registration();
  }
  blocks_.emplace(block->address(), block);
  return block;
}

Result<Ref<NodeMemory>> MemoryBooks::find(const void* address) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = blocks_.find(address); found != blocks_.end()) return found->second;
  return invalid("{} did not come from an allocation node", address);
}

void MemoryBooks::count_node(NodeMemory& block, int change) {
  const std::scoped_lock lock(mutex_);
  block.nodes_ += change;
  drop_if_unused(block);
}

// The caller has a reference to it.
void MemoryBooks::drop_if_unused(NodeMemory& block) {
  if (block.nodes_ > 0 || block.allocated_ || !block.listing_) return;
  if (block.last_use_ && !block.last_use_->reached()) return;
  AddressMap::erase(*std::exchange(block.listing_, nullptr));
  give_back(block.part_);
  blocks_.erase(block.address());
}

void MemoryBooks::give_back(const Slabs::Part& part) {
  if (slabs_.give_back(part) && part.slab->has_memory()) unmap(*part.slab);
}

// Each high-water mark follows its current figure in the enumeration.
void MemoryBooks::count(const Slab& slab, hipGraphMemAttributeType current, int64_t change) {
  MemoryUsage& usage = slab.sharing.device->state<GraphState>().memory_usage;
  usage[current] += change;
  usage[current + 1] = std::max(usage[current + 1], usage[current]);
}

void MemoryBooks::set_allocated(NodeMemory& block, bool allocated) {
  if (std::exchange(block.allocated_, allocated) == allocated) return;
  count(*block.part_.slab, hipGraphMemAttrUsedMemCurrent, allocated ? block.size() : -block.size());
}

Status MemoryBooks::check_states(std::span<const MemoryUse> uses, bool auto_free) {
  for (const auto [block, allocates, keeps] : uses) {
    if (allocates && block->allocated_ && !auto_free) {
      return invalid("the graph's allocation at {} is not freed since its last launch", block->address());
    }
    if (!allocates && !block->allocated_) {
      return invalid("the graph frees {}, which is not allocated", block->address());
    }
  }
  return {};
}

void MemoryBooks::unmap(Slab& slab) {
  slab.unmap();
  count(slab, hipGraphMemAttrReservedMemCurrent, -slab.size());
}

// Nothing if the slab has no memory to give, or must keep it. Otherwise some work that still uses it, or null.
std::optional<Ref<Marker>> MemoryBooks::wait_to_evict(const Slab& slab) const {
  if (!slab.can_unmap() || slab.last_launch == launches_) return std::nullopt;
  Ref<Marker> pending;
  for (auto next = blocks_.lower_bound(pointer_to(slab.address()));
       next != blocks_.end() && next->second->part_.slab.get() == &slab; ++next) {
    const NodeMemory& block = *next->second;
    if (block.allocated_) return std::nullopt;
    if (block.last_use_ && !block.last_use_->reached()) pending = block.last_use_;
  }
  return pending;
}

// Unless memory is short, a slab gives its memory up only once, so that graphs which take turns stop trading it.
void MemoryBooks::evict(const Device& device, size_t bytes, bool urgent) {
  for (const auto& [address, slab] : slabs_.by_address()) {
    if (bytes == 0) break;
    if (slab->sharing.device != &device || (slab->evicted && !urgent) || wait_to_evict(*slab) != Ref<Marker>())
      continue;
    slab->evicted = true;
    bytes -= std::min(bytes, slab->size());
    unmap(*slab);
  }
}

Status MemoryBooks::map_all(std::span<const MemoryUse> uses) {
  ++launches_;
  std::array<size_t, kMaxDevices> lacking = {};
  for (const MemoryUse& use : uses) {
    Slab& slab = *use.block->part_.slab;
    if (std::exchange(slab.last_launch, launches_) != launches_ && !slab.has_memory())
      lacking[slab.sharing.device->index] += slab.size();
  }
  for (const Device& device : hsa::devices()) evict(device, lacking[device.index], false);
  for (const MemoryUse& use : uses) {
    Slab& slab = *use.block->part_.slab;
    if (slab.has_memory()) continue;
    if (!slab.map().ok()) {
      evict(*slab.sharing.device, SIZE_MAX, true);
      TRY(slab.map());
    }
    count(slab, hipGraphMemAttrReservedMemCurrent, slab.size());
  }
  return {};
}

Ref<Marker> MemoryBooks::next_to_fall_idle() const {
  for (const auto& [address, slab] : slabs_.by_address()) {
    if (Ref<Marker> pending = wait_to_evict(*slab).value_or(nullptr)) return pending;
  }
  return nullptr;
}

Status MemoryBooks::begin_launch(std::span<const MemoryUse> uses, bool auto_free, Stream& stream,
                                 const Ref<Marker>& finished) {
  std::unique_lock lock(mutex_);
  for (bool room_made = false;; room_made = true) {
    TRY(check_states(uses, auto_free));
    Status mapped = map_all(uses);
    if (mapped.ok()) break;
    // Memory is short. The runtime's caches give way first, and then other graphs as their launches end.
    const Ref<Marker> pending = next_to_fall_idle();
    if (room_made && !pending) return mapped;
    const auto lacks_memory = [](const MemoryUse& use) { return !use.block->part_.slab->has_memory(); };
    const Slab& lacking = *std::ranges::find_if(uses, lacks_memory)->block->part_.slab;
    lock.unlock();
    if (room_made) {
      TRY(pending->wait());
    } else {
      lacking.sharing.device->reclaim(lacking.size());
    }
    lock.lock();
  }

  std::vector<Ref<Marker>> other_streams;
  for (const MemoryUse& use : uses) {
    NodeMemory& block = *use.block;
    Ref<Marker> before = std::exchange(block.last_use_, finished);
    const bool elsewhere = std::exchange(block.last_timeline_, stream.timeline().id()) != stream.timeline().id();
    if (elsewhere && before && !before->reached() && (other_streams.empty() || other_streams.back() != before)) {
      other_streams.push_back(std::move(before));
    }
    set_allocated(block, true);
  }
  for (const MemoryUse& use : uses) set_allocated(*use.block, use.keeps);
  lock.unlock();
  for (const Ref<Marker>& marker : other_streams) stream.timeline().wait_for(marker);
  return {};
}

Status MemoryBooks::upload(std::span<const MemoryUse> uses) {
  const std::scoped_lock lock(mutex_);
  return map_all(uses);
}

Status MemoryBooks::free(const void* address, Stream* ordered_on) {
  const Ref<NodeMemory> block = TRY(find(address));
  Ref<Marker> last_use;
  if (ordered_on)
    TRY(ordered_on->as_work([&]() -> Status {
      last_use = TRY(ordered_on->timeline().mark());
      return {};
    }));
  std::unique_lock lock(mutex_);
  if (!block->allocated_) return invalid("the graph memory at {} is not allocated", block->address());
  set_allocated(*block, false);
  notify(&Observer::free_in_order, ordered_on ? ordered_on->timeline().frontier.joined() : Frontier::host(),
         address_of(block->address()));
  if (last_use) {
    block->last_use_ = last_use;
    block->last_timeline_ = last_use->timeline;
  }
  drop_if_unused(*block);
  lock.unlock();
  // Its last node may go before the stream gets this far.
  return last_use ? ordered_on->after_work([this, block] { count_node(*block, 0); }) : Status();
}

MemoryUsage MemoryBooks::usage(const Device& device, std::optional<hipGraphMemAttributeType> restarted) {
  const std::scoped_lock lock(mutex_);
  MemoryUsage& usage = device.state<GraphState>().memory_usage;
  if (restarted) usage[*restarted] = 0;
  return usage;
}

void MemoryBooks::trim(const Device& device) {
  const std::scoped_lock lock(mutex_);
  ++launches_;
  evict(device, SIZE_MAX, true);
}

Result<Ref<NodeMemory>> NodeMemory::create(const AllocationRequest& request) {
  const size_t size = request.params.bytesize;
  const Device& device = *request.sharing.device;
  if (size > device.memory_bytes) return fail(hipErrorOutOfMemory, "{} bytes are more than the device's memory", size);
  const size_t span = align_up(with_gap(std::max<size_t>(size, 1)), hsa::kPageBytes);
  return with_room_made(device, span, [&] { return MemoryBooks::get().add(request.sharing, span); });
}

MemoryWork::MemoryWork(hipGraphNodeType type, Ref<NodeMemory> block) : Work(type), block_(std::move(block)) {
  MemoryBooks::get().count_node(*block_, 1);
}

MemoryWork::~MemoryWork() { MemoryBooks::get().count_node(*block_, -1); }

AllocationWork::AllocationWork(const Ref<NodeMemory>& block, const AllocationRequest& request)
    : MemoryWork(kType, block),
      access(request.params.accessDescs, request.params.accessDescs + request.params.accessDescCount),
      params(request.params) {
  params.accessDescs = access.data();
  params.dptr = block->address();
}

void MemoryUses::add(const Work& work) {
  const bool allocates = work.type == AllocationWork::kType;
  if (!allocates && work.type != FreeWork::kType) return;
  NodeMemory* block = static_cast<const MemoryWork&>(work).block().get();
  const auto [entry, is_new] = index_.emplace(block, uses_.size());
  if (is_new) uses_.push_back({.block = block, .allocates = allocates});
  uses_[entry->second].keeps = allocates;
}

}  // namespace coxa::graph
