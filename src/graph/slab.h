// The pieces of device memory that the blocks of allocation nodes are carved from.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "hsa/buffer.h"
#include "hsa/virtual_memory.h"
#include "memory/observer.h"

namespace coxa::graph {

// Whose memory a block is, and who may use it. Only blocks that agree in this share a slab.
struct Sharing {
  auto operator<=>(const Sharing&) const = default;

  const Device* device = nullptr;
  DeviceSet readers = 0, writers = 0;  // the device itself is among both
};

// Addresses, with memory behind all of them or none. Not thread-safe.
class Slab : public RefCounted {
 public:
  // Without virtual memory there are no addresses to be had alone, so the slab has its memory from first to last.
  static Result<Ref<Slab>> create(const Sharing& sharing, size_t size);

  uint64_t address() const { return range_.address(); }
  size_t size() const { return range_.size(); }
  bool has_memory() const { return can_unmap() || !sharing.device->virtual_memory; }
  bool can_unmap() const { return mapping_.has_value(); }
  Status map();
  void unmap();

  const Sharing sharing;
  bool evicted = false;  // it gave up its memory once
  uint64_t last_launch = 0;

 private:
  friend class Slabs;

  Slab(const Sharing& sharing, Owned range) : sharing(sharing), range_(std::move(range)) {}

  const Owned range_;
  const ObservedArena arena_{range_.address(), range_.size()};
  std::optional<hsa::PhysicalMemory> memory_;
  std::optional<hsa::Mapping> mapping_;
  std::map<uint64_t, size_t> vacant_;  // sizes by address
};

// All slabs, and the room in them. Sizes are whole pages. Not thread-safe.
class Slabs {
 public:
  struct Part {
    Ref<Slab> slab;
    uint64_t address;
    size_t size;
    bool is_first;  // the slab was made for it
  };

  // From the smallest room that is large enough, or else from a new slab.
  Result<Part> take(const Sharing& sharing, size_t size);
  // Says whether that emptied the slab, which is then no longer one of these.
  bool give_back(const Part& part);

  const std::map<uint64_t, Ref<Slab>>& by_address() const { return slabs_; }

 private:
  size_t size_of_next(const Device& device, size_t block) const;
  void add_room(Slab& slab, uint64_t address, size_t size);
  size_t remove_room(Slab& slab, uint64_t address);

  std::map<uint64_t, Ref<Slab>> slabs_;
  std::set<std::tuple<Sharing, size_t, uint64_t>> room_;  // size, then address
};

}  // namespace coxa::graph
