#include "stream/blocking_transfer.h"

#include "base/quirks.h"
#include "hsa/system.h"
#include "memory/address_map.h"
#include "memory/virtual_memory.h"
#include "stream/event.h"

namespace coxa {
namespace {

// Whether the memory can be seen other than by that device's later work.
bool must_wait_for(const Place& place, const Device& ordered) {
  const Ref<Allocation> allocation = AddressMap::find(place.base);
  if (!allocation) return true;
  const MemoryKind kind = allocation->kind;
  return allocation->device != &ordered || allocation->on_host || allocation->alias || allocation->coherent ||
         allocation->always_waits || kind == MemoryKind::imported || kind == MemoryKind::external ||
         (kind == MemoryKind::mapped && Mapping::of(*allocation).access(nullptr) != hsa::Access::none);
}

Status wait_for_other_owner(const Place& place, const Device& current) {
  const Ref<Allocation> allocation = AddressMap::find(place.base);
  if (!allocation || allocation->on_host || allocation->managed || allocation->device == &current) return {};
  return Stream::null(*allocation->device).synchronize();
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
  const bool waits = must_wait_for(copy.from, stream.device()) || must_wait_for(copy.to, stream.device());
  if (quirk::kCopyFollowsOwner && waits && stream.kind() == Stream::Kind::null && hsa::devices().size() > 1) {
    for (const Place* place : {&copy.from, &copy.to}) TRY(wait_for_other_owner(*place, stream.device()));
  }
  TRY(stream.run(copy));
  return waits ? stream.timeline().synchronize() : Status();
}

Status run_blocking(Stream& stream, const Fill& fill) {
  TRY(stream.run(fill));
  return must_wait_for(fill.to, stream.device()) ? stream.timeline().synchronize() : Status();
}

Status copy_between_peers(const Device& current, const Device& to, const Device& from, const Copy& copy) {
  Stream& own = Stream::null(current);
  TRY(own.pass_gate());
  for (const Device* other : {&from, &to}) TRY(order(Stream::null(*other), own));
  TRY(own.run(copy));
  for (const Device* other : {&from, &to}) TRY(order(own, Stream::null(*other)));
  return must_wait_for(copy.to, to) || must_wait_for(copy.from, from) ? own.timeline().synchronize() : Status();
}

}  // namespace coxa
