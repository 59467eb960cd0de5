#include "stream/operand.h"

#include "hsa/system.h"
#include "memory/address_map.h"

namespace coxa {
namespace {

// The offset of a byte in pitched memory, or nothing if that overflows.
std::optional<uint64_t> offset_in(const Place& place, uint64_t x, uint64_t y, uint64_t z) {
  if (z != 0 && !checked_product(place.pitch, place.rows)) return std::nullopt;
  uint64_t slices = 0, offset = 0;
  if (__builtin_mul_overflow(z, place.slice(), &slices) || __builtin_mul_overflow(y, place.pitch, &offset) ||
      __builtin_add_overflow(offset, slices, &offset) || __builtin_add_overflow(offset, x, &offset)) {
    return std::nullopt;
  }
  return offset;
}

}  // namespace

Result<Operand> Operand::locate(const Place& place, Box box) {
  const std::optional<uint64_t> skipped = offset_in(place, place.origin.x, place.origin.y, place.origin.z);
  const std::optional<uint64_t> span = offset_in(place, box.width, box.height - 1, box.depth - 1);
  const uint64_t base = address_of(place.base);
  if (!skipped || !span || !fits(base, *skipped, INT64_MAX) || !fits(base + *skipped, *span, INT64_MAX)) {
    return invalid("the size or position of a copy or fill at {} overflows", place.base);
  }
  Operand operand = {{base + *skipped, place.pitch, place.slice()}, *span, AddressMap::find(base)};
  const bool was_known = !operand.pageable();
  // The origin may not lead out of an allocation, except to the next mapping.
  if (*skipped && (!was_known || operand.allocation->kind == MemoryKind::mapped)) {
    operand.allocation = AddressMap::find(operand.rows.start);
  }
  if (operand.pageable() ? was_known
                         : !operand.allocation->contains(operand.rows.start) ||
                               !is_allocated_up_to(*operand.allocation, operand.end())) {
    return invalid("{} bytes at {:#x} run past the end of their allocation", *span, operand.rows.start);
  }
  return operand;
}

bool Operand::open_to_host() const {
  return all_allocations(*allocation, end(),
                         [](const Allocation& each) { return each.on_host && each.backing->is_open_to_host(); });
}

bool Operand::open_to(const Device& device, bool writing) const {
  return allocation && all_allocations(*allocation, end(), [&](const Allocation& each) {
           return each.backing->open_to(only(device)) && !(writing && each.backing->is_read_only_for(device));
         });
}

Result<const Device*> Operand::accessor(const Device& preferred, bool writing) const {
  if (open_to(preferred, writing)) return &preferred;
  for (const Device& device : hsa::devices()) {
    if (open_to(device, writing)) return &device;
  }
  return invalid("no device may {} the memory at {:#x}", writing ? "write" : "read", rows.start);
}

Result<LocatedCopy> LocatedCopy::locate(const Copy& copy) {
  LocatedCopy located = {TRY(Operand::locate(copy.to, copy.box)), TRY(Operand::locate(copy.from, copy.box))};
  located.box = flatten(copy.box, located.to.rows, located.from.rows);
  return located;
}

Box flatten(Box box, kernels::Rows& one, kernels::Rows& other) {
  for (int round = 0; round < 2; ++round) {
    if (box.height != 1 && (one.pitch != box.width || other.pitch != box.width)) break;
    box = {box.width * box.height, box.depth, 1};
    one.pitch = one.slice;
    other.pitch = other.slice;
  }
  if (one.slice == one.pitch * box.height && other.slice == other.pitch * box.height) {
    box = {box.width, box.height * box.depth, 1};
  }
  return box;
}

}  // namespace coxa
