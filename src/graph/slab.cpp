#include "graph/slab.h"

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <vector>

#include "hsa/system.h"

namespace coxa::graph {
namespace {

constexpr size_t kLeastSlabBytes = 2 * kMiB;

}  // namespace

Result<Ref<Slab>> Slab::create(const Sharing& sharing, size_t size) {
  if (sharing.device->virtual_memory) {
    hsa::AddressRange range = TRY(hsa::AddressRange::reserve(size));
    return Ref(new Slab(sharing, std::move(range)));
  }
  // ROCR would cut any other size from slabs of its own, and open all of such a slab to the peers.
  hsa::Buffer buffer = TRY(hsa::Buffer::allocate(sharing.device->pools.coarse, align_up(size, kLeastSlabBytes)));
  std::vector<uint64_t> agents;
  for (const Device& device : hsa::devices()) {
    if (sharing.readers & only(device)) agents.push_back(device.agent);
  }
  if (agents.size() > 1) TRY(buffer.grant(agents));
  return Ref(new Slab(sharing, std::move(buffer)));
}

Status Slab::map() {
  hsa::PhysicalMemory memory = TRY(hsa::PhysicalMemory::create(*sharing.device, size()));
  hsa::Mapping mapping = TRY(hsa::Mapping::map(address(), size(), memory));
  for (const Device& device : hsa::devices()) {
    if (!(sharing.readers & only(device))) continue;
    TRY(mapping.set_access(device, sharing.writers & only(device) ? hsa::Access::read_write : hsa::Access::read));
  }
  memory_.emplace(std::move(memory));
  mapping_.emplace(std::move(mapping));
  return {};
}

void Slab::unmap() {
  mapping_.reset();
  memory_.reset();
}

// ROCR keeps a file descriptor for each slab that is mapped. So slabs hold twice as many blocks for every eight that
// there are, up to a size at which a few hundred fill the device.
size_t Slabs::size_of_next(const Device& device, size_t block) const {
  const size_t grown = std::min(block << std::min<size_t>(slabs_.size() / 8, 16), device.memory_bytes / 256);
  const size_t shared = std::max(align_down(grown, kLeastSlabBytes), kLeastSlabBytes);
  return block > shared / 2 ? block : shared;
}

void Slabs::add_room(Slab& slab, uint64_t address, size_t size) {
  slab.vacant_.emplace(address, size);
  room_.emplace(slab.sharing, size, address);
}

// Gives its size, which is zero if none starts there.
size_t Slabs::remove_room(Slab& slab, uint64_t address) {
  const auto room = slab.vacant_.extract(address);
  if (room) room_.erase({slab.sharing, room.mapped(), address});
  return room ? room.mapped() : 0;
}

Result<Slabs::Part> Slabs::take(const Sharing& sharing, size_t size) {
  const auto best = room_.lower_bound({sharing, size, 0});
  Part part = {.size = size, .is_first = best == room_.end() || std::get<Sharing>(*best) != sharing};
  if (part.is_first) {
    part.slab = TRY(Slab::create(sharing, size_of_next(*sharing.device, size)));
    part.address = part.slab->address();
    slabs_.emplace(part.address, part.slab);
  } else {
    part.address = std::get<2>(*best);
    part.slab = std::prev(slabs_.upper_bound(part.address))->second;
  }
  const size_t room = part.is_first ? part.slab->size() : remove_room(*part.slab, part.address);
  if (room > size) add_room(*part.slab, part.address + size, room - size);
  return part;
}

bool Slabs::give_back(const Part& part) {
  Slab& slab = *part.slab;
  uint64_t address = part.address;
  size_t size = part.size + remove_room(slab, address + part.size);
  if (const auto after = slab.vacant_.lower_bound(address); after != slab.vacant_.begin()) {
    if (const auto [before, bytes] = *std::prev(after); before + bytes == address) {
      address = before;
      size += remove_room(slab, before);
    }
  }
  if (size == slab.size()) return slabs_.erase(address);
  add_room(slab, address, size);
  return false;
}

}  // namespace coxa::graph
