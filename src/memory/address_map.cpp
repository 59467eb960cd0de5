// A radix tree, like a page table whose entries may be as small as a byte: a range is listed by the largest aligned
// entries that tile it.
//
// Nodes and allocations are recycled but never freed, so a reader may follow any pointer that it loads. It can stray
// only while its own address is being listed or unlisted, since no node above a listed range is empty; and it checks
// what it finds under that allocation's lock.
#include "memory/address_map.h"

#include <hip/hip_runtime_api.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <new>

#include "hsa/system.h"
#include "memory/observer.h"
#include "memory/pool.h"

namespace coxa {
namespace {

constexpr int kAddressBits = 48;
constexpr int kRootShift = 32;
constexpr int kNodeBits = 4;
constexpr uint64_t kNodeMask = (1 << kNodeBits) - 1;

// Zero, a node's address plus kIsNode, or an allocation's address under a Summary.
using Entry = std::atomic<uint64_t>;
constexpr uint64_t kIsNode = 1;

Allocation* allocation_in(uint64_t entry) {
  return pointer_to<Allocation>(entry & ((uint64_t{1} << kAddressBits) - 1));
}

// What the upper bits of an entry say of plain device memory. They are zero for all else.
struct Summary {
  static constexpr int kFractionBits = 8;

  // Of the entry of 2^shift bytes at `start`.
  static Summary of(const Allocation& allocation, uint64_t start, int shift) {
    if (allocation.on_host || allocation.alias || allocation.flags || !allocation.contains(start)) return {};
    const uint64_t bytes = std::min(allocation.address + allocation.size - start, uint64_t{1} << shift);
    return {bytes << kFractionBits >> shift, static_cast<uint64_t>(allocation.device->index)};
  }
  static Summary in(uint64_t entry) {
    return {(entry >> kAddressBits) / kMaxDevices, (entry >> kAddressBits) % kMaxDevices};
  }
  uint64_t bits() const { return (live * kMaxDevices + device) << kAddressBits; }

  bool covers(uint64_t address, int shift) const {
    return (address & ((uint64_t{1} << shift) - 1)) << kFractionBits >> shift < live;
  }

  uint64_t live = 0;  // how many 256ths of the entry, from its start, lie wholly within the allocation
  uint64_t device = 0;
};

struct Node {
  std::array<Entry, kNodeMask + 1> entries = {};
  uint32_t used = 0;
  Node* next_spare = nullptr;
};

// Space for objects that are never freed. A large map gets huge pages, since its lookups would otherwise spend most of
// their time on the processor's page tables.
template <class T>
class Arena {
 public:
  void* take() {
    if (end_ - next_ < sizeof(T)) [[unlikely]]
      grow();
    return pointer_to(std::exchange(next_, next_ + sizeof(T)));
  }

 private:
  void grow() {
    constexpr size_t kHugePage = 2 * kMiB;
    void* space = operator new(kHugePage, std::align_val_t{kHugePage});
    if (end_ != 0) madvise(space, kHugePage, MADV_HUGEPAGE);
    // Each space starts with the address of the one before, so that leak checkers find them all.
    newest_ = new (space) void*(newest_);
    next_ = address_of(space) + std::max(alignof(T), sizeof(void*));
    end_ = address_of(space) + kHugePage;
  }

  void* newest_ = nullptr;
  uint64_t next_ = 0, end_ = 0;
};

Node& node_at(uint64_t entry) { return *pointer_to<Node>(entry - kIsNode); }

constinit std::array<Entry, uint64_t{1} << (kAddressBits - kRootShift)> root = {};
// A reader that sees no change in this has not strayed.
constinit std::atomic<uint64_t> nodes_reused = 0;

// The entry, other than a node, that spans an address, and its size.
struct Leaf {
  uint64_t entry = 0;
  int shift = 0;
};

Leaf leaf_at(uint64_t address) {
  if (address >> kAddressBits) return {};
  Leaf leaf = {root[address >> kRootShift].load(std::memory_order_acquire), kRootShift};
  while (leaf.entry & kIsNode) {
    leaf.shift -= kNodeBits;
    if (leaf.shift < 0) return {};
    leaf.entry = node_at(leaf.entry).entries[address >> leaf.shift & kNodeMask].load(std::memory_order_acquire);
  }
  return leaf;
}

// A range by its first and last bytes.
struct Range {
  uint64_t first, last;

  // Calls `visit(index, part)` for each entry of 2^shift bytes that it touches, until that returns false.
  template <class Visit>
  [[gnu::always_inline]] bool each_part(int shift, Visit visit) const {
    if (first >> shift == last >> shift) [[likely]]
      return visit(first >> shift, *this);
    for (uint64_t index = first >> shift; index <= last >> shift; ++index) {
      if (!visit(index, Range{std::max(first, index << shift), std::min(last, ((index + 1) << shift) - 1)}))
        return false;
    }
    return true;
  }
  bool fills(int shift) const { return (last - first + 1) >> shift != 0; }
};

}  // namespace

struct AddressMap::Tree {
  // These need the lock. `entry` spans 2^shift bytes, and `range` lies within them.
  bool list(Entry& entry, int shift, Range range, const Allocation& allocation) {
    uint64_t value = entry.load(std::memory_order_relaxed);
    if (range.fills(shift)) {
      if (value != 0) return false;
      entry.store(Summary::of(allocation, range.first, shift).bits() | address_of(&allocation),
                  std::memory_order_release);
      return true;
    }
    if (value == 0) {
      value = address_of(take_node()) + kIsNode;
      entry.store(value, std::memory_order_release);
    }
    if (!(value & kIsNode)) return false;
    Node& node = node_at(value);
    return range.each_part(shift - kNodeBits, [&](uint64_t index, Range part) {
      Entry& child = node.entries[index & kNodeMask];
      node.used += child.load(std::memory_order_relaxed) == 0;
      return list(child, shift - kNodeBits, part, allocation);
    });
  }

