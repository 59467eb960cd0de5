#include "graph/memory.h"

#include <algorithm>
#include <map>

#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/heap.h"
#include "memory/quarantine.h"

namespace coxa::graph {

// All blocks, and what they add up to on each device.
class Ledger {
 public:
  Ledger() {
    add_reclaimer([](const Device& device, size_t) { get().trim(device); });
  }
  static Ledger& get() { return immortal<Ledger>(); }

  Status add(const Ref<Block>& block);
  Ref<Block> find(const void* address);
  void count_node(Block& block, int change);
  Status begin_launch(std::span<const BlockUse> uses, bool auto_free, Stream& stream, const Ref<Marker>& finished);
  Status upload(std::span<const BlockUse> uses);
  Status free(const Ref<Block>& block, Stream* ordered_on);
  void trim(const Device& device);

  template <class Use>
  auto with_usage(const Device& device, Use use) {
    const std::scoped_lock lock(mutex_);
    return use(usage_[device.index]);
  }

 private:
  static bool is_idle(const Block& block) {
    return !block.allocated_ && (!block.last_use_ || block.last_use_->reached());
  }

  // These need the lock.
  void count(const Block& block, hipGraphMemAttributeType current, bool up);
  void set_allocated(Block& block, bool allocated);
  Status check_states(std::span<const BlockUse> uses, bool auto_free) const;
  Status map(Block& block);
  Status map_all(std::span<const BlockUse> uses);
  void unmap(Block& block);
  void evict(const Device& device, size_t bytes, bool urgent);
  Ref<Marker> next_to_fall_idle() const;
  void drop_if_unused(Block& block);

