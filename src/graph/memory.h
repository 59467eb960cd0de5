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
  const Device* device = nullptr;
  DeviceSet readers = 0, writers = 0;  // the device itself is among both
  hipMemAllocNodeParams params = {};   // as the getter gives them
};

// Any thread. It lasts while it is allocated or any node names it.
class Block : public RefCounted {
 public:
  static Result<Ref<Block>> create(const AllocationRequest& request);
  // The one that starts at the address.
  static Result<Ref<Block>> at(const void* address);

  void* address() const { return pointer_to(range_.address()); }
  size_t size() const { return range_.size(); }
  bool suits(const AllocationRequest& request) const;

 private:
  friend class Ledger;

  Block(const AllocationRequest& request, hsa::AddressRange range)
      : device_(*request.device), readers_(request.readers), writers_(request.writers), range_(std::move(range)) {}

  const Device& device_;
  const DeviceSet readers_, writers_;
  const hsa::AddressRange range_;
  const checked::Arena arena_{range_.address(), range_.size()};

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

class BlockWork : public Work {
 public:
  BlockWork(hipGraphNodeType type, Ref<Block> block);
  ~BlockWork() override;

  const Ref<Block>& block() const { return block_; }

 private:
  const Ref<Block> block_;
};

class AllocationWork final : public BlockWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeMemAlloc;

  AllocationWork(const Ref<Block>& block, const AllocationRequest& request);

  const std::vector<hipMemAccessDesc> access;
  hipMemAllocNodeParams params;  // they point to `access`
};

class FreeWork final : public BlockWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeMemFree;

  explicit FreeWork(Ref<Block> block) : BlockWork(kType, std::move(block)) {}
};

// What a whole launch does to a block.
struct BlockUse {
  Block* block;
  bool allocates;  // its first node allocates, so it must start out free
  bool keeps;      // its last node allocates
};

// Gathers a graph's uses from its work, given in the order that the nodes were added.
class BlockUses {
 public:
  void add(const Work& work);
  std::vector<BlockUse> list() && { return std::move(uses_); }

 private:
  std::vector<BlockUse> uses_;
  std::unordered_map<const Block*, size_t> index_;
};

// Makes the blocks ready for a launch on `stream`, whose end reaches `finished`. With `auto_free`, a block that an
// earlier launch left allocated is no error.
Status begin_launch(std::span<const BlockUse> uses, bool auto_free, Stream& stream, const Ref<Marker>& finished);

// Puts memory behind the blocks ahead of a launch.
Status upload_memory(std::span<const BlockUse> uses);

// Frees a block from outside a graph: after the work on `ordered_on`, or at once if that is null.
Status free_allocation(const Allocation& allocation, Stream* ordered_on);

// Each is indexed by hipGraphMemAttributeType.
using MemoryUsage = std::array<uint64_t, 4>;
MemoryUsage memory_usage(const Device& device);
// Of one of the two high-water marks.
void restart_high_mark(const Device& device, hipGraphMemAttributeType mark);
// Gives back the memory of every block that is free and that no queued work uses.
void trim_memory(const Device& device);

}  // namespace coxa::graph
