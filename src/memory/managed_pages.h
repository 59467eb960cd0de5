// The host pages behind managed allocations.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "base/ref.h"
#include "base/result.h"

namespace coxa {

// A process may have only so many mappings, so small allocations share one. No two share a page, because the driver
// keeps advice by page. Any thread.
class ManagedPages {
 public:
  struct Block {
    void* start;
    Ref<RefCounted> owner;  // the pages go back with it
  };

  // The pages are zero, take no memory yet, and are unknown to the driver.
  Result<Block> take(size_t size);

 private:
  struct Slab;
  struct Carved;

  std::mutex mutex_;
  std::map<size_t, std::set<Slab*>> with_room_;  // by the capacity of their blocks
};

}  // namespace coxa
