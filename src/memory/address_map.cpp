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

#include "base/checked_order.h"

namespace coxa {
namespace {

constexpr int kAddressBits = 48;
constexpr int kRootShift = 32;
constexpr int kNodeBits = 4;
constexpr uint64_t kNodeMask = (1 << kNodeBits) - 1;

// Zero, an allocation's address, or a node's address plus kIsNode.
using Entry = std::atomic<uint64_t>;
constexpr uint64_t kIsNode = 1;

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
    next_ = address_of(space);
    end_ = next_ + kHugePage;
  }

  uint64_t next_ = 0, end_ = 0;
};

Node& node_at(uint64_t entry) { return *pointer_to<Node>(entry - kIsNode); }

// A range by its first and last bytes.
struct Range {
  uint64_t first, last;

  // Calls `visit(index, part)` for each entry of 2^shift bytes that it touches, until that returns false.
  template <class Visit>
  bool each_part(int shift, Visit visit) const {
    for (uint64_t index = first >> shift; index <= last >> shift; ++index) {
      if (!visit(index, Range{std::max(first, index << shift), std::min(last, ((index + 1) << shift) - 1)}))
        return false;
    }
    return true;
  }
  bool fills(int shift) const { return (last - first + 1) >> shift != 0; }
};

// The checker finds device variables in their code, and a graph's memory is allocated when the graph runs.
void tell_checker(const Allocation& allocation) {
  using Memory = Checker::Memory;
  const auto add = [&](Memory kind) { checker->add_allocation(nullptr, allocation.address, allocation.size, kind); };
  if (allocation.managed)
    return add(allocation.kind == MemoryKind::variable ? Memory::managed_variable : Memory::managed);
  switch (allocation.kind) {
    case MemoryKind::registered:
      return add(Memory::registered);
    case MemoryKind::mapped:
      return add(Memory::mapped);
    case MemoryKind::imported:
      return add(Memory::imported);
    case MemoryKind::variable:
    case MemoryKind::graph:
      return;
    default:
      return add(allocation.on_host                      ? Memory::pinned
                 : allocation.kind == MemoryKind::pooled ? Memory::pooled
                                                         : Memory::device);
  }
}

}  // namespace

struct AddressMap::Tree {
  // These need the lock. `entry` spans 2^shift bytes, and `range` lies within them.
  bool list(Entry& entry, int shift, Range range, uint64_t allocation) {
    uint64_t value = entry.load(std::memory_order_relaxed);
    if (range.fills(shift)) {
      if (value == 0) entry.store(allocation, std::memory_order_release);
      return value == 0;
    }
    if (value == 0) {
      value = address_of(spare_nodes ? std::exchange(spare_nodes, spare_nodes->next_spare) : new (nodes.take()) Node) +
              kIsNode;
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
  bool unlist(Entry& entry, int shift, Range range, uint64_t allocation) {
    const uint64_t value = entry.load(std::memory_order_relaxed);
    if (value & kIsNode) {
      Node& node = node_at(value);
      range.each_part(shift - kNodeBits, [&](uint64_t index, Range part) {
        node.used -= unlist(node.entries[index & kNodeMask], shift - kNodeBits, part, allocation);
        return true;
      });
      if (node.used != 0) return false;
      node.next_spare = std::exchange(spare_nodes, &node);
    } else if (value != allocation) {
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
      return list(root[index], kRootShift, part, address_of(&allocation));
    });
  }
  void unlist(const Allocation& allocation) {
    range_of(allocation).each_part(kRootShift, [&](uint64_t index, Range part) {
      unlist(root[index], kRootShift, part, address_of(&allocation));
      return true;
    });
  }

  Allocation* take_spare() {
    if (!spare_allocations) return new (allocations.take()) Allocation;
    return std::exchange(spare_allocations, spare_allocations->next_spare_);
  }

  static void collect(uint64_t entry, std::vector<Ref<Allocation>>& found) {
    if (entry & kIsNode) {
      for (const Entry& child : node_at(entry).entries) collect(child, found);
    } else if (auto* allocation = pointer_to<Allocation>(entry);
               allocation && (found.empty() || found.back().get() != allocation)) {
      found.emplace_back(allocation);
    }
  }

  std::array<Entry, uint64_t{1} << (kAddressBits - kRootShift)> root = {};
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
  allocation = Ref(tree_.take_spare());
  static_cast<Placement&>(*allocation) = std::move(placement);
  allocation->always_waits.store(false, std::memory_order_relaxed);
  allocation->id_ = ++tree_.last_id;
  allocation->listed_bytes_ = span;
  if (!tree_.list(*allocation)) {
    tree_.unlist(*allocation);
    return nullptr;
  }
  allocation->add_reference();  // the map's own
  const std::scoped_lock publish(allocation->lock_);
  allocation->listed_ = true;
  if (checker) [[unlikely]]
    tell_checker(*allocation);
  return allocation;
}

bool AddressMap::erase(Allocation& allocation) {
  if (const std::scoped_lock lock(allocation.lock_); !std::exchange(allocation.listed_, false)) return false;
  if (checker) [[unlikely]]
    checker->add_free(&checked::host(), allocation.address);
  const Ref<Allocation> listed = Ref<Allocation>::adopt(&allocation);
  const std::scoped_lock lock(tree_.lock);
  tree_.unlist(allocation);
  return true;
}

Ref<Allocation> AddressMap::find(uint64_t address) {
  if (address >> kAddressBits) return nullptr;
  uint64_t entry = tree_.root[address >> kRootShift].load(std::memory_order_acquire);
  for (int shift = kRootShift - kNodeBits; entry & kIsNode; shift -= kNodeBits) {
    if (shift < 0) return nullptr;
    entry = node_at(entry).entries[address >> shift & kNodeMask].load(std::memory_order_acquire);
  }
  auto* allocation = pointer_to<Allocation>(entry);
  if (!allocation) return nullptr;
  __builtin_prefetch(allocation);  // its other cache line
  const std::scoped_lock lock(allocation->lock_);
  return allocation->listed_ && allocation->contains(address) ? Ref(allocation) : nullptr;
}

std::vector<Ref<Allocation>> AddressMap::all() {
  std::vector<Ref<Allocation>> found;
  const std::scoped_lock lock(tree_.lock);
  for (const Entry& entry : tree_.root) Tree::collect(entry, found);
  return found;
}

Status stale_registration() {
  return fail(hipErrorAlreadyMapped, "new memory lies where host memory was freed without hipHostUnregister").loud();
}

void Allocation::dispose() {
  origin = nullptr;
  backing = nullptr;
  AddressMap::Tree& tree = AddressMap::tree_;
  const std::scoped_lock lock(tree.lock);
  next_spare_ = std::exchange(tree.spare_allocations, this);
}

}  // namespace coxa
