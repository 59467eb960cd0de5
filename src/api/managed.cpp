// Managed memory: allocating it, advice, prefetching and discarding.
#include <bit>

#include "api/allocation.h"
#include "api/batch.h"
#include "hsa/device_memory.h"
#include "hsa/host_nodes.h"
#include "memory/address_map.h"
#include "memory/host_memory.h"
#include "stream/migration.h"

namespace coxa::api {
namespace {

// The memory that a call takes, beside managed memory, and the host's own pages on a device that accesses them unasked.
enum class Also { nothing, registered, any_if_pageable };

Result<ManagedRange> managed_range(const Device& device, const void* pointer, size_t bytes, Also also = Also::nothing) {
  TRY(require(pointer));
  if (bytes == 0) return invalid("the range is empty");
  ManagedRange range = {{const_cast<void*>(pointer), bytes}, AddressMap::find(pointer)};
  if (const Allocation* allocation = range.allocation.get()) {
    const bool is_taken = allocation->managed || (also == Also::any_if_pageable && device.pageable_access) ||
                          (also == Also::registered && allocation->kind == MemoryKind::registered);
    if (is_taken && fits(address_of(pointer) - allocation->address, bytes, allocation->size)) return range;
  } else if (device.pageable_access && is_mapped(pointer, bytes) && is_readable(pointer) &&
             !hsa::is_gpu_memory(pointer)) {
    return range;
  }
  return invalid("the {} bytes at {} are not within one managed allocation", bytes, pointer);
}

hipMemLocation location_of(int device) {
  return {device == hipCpuDeviceId ? hipMemLocationTypeHost : hipMemLocationTypeDevice, device};
}

Result<uint64_t> agent_at(Call call, hipMemLocation location, hipError_t if_no_device = hipErrorInvalidDevice) {
  if (!is_on_host(location)) return TRY(device_at(location, if_no_device))->agent;
  if (location.type == hipMemLocationTypeHost) return call.device().host_agent;
  TRY(check_host_node(location));
  // A node that ROCR does not know gets the pages when the host first touches them.
  const uint64_t agent = hsa::HostNode::at(host_node_at(call.device(), location)).agent;
  return agent ? agent : call.device().host_agent;
}

int32_t ordinal_of(uint64_t agent) {
  const auto found = std::ranges::find(hsa::devices(), agent, &Device::agent);
  return agent == 0 ? hipInvalidDeviceId : found == hsa::devices().end() ? hipCpuDeviceId : found->index;
}

Result<int32_t> coherency_of(const Device& device, const void* pointer, size_t bytes) {
  if (const Ref<Allocation> known = AddressMap::find(pointer); known && !takes_advice(*known) && bytes != 0) {
    return known->coherent ? hipMemRangeCoherencyModeFineGrain : hipMemRangeCoherencyModeCoarseGrain;
  }
  using Coherence = hsa::SharedPages::Coherence;
  const Coherence coherence = TRY(TRY(managed_range(device, pointer, bytes, Also::registered)).pages.coherence());
  return coherence == Coherence::fine     ? hipMemRangeCoherencyModeFineGrain
         : coherence == Coherence::coarse ? hipMemRangeCoherencyModeCoarseGrain
                                          : hipMemRangeCoherencyModeIndeterminate;
}

Status list_accessors(const ManagedRange& range, std::span<int32_t> ordinals) {
  std::ranges::fill(ordinals, hipInvalidDeviceId);
  auto next = ordinals.begin();
  for (const Device& device : hsa::devices()) {
    if (range.takes_advice() && next != ordinals.end() && TRY(range.pages.in_place(device.agent)))
      *next++ = device.index;
  }
  return {};
}

Status check_attach_flag(unsigned flags, unsigned known) {
  if (std::has_single_bit(flags) && flags & known) return {};
  return invalid("{:#x} is not an attach flag that applies here", flags);
}

// As in CUDA, these batches cannot go to the null stream.
Result<Ref<Stream>> stream_for_batch(Call call, hipStream_t stream) {
  if (!stream) return invalid("this batch cannot go to the null stream");
  return call.stream(stream);
}

Result<std::vector<ManagedRange>> batch_of(const Device& device, void** pointers, const size_t* sizes, size_t count,
                                           unsigned long long flags, Also also) {
  TRY(require(pointers, sizes));
  TRY(check_flags(flags, 0));
  if (count == 0) return invalid("the batch is empty");
  std::vector<ManagedRange> ranges;
  for (size_t index = 0; index < count; ++index)
    ranges.push_back(TRY(managed_range(device, pointers[index], sizes[index], also)));
  return ranges;
}

Status prefetch_batch(Call call, hipStream_t stream, const std::vector<ManagedRange>& ranges,
                      const hipMemLocation* locations, const size_t* firsts, size_t location_count, bool discarding) {
  const Ref<Stream> target = TRY(stream_for_batch(call, stream));
  TRY(require(locations));
  const Runs runs = TRY(Runs::of(firsts, location_count, ranges.size()));
  std::vector<uint64_t> agents;
  for (const hipMemLocation& location : std::span(locations, location_count))
    agents.push_back(TRY(agent_at(call, location, hipErrorInvalidValue)));
  if (discarding) TRY(discard_in_order(*target, ranges));
  for (size_t index = 0; index < ranges.size(); ++index)
    TRY(prefetch_in_order(*target, ranges[index], agents[runs.run_of(index)]));
  return {};
}

}  // namespace

Status hipMallocManaged(Call call, void** pointer, size_t bytes, unsigned int flags) {
  TRY(check_attach_flag(flags, hipMemAttachGlobal | hipMemAttachHost));
  if (bytes == 0) return invalid("managed memory cannot be empty");
  return give_memory(pointer, bytes, [&] { return allocate_managed(call.device(), bytes, flags); });
}

// The host and every stream may use managed memory at any time, so an attachment changes nothing.
Status hipStreamAttachMemAsync(Call call, hipStream_t stream, void* pointer, size_t bytes, unsigned int flags) {
  const Ref<Stream> target = TRY(call.stream(stream));
  TRY(check_attach_flag(flags, hipMemAttachGlobal | hipMemAttachHost | hipMemAttachSingle));
  if (flags == hipMemAttachSingle && target->kind() == Stream::Kind::null) {
    return invalid("memory cannot be attached to the null stream alone");
  }
  const ManagedRange range = TRY(managed_range(target->device(), pointer, std::max<size_t>(bytes, 1)));
  if (range.allocation ? bytes == 0 || bytes == range.allocation->size : bytes != 0)
    return target->recorder() ? Status() : target->pass_gate();
  return invalid("the length must be that of a whole allocation");
}

Status hipMemAdvise(Call call, const void* pointer, size_t bytes, hipMemoryAdvise advice, int device) {
  return hipMemAdvise_v2(call, pointer, bytes, advice, location_of(device));
}

Status hipMemAdvise_v2(Call call, const void* pointer, size_t bytes, hipMemoryAdvise advice, hipMemLocation location) {
  const ManagedRange range = TRY(managed_range(call.device(), pointer, bytes, Also::registered));
  const int code = std::bit_cast<int>(advice);
  const bool located = code == hipMemAdviseSetPreferredLocation || code == hipMemAdviseSetAccessedBy ||
                       code == hipMemAdviseUnsetAccessedBy;
  if (std::bit_cast<unsigned>(location.type) > hipMemLocationTypeHostNumaCurrent)
    return invalid("unknown type of location");
  const uint64_t agent = located ? TRY(agent_at(call, location)) : 0;
  switch (code) {
    case hipMemAdviseSetReadMostly:
    case hipMemAdviseUnsetReadMostly:
      return range.takes_advice() ? range.pages.set_read_mostly(code == hipMemAdviseSetReadMostly) : Status();
    case hipMemAdviseSetPreferredLocation:
    case hipMemAdviseUnsetPreferredLocation:
      return range.takes_advice() ? range.pages.set_preferred(agent) : Status();
    case hipMemAdviseSetAccessedBy:
    case hipMemAdviseUnsetAccessedBy:
      return range.takes_advice() ? range.pages.set_in_place(agent, code == hipMemAdviseSetAccessedBy) : Status();
    case hipMemAdviseSetCoarseGrain:
    case hipMemAdviseUnsetCoarseGrain:
      return range.takes_advice() ? range.pages.set_coarse(code == hipMemAdviseSetCoarseGrain) : Status();
    default:
      return invalid("unknown advice {}", code);
  }
}

Status hipMemRangeGetAttribute(Call call, void* value, size_t valueBytes, hipMemRangeAttribute attribute,
                               const void* pointer, size_t bytes) {
  TRY(require(value));
  auto* output = static_cast<int32_t*>(value);
  const int code = std::bit_cast<int>(attribute);
  const size_t values = valueBytes / sizeof(int32_t);
  if (valueBytes % sizeof(int32_t) != 0 || (code == hipMemRangeAttributeAccessedBy ? values == 0 : values != 1)) {
    return invalid("attribute {} does not take {} bytes", code, valueBytes);
  }
  if (code == hipMemRangeAttributeCoherencyMode) return give(output, TRY(coherency_of(call.device(), pointer, bytes)));
  const ManagedRange range = TRY(managed_range(call.device(), pointer, bytes, Also::registered));
  switch (code) {
    case hipMemRangeAttributeReadMostly:
      return give(output, range.takes_advice() && TRY(range.pages.read_mostly()));
    case hipMemRangeAttributePreferredLocation:
      return give(output, ordinal_of(range.takes_advice() ? TRY(range.pages.preferred()) : 0));
    case hipMemRangeAttributeLastPrefetchLocation:
      return give(output, ordinal_of(range.takes_advice() ? TRY(range.pages.last_prefetch()) : 0));
    case hipMemRangeAttributeAccessedBy:
      return list_accessors(range, {output, values});
    default:
      return invalid("unknown range attribute {}", code);
  }
}

Status hipMemRangeGetAttributes(Call call, void** values, size_t* valueSizes, hipMemRangeAttribute* attributes,
                                size_t count, const void* pointer, size_t bytes) {
  TRY(require(values, valueSizes, attributes));
  if (count == 0) return invalid("no attribute is asked for");
  for (size_t each = 0; each < count; ++each) {
    TRY(hipMemRangeGetAttribute(call, values[each], valueSizes[each], attributes[each], pointer, bytes));
  }
  return {};
}

Status hipMemPrefetchAsync(Call call, const void* pointer, size_t bytes, int device, hipStream_t stream) {
  return hipMemPrefetchAsync_v2(call, pointer, bytes, location_of(device), 0, stream);
}

Status hipMemPrefetchAsync_v2(Call call, const void* pointer, size_t bytes, hipMemLocation location, unsigned int flags,
                              hipStream_t stream) {
  const Ref<Stream> target = TRY(call.stream(stream));
  TRY(check_flags(flags, 0));
  const ManagedRange range = TRY(managed_range(target->device(), pointer, bytes, Also::registered));
  return prefetch_in_order(*target, range, TRY(agent_at(call, location)));
}

Status hipMemPrefetchBatchAsync(Call call, void** pointers, size_t* sizes, size_t count, hipMemLocation* locations,
                                size_t* firstRanges, size_t locationCount, unsigned long long flags,
                                hipStream_t stream) {
  const std::vector<ManagedRange> ranges = TRY(batch_of(call.device(), pointers, sizes, count, flags, Also::nothing));
  return prefetch_batch(call, stream, ranges, locations, firstRanges, locationCount, false);
}

Status hipMemDiscardBatchAsync(Call call, void** pointers, size_t* sizes, size_t count, unsigned long long flags,
                               hipStream_t stream) {
  const Ref<Stream> target = TRY(stream_for_batch(call, stream));
  return discard_in_order(*target, TRY(batch_of(call.device(), pointers, sizes, count, flags, Also::any_if_pageable)));
}

Status hipMemDiscardAndPrefetchBatchAsync(Call call, void** pointers, size_t* sizes, size_t count,
                                          hipMemLocation* locations, size_t* firstRanges, size_t locationCount,
                                          unsigned long long flags, hipStream_t stream) {
  const std::vector<ManagedRange> ranges = TRY(batch_of(call.device(), pointers, sizes, count, flags, Also::nothing));
  return prefetch_batch(call, stream, ranges, locations, firstRanges, locationCount, true);
}

}  // namespace coxa::api