  std::mutex mutex_;
  std::map<const void*, Ref<Block>> blocks_;
  std::map<const void*, Block*> mapped_;
  std::array<MemoryUsage, kMaxDevices> usage_ = {};
  uint64_t launches_ = 0;
};

Status Ledger::add(const Ref<Block>& block) {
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

Ref<Block> Ledger::find(const void* address) {
  const std::scoped_lock lock(mutex_);
  const auto found = blocks_.find(address);
  return found == blocks_.end() ? nullptr : found->second;
}

void Ledger::count_node(Block& block, int change) {
  const std::scoped_lock lock(mutex_);
  block.nodes_ += change;
  drop_if_unused(block);
}

// The caller has a reference to it.
void Ledger::drop_if_unused(Block& block) {
  if (block.nodes_ > 0 || !is_idle(block) || !block.listing_) return;
  unmap(block);
  AddressMap::erase(*std::exchange(block.listing_, nullptr));
  blocks_.erase(block.address());
}

// Each high-water mark follows its current figure in the enumeration.
void Ledger::count(const Block& block, hipGraphMemAttributeType current, bool up) {
  MemoryUsage& usage = usage_[block.device_.index];
  usage[current] += up ? block.size() : -block.size();
  usage[current + 1] = std::max(usage[current + 1], usage[current]);
}

void Ledger::set_allocated(Block& block, bool allocated) {
  if (std::exchange(block.allocated_, allocated) != allocated) count(block, hipGraphMemAttrUsedMemCurrent, allocated);
}

Status Ledger::check_states(std::span<const BlockUse> uses, bool auto_free) const {
  for (const auto [block, allocates, keeps] : uses) {
    if (allocates && block->allocated_ && !auto_free) {
      return fail(hipErrorInvalidValue, "the graph's allocation at {} is not freed since its last launch",
                  block->address());
    }
    if (!allocates && !block->allocated_) {
      return fail(hipErrorInvalidValue, "the graph frees {}, which is not allocated", block->address());
    }
  }
  return {};
}

Status Ledger::map(Block& block) {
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

void Ledger::unmap(Block& block) {
  if (!block.mapping_) return;
  block.mapping_.reset();
  block.memory_.reset();
  mapped_.erase(block.address());
  count(block, hipGraphMemAttrReservedMemCurrent, false);
}

// Unless memory is short, a block gives its memory up only once, so that graphs which take turns settle down.
void Ledger::evict(const Device& device, size_t bytes, bool urgent) {
  for (auto next = mapped_.begin(); next != mapped_.end() && bytes > 0;) {
    Block& block = *next++->second;
    if (&block.device_ != &device || block.last_launch_ == launches_ || !is_idle(block)) continue;
    if (std::exchange(block.evicted_, true) && !urgent) continue;
    bytes -= std::min(bytes, block.size());
    unmap(block);
  }
}

Status Ledger::map_all(std::span<const BlockUse> uses) {
  ++launches_;
  std::array<size_t, kMaxDevices> lacking = {};
  for (const BlockUse& use : uses) {
    use.block->last_launch_ = launches_;
    if (!use.block->mapping_) lacking[use.block->device_.index] += use.block->size();
  }
  for (const Device& device : hsa::devices()) evict(device, lacking[device.index], false);
  for (const BlockUse& use : uses) {
    if (use.block->mapping_ || map(*use.block).ok()) continue;
    evict(use.block->device_, SIZE_MAX, true);
    TRY(map(*use.block));
  }
  return {};
}

Ref<Marker> Ledger::next_to_fall_idle() const {
  for (const auto& [address, block] : mapped_) {
    if (block->last_launch_ != launches_ && !block->allocated_ && !is_idle(*block)) return block->last_use_;
  }
  return nullptr;
}

Status Ledger::begin_launch(std::span<const BlockUse> uses, bool auto_free, Stream& stream,
                            const Ref<Marker>& finished) {
  std::unique_lock lock(mutex_);
  for (bool room_made = false;; room_made = true) {
    TRY(check_states(uses, auto_free));
    Status mapped = map_all(uses);
    if (mapped.ok()) break;
    // Memory is short. The runtime's caches give way first, and then other graphs as their launches end.
    const Ref<Marker> pending = next_to_fall_idle();
    if (room_made && !pending) return mapped;
    const Block& lacking = *std::ranges::find_if(uses, [](const BlockUse& use) { return !use.block->mapping_; })->block;
    lock.unlock();
    if (room_made) {
      TRY(pending->wait());
    } else {
      make_room(lacking.device_, lacking.size());
    }
    lock.lock();
  }

  std::vector<Ref<Marker>> other_streams;
  for (const BlockUse& use : uses) {
    Block& block = *use.block;
    Ref<Marker> before = std::exchange(block.last_use_, finished);
    const bool elsewhere = std::exchange(block.last_timeline_, stream.timeline().id()) != stream.timeline().id();
    if (elsewhere && before && !before->reached() && (other_streams.empty() || other_streams.back() != before)) {
      other_streams.push_back(std::move(before));
    }
    set_allocated(block, true);
  }
  for (const BlockUse& use : uses) set_allocated(*use.block, use.keeps);
  lock.unlock();
  for (const Ref<Marker>& marker : other_streams) stream.timeline().wait_for(marker);
  return {};
}

Status Ledger::upload(std::span<const BlockUse> uses) {
  const std::scoped_lock lock(mutex_);
  return map_all(uses);
}

Status Ledger::free(const Ref<Block>& block, Stream* ordered_on) {
  Ref<Marker> last_use;
  if (ordered_on) {
    TRY(ordered_on->begin_work());
    last_use = TRY(ordered_on->timeline().mark());
    ordered_on->end_work();
  }
  std::unique_lock lock(mutex_);
  if (!block->allocated_)
    return fail(hipErrorInvalidValue, "the graph memory at {} is not allocated", block->address());
  set_allocated(*block, false);
  if (checker)
    checker->add_free(ordered_on ? &checked::next_on(ordered_on->timeline().point) : &checked::host(),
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

void Ledger::trim(const Device& device) {
  const std::scoped_lock lock(mutex_);
  ++launches_;
  evict(device, SIZE_MAX, true);
}

Result<Ref<Block>> Block::create(const AllocationRequest& request) {
  const size_t size = request.params.bytesize;
  if (size > request.device->memory_bytes) {
    return fail(hipErrorOutOfMemory, "{} bytes are more than the device's memory", size);
  }
  hsa::AddressRange range =
      TRY(hsa::AddressRange::reserve(align_up(with_red_zone(std::max<size_t>(size, 1)), hsa::kPageBytes)));
  Ref block(new Block(request, std::move(range)));
  TRY(Ledger::get().add(block));
  return block;
}

Result<Ref<Block>> Block::at(const void* address) {
  if (Ref<Block> block = Ledger::get().find(address)) return block;
  return fail(hipErrorInvalidValue, "{} did not come from an allocation node", address);
}

bool Block::suits(const AllocationRequest& request) const {
  return request.device == &device_ && request.readers == readers_ && request.writers == writers_ &&
         request.params.bytesize <= size();
}

BlockWork::BlockWork(hipGraphNodeType type, Ref<Block> block) : Work(type), block_(std::move(block)) {
  Ledger::get().count_node(*block_, 1);
}

BlockWork::~BlockWork() { Ledger::get().count_node(*block_, -1); }

AllocationWork::AllocationWork(const Ref<Block>& block, const AllocationRequest& request)
    : BlockWork(kType, block),
      access(request.params.accessDescs, request.params.accessDescs + request.params.accessDescCount),
      params(request.params) {
  params.accessDescs = access.data();
  params.dptr = block->address();
}

void BlockUses::add(const Work& work) {
  const bool allocates = work.type == AllocationWork::kType;
  if (!allocates && work.type != FreeWork::kType) return;
  Block* block = static_cast<const BlockWork&>(work).block().get();
  const auto [entry, is_new] = index_.emplace(block, uses_.size());
  if (is_new) uses_.push_back({.block = block, .allocates = allocates});
  uses_[entry->second].keeps = allocates;
}

Status begin_launch(std::span<const BlockUse> uses, bool auto_free, Stream& stream, const Ref<Marker>& finished) {
  return Ledger::get().begin_launch(uses, auto_free, stream, finished);
}

Status upload_memory(std::span<const BlockUse> uses) { return Ledger::get().upload(uses); }

Status free_allocation(const Allocation& allocation, Stream* ordered_on) {
  return Ledger::get().free(TRY(Block::at(pointer_to(allocation.address))), ordered_on);
}

MemoryUsage memory_usage(const Device& device) {
  return Ledger::get().with_usage(device, [](const MemoryUsage& usage) { return usage; });
}

void restart_high_mark(const Device& device, hipGraphMemAttributeType mark) {
  Ledger::get().with_usage(device, [&](MemoryUsage& usage) { usage[mark] = 0; });
}

void trim_memory(const Device& device) { Ledger::get().trim(device); }

}  // namespace coxa::graph
