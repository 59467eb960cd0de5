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

// Why fresh memory can be in the map already.
Status stale_registration();

// Any thread. The device whose own memory, allocated with no flags, holds the address. Null means only that
// AddressMap::find must be asked. It takes no lock and reads no allocation, so it stays quick among millions of them.
const Device* owner_of_plain_memory(uint64_t address);

}  // namespace coxa
