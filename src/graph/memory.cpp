#include "graph/memory.h"

#include <algorithm>
#include <set>

#include "graph/state.h"
#include "memory/address_map.h"
#include "memory/heap.h"

namespace coxa::graph {

Result<Ref<NodeMemory>> MemoryBooks::add(const Sharing& sharing, size_t size) {
  const std::scoped_lock lock(mutex_);
  Slabs::Part taken = TRY(slabs_.take(sharing, size));
  const Ref block(new NodeMemory(std::move(taken)));
  const Slabs::Part& part = block->part_;
  if (part.is_first && part.slab->has_memory()) count_reserved(*part.slab, part.slab->size());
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
  stop_counting(block);
  give_back(block.part_);
  blocks_.erase(block.address());
}

void MemoryBooks::give_back(const Slabs::Part& part) {
  if (slabs_.give_back(part) && part.slab->has_memory()) unmap(*part.slab);
}

void MemoryBooks::count_reserved(const Slab& slab, int64_t change) {
  MemoryUsage& usage = slab.sharing.device->state<GraphState>().memory_usage;
  const uint64_t reserved = usage[hipGraphMemAttrReservedMemCurrent] += change;
  usage[hipGraphMemAttrReservedMemHigh] = std::max(usage[hipGraphMemAttrReservedMemHigh], reserved);
}

// As in AMD's runtime, the high-water mark is of what was allocated at once, though more may count as used.
void MemoryBooks::set_allocated(NodeMemory& block, bool allocated) {
  if (std::exchange(block.allocated_, allocated) == allocated) return;
  GraphState& state = block.part_.slab->sharing.device->state<GraphState>();
  state.allocated_bytes += allocated ? block.size() : -block.size();
  if (!allocated) return;
  MemoryUsage& usage = state.memory_usage;
  usage[hipGraphMemAttrUsedMemHigh] = std::max(usage[hipGraphMemAttrUsedMemHigh], state.allocated_bytes);
  if (!std::exchange(block.counts_as_used_, true)) usage[hipGraphMemAttrUsedMemCurrent] += block.size();
}

void MemoryBooks::stop_counting(NodeMemory& block) {
  if (block.allocated_ || !std::exchange(block.counts_as_used_, false)) return;
  block.part_.slab->sharing.device->state<GraphState>().memory_usage[hipGraphMemAttrUsedMemCurrent] -= block.size();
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
  count_reserved(slab, -slab.size());
  for (const auto& [address, block] : blocks_in(slab)) stop_counting(*block);
}

std::ranges::subrange<MemoryBooks::Blocks::const_iterator> MemoryBooks::blocks_in(const Slab& slab) const {
  return {blocks_.lower_bound(pointer_to(slab.address())),
          blocks_.lower_bound(pointer_to(slab.address() + slab.size()))};
}

// Nothing if the slab has no memory to give, or must keep it. Otherwise some work that still uses it, or null.
std::optional<Ref<Marker>> MemoryBooks::wait_to_evict(const Slab& slab) const {
  if (!slab.can_unmap() || slab.last_launch == launches_) return std::nullopt;
  Ref<Marker> pending;
  for (const auto& [address, block] : blocks_in(slab)) {
    if (block->allocated_) return std::nullopt;
    if (block->last_use_ && !block->last_use_->reached()) pending = block->last_use_;
  }
  return pending;
}

void MemoryBooks::evict_all(const Device& device) {
  for (const auto& [address, slab] : slabs_.by_address()) {
    if (slab->sharing.device == &device && wait_to_evict(*slab) == Ref<Marker>()) unmap(*slab);
  }
}

// Each slab that lacks memory takes it from an idle one of its size. That gives its memory up only once, so that graphs
// which take turns stop trading it.
void MemoryBooks::evict_for(std::span<const MemoryUse> uses) {
  std::multiset<std::pair<const Device*, size_t>> lacking;
  for (const MemoryUse& use : uses) {
    Slab& slab = *use.block->part_.slab;
    if (std::exchange(slab.last_launch, launches_) != launches_ && !slab.has_memory())
      lacking.emplace(slab.sharing.device, slab.size());
  }
  for (const auto& [address, slab] : slabs_.by_address()) {
    if (lacking.empty()) break;
    const auto taker = lacking.find({slab->sharing.device, slab->size()});
    if (taker == lacking.end() || slab->evicted || wait_to_evict(*slab) != Ref<Marker>()) continue;
    slab->evicted = true;
    lacking.erase(taker);
    unmap(*slab);
  }
}

Status MemoryBooks::map_all(std::span<const MemoryUse> uses) {
  ++launches_;
  evict_for(uses);
  for (const MemoryUse& use : uses) {
    Slab& slab = *use.block->part_.slab;
    if (slab.has_memory()) continue;
    if (!slab.map().ok()) {
      evict_all(*slab.sharing.device);
      TRY(slab.map());
    }
    count_reserved(slab, slab.size());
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
  evict_all(device);
  for (const auto& [address, block] : blocks_) {
    if (block->part_.slab->sharing.device == &device) stop_counting(*block);
  }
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
