// The one map from any address to the allocation that holds it.
#pragma once

#include <vector>

#include "base/bits.h"
#include "base/result.h"
#include "memory/allocation.h"

namespace coxa {

// Any thread. Writers share a brief lock. A reader locks only the allocation that it finds.
class AddressMap {
 public:
  // Null if it overlaps another allocation. `span` is the size, or more if nothing else can lie that near:
  // a round one takes fewer entries.
  static Ref<Allocation> insert(Placement placement, size_t span);
  static Ref<Allocation> insert(Placement placement) {
    const size_t size = placement.size;
    return insert(std::move(placement), size);
  }
  // False if it was no longer in the map, so that of two racing frees only one goes on.
  static bool erase(Allocation& allocation);

  // Null for an address in no allocation.
  static Ref<Allocation> find(uint64_t address);
  static Ref<Allocation> find(const void* pointer) { return find(address_of(pointer)); }
  static std::vector<Ref<Allocation>> all();

 private:
  friend class Allocation;
  struct Tree;
  static Tree tree_;
};

// Whether `test` holds for `first` and for each allocation after it up to the address `end`, with no gap between them.
// Only mappings may be followed by others.
template <class Test>
bool all_allocations(const Allocation& first, uint64_t end, Test test) {
  Ref<Allocation> later;
  for (const Allocation* each = &first; test(*each); each = later.get()) {
    const uint64_t reached = each->address + each->size;
    if (reached >= end) return true;
    if (each->kind != MemoryKind::mapped) return false;
    later = AddressMap::find(reached);
    if (!later || later->kind != MemoryKind::mapped) return false;
  }
  return false;
}
inline bool is_allocated_up_to(const Allocation& first, uint64_t end) {
  return all_allocations(first, end, [](const Allocation&) { return true; });
}

// Why fresh memory can be in the map already.
Status stale_registration();

// Any thread. The device whose own memory, allocated with no flags, holds the address. Null means only that
// AddressMap::find must be asked. It takes no lock and reads no allocation, so it stays quick among millions of them.
const Device* owner_of_plain_memory(uint64_t address);

}  // namespace coxa
