#include "graph/memory.h"

#include <algorithm>
#include <map>

#include "graph/state.h"
#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/heap.h"

namespace coxa::graph {

Status MemoryBooks::add(const Ref<NodeMemory>& block) {
  block->listing_ = AddressMap::insert({.address = block->range_.address(),
                                        .size = block->size(),
                                        .kind = MemoryKind::graph,
                                        .device = &block->device_,
                                        .backing = make_ref<Backing>(block->writers_)});
  if (!block->listing_) return fail(hipErrorOutOfMemory, "the reserved addresses are in use");
  const std::scoped_lock lock(mutex_);
  blocks_.emplace(block->address(), block);
  return {};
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
  if (block.nodes_ > 0 || !is_idle(block) || !block.listing_) return;
  unmap(block);
  AddressMap::erase(*std::exchange(block.listing_, nullptr));
  blocks_.erase(block.address());
}

// Each high-water mark follows its current figure in the enumeration.
void MemoryBooks::count(const NodeMemory& block, hipGraphMemAttributeType current, bool up) {
  MemoryUsage& usage = block.device_.state<GraphState>().memory_usage;
  usage[current] += up ? block.size() : -block.size();
  usage[current + 1] = std::max(usage[current + 1], usage[current]);
}

void MemoryBooks::set_allocated(NodeMemory& block, bool allocated) {
  if (std::exchange(block.allocated_, allocated) != allocated) count(block, hipGraphMemAttrUsedMemCurrent, allocated);
}

Status MemoryBooks::check_states(std::span<const MemoryUse> uses, bool auto_free) const {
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

Status MemoryBooks::map(NodeMemory& block) {
  hsa::PhysicalMemory memory = TRY(hsa::PhysicalMemory::create(block.device_, block.size()));
  hsa::Mapping mapping = TRY(hsa::Mapping::map(block.range_.address(), block.size(), memory));
  for (const Device& device : hsa::devices()) {
    if (!(block.readers_ & only(device))) continue;
    TRY(mapping.set_access(device, block.writers_ & only(device) ? hsa::Access::read_write : hsa::Access::read));
  }
  block.memory_.emplace(std::move(memory));
  block.mapping_.emplace(std::move(mapping));
  mapped_.emplace(block.address(), &block);
  count(block, hipGraphMemAttrReservedMemCurrent, true);
  return {};
}

void MemoryBooks::unmap(NodeMemory& block) {
  if (!block.mapping_) return;
  block.mapping_.reset();
  block.memory_.reset();
  mapped_.erase(block.address());
  count(block, hipGraphMemAttrReservedMemCurrent, false);
}

// Unless memory is short, a block gives its memory up only once, so that graphs which take turns stop trading it.
void MemoryBooks::evict(const Device& device, size_t bytes, bool urgent) {
  for (auto next = mapped_.begin(); next != mapped_.end() && bytes > 0;) {
    NodeMemory& block = *next++->second;
    if (&block.device_ != &device || block.last_launch_ == launches_ || !is_idle(block)) continue;
    if (std::exchange(block.evicted_, true) && !urgent) continue;
    bytes -= std::min(bytes, block.size());
    unmap(block);
  }
}

Status MemoryBooks::map_all(std::span<const MemoryUse> uses) {
  ++launches_;
  std::array<size_t, kMaxDevices> lacking = {};
  for (const MemoryUse& use : uses) {
    use.block->last_launch_ = launches_;
    if (!use.block->mapping_) lacking[use.block->device_.index] += use.block->size();
  }
  for (const Device& device : hsa::devices()) evict(device, lacking[device.index], false);
  for (const MemoryUse& use : uses) {
    if (use.block->mapping_ || map(*use.block).ok()) continue;
    evict(use.block->device_, SIZE_MAX, true);
    TRY(map(*use.block));
  }
  return {};
}

Ref<Marker> MemoryBooks::next_to_fall_idle() const {
  for (const auto& [address, block] : mapped_) {
    if (block->last_launch_ != launches_ && !block->allocated_ && !is_idle(*block)) return block->last_use_;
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
    const NodeMemory& lacking =
        *std::ranges::find_if(uses, [](const MemoryUse& use) { return !use.block->mapping_; })->block;
    lock.unlock();
    if (room_made) {
      TRY(pending->wait());
    } else {
      lacking.device_.reclaim(lacking.size());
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
  if (size > request.device->memory_bytes) {
    return fail(hipErrorOutOfMemory, "{} bytes are more than the device's memory", size);
  }
  hsa::AddressRange range =
      TRY(hsa::AddressRange::reserve(align_up(with_gap(std::max<size_t>(size, 1)), hsa::kPageBytes)));
  Ref block(new NodeMemory(request, std::move(range)));
  TRY(MemoryBooks::get().add(block));
  return block;
}

bool NodeMemory::suits(const AllocationRequest& request) const {
  return request.device == &device_ && request.readers == readers_ && request.writers == writers_ &&
         request.params.bytesize <= size();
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
