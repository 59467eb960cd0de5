#include "stream/blocking_transfer.h"

#include "base/quirks.h"
#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/virtual_memory.h"
#include "stream/event.h"
#include "stream/operand.h"

namespace coxa {
namespace {

// Whether `test` holds for every allocation that the box lies in. False for pageable memory.
template <class Test>
bool all_allocations(const Place& place, Box box, Test test) {
  const Ref<Allocation> allocation = AddressMap::find(place.base);
  if (!allocation) return false;
  if (allocation->kind != MemoryKind::mapped || box.empty()) return test(*allocation);
  const Result<Operand> located = Operand::locate(place, box);
  return located.ok() && all_allocations(*located->allocation, located->end(), test);
}

// Whether the memory can be seen other than by that device's later work.
bool is_seen_elsewhere(const Allocation& allocation, const Device& ordered) {
  const MemoryKind kind = allocation.kind;
  return allocation.device != &ordered || allocation.on_host || allocation.alias || allocation.coherent ||
         allocation.always_waits || kind == MemoryKind::imported || kind == MemoryKind::external ||
         (kind == MemoryKind::mapped && Mapping::of(allocation).access(nullptr) != hsa::Access::none);
}

bool must_wait_for(const Place& place, Box box, const Device& ordered) {
  return !all_allocations(place, box, [&](const Allocation& each) { return !is_seen_elsewhere(each, ordered); });
}

Status wait_for_other_owners(const Copy& copy, const Device& current) {
  DeviceSet owners = 0;
  const auto note_owner = [&](const Allocation& each) {
    if (!each.on_host && !each.managed) owners |= only(*each.device);
    return true;
  };
  for (const Place* place : {&copy.from, &copy.to}) all_allocations(*place, copy.box, note_owner);
  for (const Device& device : hsa::devices()) {
    if (&device != &current && owners & only(device)) TRY(Stream::null(device).synchronize());
  }
  return {};
}

// Makes the later work of one stream wait for the earlier work of another.
Status order(Stream& first, Stream& second) {
  if (&first == &second) return {};
  Event passed(first.device(), hipEventDisableTiming);
  TRY(passed.record(first));
  return passed.make_wait(second);
}

}  // namespace

Status run_blocking(Stream& stream, const Copy& copy) {
  const Device& device = stream.device();
  const bool waits = must_wait_for(copy.from, copy.box, device) || must_wait_for(copy.to, copy.box, device);
  if (quirk::kCopyFollowsOwner && waits && stream.kind() == Stream::Kind::null && hsa::devices().size() > 1) {
    TRY(wait_for_other_owners(copy, device));
  }
  TRY(stream.run(copy));
  return waits ? stream.timeline().synchronize() : Status();
}

Status run_blocking(Stream& stream, const Fill& fill) {
  TRY(stream.run(fill));
  return must_wait_for(fill.to, fill.box, stream.device()) ? stream.timeline().synchronize() : Status();
}

Status copy_between_peers(const Device& current, const Device& to, const Device& from, const Copy& copy) {
  Stream& own = Stream::null(current);
  TRY(own.pass_gate());
  for (const Device* other : {&from, &to}) TRY(order(Stream::null(*other), own));
  TRY(own.run(copy));
  for (const Device* other : {&from, &to}) TRY(order(own, Stream::null(*other)));
  const bool waits = must_wait_for(copy.to, copy.box, to) || must_wait_for(copy.from, copy.box, from);
  return waits ? own.timeline().synchronize() : Status();
}

}  // namespace coxa