  // Returns whether it emptied the entry. Other allocations' entries stay.
  bool unlist(Entry& entry, int shift, Range range, const Allocation& allocation) {
    const uint64_t value = entry.load(std::memory_order_relaxed);
    if (value & kIsNode) {
      Node& node = node_at(value);
      range.each_part(shift - kNodeBits, [&](uint64_t index, Range part) {
        node.used -= unlist(node.entries[index & kNodeMask], shift - kNodeBits, part, allocation);
        return true;
      });
      if (node.used != 0) return false;
      node.next_spare = std::exchange(spare_nodes, &node);
    } else if (allocation_in(value) != &allocation) {
      return false;
    }
    entry.store(0, std::memory_order_release);
    return true;
  }

  static Range range_of(const Allocation& allocation) {
    return {allocation.address, allocation.address + allocation.listed_bytes_ - 1};
  }
  bool list(const Allocation& allocation) {
    return range_of(allocation).each_part(kRootShift, [&](uint64_t index, Range part) {
      return list(root[index], kRootShift, part, allocation);
    });
  }
  void unlist(const Allocation& allocation) {
    range_of(allocation).each_part(kRootShift, [&](uint64_t index, Range part) {
      unlist(root[index], kRootShift, part, allocation);
      return true;
    });
  }

  Node* take_node() {
    if (!spare_nodes) return new (nodes.take()) Node;
    nodes_reused.store(nodes_reused.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return std::exchange(spare_nodes, spare_nodes->next_spare);
  }

  Allocation* take_spare() {
    if (!spare_allocations) return new (allocations.take()) Allocation;
    return std::exchange(spare_allocations, spare_allocations->next_spare_);
  }

  static void collect(uint64_t entry, std::vector<Ref<Allocation>>& found) {
    if (entry & kIsNode) {
      for (const Entry& child : node_at(entry).entries) collect(child, found);
    } else if (Allocation* allocation = allocation_in(entry);
               allocation && (found.empty() || found.back().get() != allocation)) {
      found.emplace_back(allocation);
    }
  }

  SpinLock lock;
  Arena<Node> nodes;
  Arena<Allocation> allocations;
  Node* spare_nodes = nullptr;
  Allocation* spare_allocations = nullptr;
  uint64_t last_id = 0;
};

constinit AddressMap::Tree AddressMap::tree_;

Ref<Allocation> AddressMap::insert(Placement placement, size_t span) {
  if (span == 0 || !fits(placement.address, span, uint64_t{1} << kAddressBits)) return nullptr;
  Ref<Allocation> allocation;
  const std::scoped_lock lock(tree_.lock);
  allocation = Ref<Allocation>::first(tree_.take_spare());
  static_cast<Placement&>(*allocation) = std::move(placement);
  if (allocation->pool) allocation->pool->add_reference();
  allocation->always_waits.store(false, std::memory_order_relaxed);
  allocation->id_ = ++tree_.last_id;
  allocation->listed_bytes_ = span;
  if (!tree_.list(*allocation)) {
    tree_.unlist(*allocation);
    return nullptr;
  }
  allocation->start_references(2);  // the caller's and the map's own
  allocation->listed_.store(true, std::memory_order_release);
  if (memory_observer) memory_observer->listed(*allocation);
  return allocation;
}

bool AddressMap::erase(Allocation& allocation) {
  {
    const std::scoped_lock lock(allocation.lock_);
    if (!allocation.listed_) return false;
    allocation.listed_.store(false, std::memory_order_relaxed);
  }
  if (memory_observer) memory_observer->unlisted(allocation);
  const Ref<Allocation> listed = Ref<Allocation>::adopt(&allocation);
  const std::scoped_lock lock(tree_.lock);
  tree_.unlist(allocation);
  return true;
}

Ref<Allocation> AddressMap::find(uint64_t address) {
  Allocation* allocation = allocation_in(leaf_at(address).entry);
  if (!allocation) return nullptr;
  __builtin_prefetch(allocation);  // its other cache line
  const std::scoped_lock lock(allocation->lock_);
  return allocation->listed_ && allocation->contains(address) ? Ref(allocation) : nullptr;
}

const Device* owner_of_plain_memory(uint64_t address) {
  const uint64_t reused = nodes_reused.load(std::memory_order_acquire);
  const Leaf leaf = leaf_at(address);
  const Summary summary = Summary::in(leaf.entry);
  if (!summary.covers(address, leaf.shift) || reused != nodes_reused.load(std::memory_order_acquire)) return nullptr;
  return &hsa::devices()[summary.device];
}

std::vector<Ref<Allocation>> AddressMap::all() {
  std::vector<Ref<Allocation>> found;
  const std::scoped_lock lock(tree_.lock);
  for (const Entry& entry : root) Tree::collect(entry, found);
  return found;
}

Status stale_registration() {
  return fail(hipErrorAlreadyMapped, "new memory lies where host memory was freed without hipHostUnregister").loud();
}

void Allocation::dispose() {
  if (pool) pool->drop_reference();
  backing = nullptr;
  AddressMap::Tree& tree = AddressMap::tree_;
  const std::scoped_lock lock(tree.lock);
  next_spare_ = std::exchange(tree.spare_allocations, this);
}

}  // namespace coxa
