// The memory of allocation nodes.
//
// A block's addresses are carved from a slab when its node is added. Memory is put behind the slab at the first launch,
// and stays there after a free so that the next launch makes no system call, until it is trimmed or another graph needs
// it. Whether a block is allocated is decided on the host, in the order that launches and frees are submitted.
#pragma once

#include <atomic>
#include <ranges>
#include <unordered_map>

#include "graph/slab.h"
#include "graph/work.h"

namespace coxa::graph {

struct AllocationRequest {
  void allow(const Device& user, hipMemAccessFlags flags) {
    if (flags != hipMemAccessFlagsProtNone) sharing.readers |= only(user);
    if (flags == hipMemAccessFlagsProtReadWrite) sharing.writers |= only(user);
  }

  Sharing sharing;
  hipMemAllocNodeParams params = {};  // as the getter gives them
};

// Any thread. It lasts while it is allocated or any node names it.
class NodeMemory : public RefCounted {
 public:
  static Result<Ref<NodeMemory>> create(const AllocationRequest& request);

  void* address() const { return pointer_to(part_.address); }
  size_t size() const { return part_.size; }
  bool suits(const AllocationRequest& request) const {
    return request.sharing == part_.slab->sharing && request.params.bytesize <= size();
  }

  // Who has a free node for its latest allocation. As in CUDA, the graph that makes it and others cannot both have one.
  enum class Freer { nobody, owner, others };
  std::atomic<Freer> freer = Freer::nobody;

 private:
  friend class MemoryBooks;

  explicit NodeMemory(Slabs::Part part) : part_(std::move(part)) {}

  const Slabs::Part part_;

  // The books' lock guards the rest, and the slab.
  Ref<Allocation> listing_;
  size_t nodes_ = 0;
  bool allocated_ = false;
  bool counts_as_used_ = false;  // from its allocation until it is free and trimmed, evicted or dropped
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

  Result<Ref<NodeMemory>> add(const Sharing& sharing, size_t size);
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
  // Gives back the memory of every slab whose blocks are all free, and used by no queued work.
  void trim(const Device& device);
  // It can first set one of the two high-water marks to zero.
  MemoryUsage usage(const Device& device, std::optional<hipGraphMemAttributeType> restarted = {});

 private:
  using Blocks = std::map<const void*, Ref<NodeMemory>>;

  // These need the lock.
  std::ranges::subrange<Blocks::const_iterator> blocks_in(const Slab& slab) const;
  static void count_reserved(const Slab& slab, int64_t change);
  static void stop_counting(NodeMemory& block);
  static void set_allocated(NodeMemory& block, bool allocated);
  static Status check_states(std::span<const MemoryUse> uses, bool auto_free);
  void unmap(Slab& slab);
  Status map_all(std::span<const MemoryUse> uses);
  std::optional<Ref<Marker>> wait_to_evict(const Slab& slab) const;
  void evict_all(const Device& device);
  void evict_for(std::span<const MemoryUse> uses);
  Ref<Marker> next_to_fall_idle() const;
  void drop_if_unused(NodeMemory& block);
  void give_back(const Slabs::Part& part);

  std::mutex mutex_;
  Slabs slabs_;
  Blocks blocks_;
  uint64_t launches_ = 0;
};

}  // namespace coxa::graph
