// The memory of allocation nodes.
//
// A block's addresses are reserved when its node is added. Memory is put behind them at the first launch, and stays
// there after a free so that the next launch makes no system call, until it is trimmed or another graph needs it.
// Whether a block is allocated is decided on the host, in the order that launches and frees are submitted.
#pragma once

#include <unordered_map>

#include "graph/work.h"
#include "hsa/virtual_memory.h"
#include "memory/allocation.h"

namespace coxa::graph {

struct AllocationRequest {
  void allow(const Device& user, hipMemAccessFlags flags) {
    if (flags != hipMemAccessFlagsProtNone) readers |= only(user);
    if (flags == hipMemAccessFlagsProtReadWrite) writers |= only(user);
  }

  const Device* device = nullptr;
  DeviceSet readers = 0, writers = 0;  // the device itself is among both
  hipMemAllocNodeParams params = {};   // as the getter gives them
};

// Any thread. It lasts while it is allocated or any node names it.
class NodeMemory : public RefCounted {
 public:
  static Result<Ref<NodeMemory>> create(const AllocationRequest& request);

  void* address() const { return pointer_to(range_.address()); }
  size_t size() const { return range_.size(); }
  bool suits(const AllocationRequest& request) const;

 private:
  friend class MemoryBooks;

  NodeMemory(const AllocationRequest& request, hsa::AddressRange range)
      : device_(*request.device), readers_(request.readers), writers_(request.writers), range_(std::move(range)) {}

  const Device& device_;
  const DeviceSet readers_, writers_;
  const hsa::AddressRange range_;
  const ObservedArena arena_{range_.address(), range_.size()};

  // The ledger's lock guards the rest.
  Ref<Allocation> listing_;
  std::optional<hsa::PhysicalMemory> memory_;
  std::optional<hsa::Mapping> mapping_;
  size_t nodes_ = 0;
  bool allocated_ = false;
  bool evicted_ = false;  // it gave up its memory once, and was needed again
  uint64_t last_launch_ = 0;
  uint64_t last_timeline_ = 0;
  Ref<Marker> last_use_;
};

class MemoryWork : public Work {
 public:
  MemoryWork(hipGraphNodeType type, Ref<NodeMemory> block);
  ~MemoryWork() override;

  const Ref<NodeMemory>& block() const { return block_; }

 private:
  const Ref<NodeMemory> block_;
};

class AllocationWork final : public MemoryWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeMemAlloc;

  AllocationWork(const Ref<NodeMemory>& block, const AllocationRequest& request);

  const std::vector<hipMemAccessDesc> access;
  hipMemAllocNodeParams params;  // they point to `access`
};

class FreeWork final : public MemoryWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeMemFree;

  explicit FreeWork(Ref<NodeMemory> block) : MemoryWork(kType, std::move(block)) {}
};

// What a whole launch does to a block.
struct MemoryUse {
  NodeMemory* block;
  bool allocates;  // its first node allocates, so it must start out free
  bool keeps;      // its last node allocates
};

// Gathers a graph's uses from its work, given in the order that the nodes were added.
class MemoryUses {
 public:
  void add(const Work& work);
  std::vector<MemoryUse> list() && { return std::move(uses_); }

 private:
  std::vector<MemoryUse> uses_;
  std::unordered_map<const NodeMemory*, size_t> index_;
};

// Each is indexed by hipGraphMemAttributeType.
using MemoryUsage = std::array<uint64_t, 4>;

// All blocks, and what they add up to on each device. Any thread may call.
class MemoryBooks {
 public:
  static MemoryBooks& get() { return immortal<MemoryBooks>(); }

  Status add(const Ref<NodeMemory>& block);
  // The one that starts at the address.
  Result<Ref<NodeMemory>> find(const void* address);
  void count_node(NodeMemory& block, int change);

  // Makes the blocks ready for a launch on `stream`, whose end reaches `finished`. With `auto_free`, a block that an
  // earlier launch left allocated is no error.
  Status begin_launch(std::span<const MemoryUse> uses, bool auto_free, Stream& stream, const Ref<Marker>& finished);
  // Puts memory behind the blocks ahead of a launch.
  Status upload(std::span<const MemoryUse> uses);
  // Frees a block from outside a graph: after the work on `ordered_on`, or at once if that is null.
  Status free(const void* address, Stream* ordered_on);
  // Gives back the memory of every block that is free and that no queued work uses.
  void trim(const Device& device);
  // It can first set one of the two high-water marks to zero.
  MemoryUsage usage(const Device& device, std::optional<hipGraphMemAttributeType> restarted = {});

 private:
  static bool is_idle(const NodeMemory& block) {
    return !block.allocated_ && (!block.last_use_ || block.last_use_->reached());
  }

  // These need the lock.
  void count(const NodeMemory& block, hipGraphMemAttributeType current, bool up);
  void set_allocated(NodeMemory& block, bool allocated);
  Status check_states(std::span<const MemoryUse> uses, bool auto_free) const;
  Status map(NodeMemory& block);
  Status map_all(std::span<const MemoryUse> uses);
  void unmap(NodeMemory& block);
  void evict(const Device& device, size_t bytes, bool urgent);
  Ref<Marker> next_to_fall_idle() const;
  void drop_if_unused(NodeMemory& block);

  std::mutex mutex_;
  std::map<const void*, Ref<NodeMemory>> blocks_;
  std::map<const void*, NodeMemory*> mapped_;
  uint64_t launches_ = 0;
};

}  // namespace coxa::graph
