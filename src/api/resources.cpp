#include "api/resources.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace coxa::api {
namespace {

// What a resource holds in its private bytes. It says which units it means, so the runtime keeps no list of them.
struct Share {
  static constexpr uint32_t kMark = 0x5e70'f5a1;

  uint32_t mark = kMark;
  int device_index = 0;
  UnitSet units;

  const Device& device() const { return hsa::devices()[device_index]; }
};
static_assert(sizeof(Share) <= sizeof(hipDevResource::_internal_padding));

// A resource counts both units of a pair, which cannot be parted.
hipDevResource resource_of(const Device& device, const UnitSet& units, unsigned alignment = 0, unsigned flags = 0) {
  hipDevResource resource;
  std::memset(&resource, 0, sizeof resource);
  if (units.size() == 0) return resource;
  const Share share = {.device_index = device.index, .units = units};
  const unsigned step = device.unit_width;
  resource.type = hipDevResourceTypeSm;
  resource.sm = {static_cast<unsigned>(units.size()) * step, step, std::max(alignment, step), flags};
  std::memcpy(resource._internal_padding, &share, sizeof share);
  return resource;
}

Status check_type(hipDevResourceType type) {
  if (std::bit_cast<int>(type) == hipDevResourceTypeSm) return {};
  return fail(hipErrorInvalidResourceType, "compute units are the only kind of resource");
}

Result<Share> share_of(const hipDevResource* resource) {
  TRY(require(resource));
  TRY(check_type(resource->type));
  Share share;
  std::memcpy(static_cast<void*>(&share), resource->_internal_padding, sizeof share);
  if (share.mark == Share::kMark && device_at(share.device_index).ok() &&
      UnitSet::of(share.device(), share.units.mask(share.device())) == share.units &&
      share.units.size() * share.device().unit_width == resource->sm.smCount)
    return share;
  return fail(hipErrorInvalidResourceConfiguration, "the resource is not as the runtime gave it");
}

// A count of zero asks for as many as are `left`.
Status fill_in_defaults(hipDevSmResourceGroupParams& group, unsigned left, unsigned alignment, unsigned step) {
  TRY(check_flags(group.flags, hipDevSmResourceGroupBackfill));
  if (group.coscheduledSmCount == 0) group.coscheduledSmCount = alignment;
  if (group.preferredCoscheduledSmCount == 0) group.preferredCoscheduledSmCount = group.coscheduledSmCount;
  const unsigned together = group.coscheduledSmCount;
  const unsigned multiple = group.flags & hipDevSmResourceGroupBackfill ? step : together;
  if (group.smCount == 0) group.smCount = left - left % multiple;
  if (together % step == 0 && group.smCount % multiple == 0 && together <= group.smCount && group.smCount <= left)
    return {};
  return fail(hipErrorInvalidResourceConfiguration,
              "{} compute units, in sets of {}, cannot be had from the {} that are left, in steps of {}", group.smCount,
              together, left, step);
}

}  // namespace

Status give_resource(hipDevResource* resource, hipDevResourceType type, const Device& device, const UnitSet& units) {
  TRY(require(resource));
  TRY(check_type(type));
  return give(resource, resource_of(device, units));
}

Status hipDeviceGetDevResource(Call, hipDevice_t device, hipDevResource* resource, hipDevResourceType type) {
  const Device& owner = *TRY(device_at(device));
  return give_resource(resource, type, owner, UnitSet::of(owner));
}

Status hipStreamGetDevResource(Call call, hipStream_t stream, hipDevResource* resource, hipDevResourceType type) {
  const Ref<Stream> asked = TRY(call.stream_for_attributes(stream));
  const Timeline& timeline = asked->timeline();
  return give_resource(resource, type, timeline.device(), UnitSet::of(timeline.device(), timeline.options().cu_mask));
}

// Both flags relax or tighten rules for clusters, which these GPUs do not have.
Status hipDevSmResourceSplitByCount(Call, hipDevResource* groups, unsigned int* groupCount, const hipDevResource* input,
                                    hipDevResource* remainder, unsigned int flags, unsigned int minCount) {
  TRY(require(groupCount));
  Share left = TRY(share_of(input));
  TRY(check_flags(flags, hipDevSmResourceSplitIgnoreSmCoscheduling | hipDevSmResourceSplitMaxPotentialClusterSize));
  const Device& device = left.device();
  const unsigned step = device.unit_width;
  const uint64_t alignment =
      flags & hipDevSmResourceSplitIgnoreSmCoscheduling ? step : std::max(input->sm.smCoscheduledAlignment, step);
  const size_t size = divide_up(std::max<uint64_t>(minCount, 1), alignment) * alignment / step;
  const size_t possible = left.units.size() / size;
  if (!groups) return give(groupCount, possible);
  *groupCount = std::min<size_t>(*groupCount, possible);
  for (hipDevResource& group : std::span(groups, *groupCount))
    group = resource_of(device, left.units.take(size), alignment);
  if (remainder) *remainder = resource_of(device, left.units);
  return {};
}

// With no `groups` it only fills in the parameters. A failure changes nothing.
Status hipDevSmResourceSplit(Call, hipDevResource* groups, unsigned int groupCount, const hipDevResource* input,
                             hipDevResource* remainder, unsigned int flags, hipDevSmResourceGroupParams* params) {
  TRY(require(params));
  Share left = TRY(share_of(input));
  TRY(check_flags(flags, 0));
  const Device& device = left.device();
  const unsigned step = device.unit_width, alignment = std::max(input->sm.smCoscheduledAlignment, step);
  std::vector<hipDevSmResourceGroupParams> filled_in;
  std::vector<hipDevResource> made;
  for (hipDevSmResourceGroupParams group : std::span(params, groupCount)) {
    TRY(fill_in_defaults(group, left.units.size() * step, alignment, step));
    made.push_back(resource_of(device, left.units.take(group.smCount / step), group.coscheduledSmCount, group.flags));
    filled_in.push_back(group);
  }
  std::ranges::copy(filled_in, params);
  if (groups) std::ranges::copy(made, groups);
  if (remainder) *remainder = resource_of(device, left.units);
  return {};
}

Status hipDevResourceGenerateDesc(Call, hipDevResourceDesc_t* desc, hipDevResource* resources, unsigned int count) {
  TRY(require(desc));
  if (count == 0) return invalid("a descriptor needs a resource");
  Share all = TRY(share_of(resources));
  for (const hipDevResource& resource : std::span(resources, count).subspan(1)) {
    const Share share = TRY(share_of(&resource));
    if (share.device_index != all.device_index || (share.units.units & all.units.units).any())
      return fail(hipErrorInvalidResourceConfiguration, "the resources overlap, or belong to different devices");
    all.units.units |= share.units.units;
  }

  struct Made {
    std::mutex mutex;
    std::map<std::pair<int, std::vector<uint32_t>>, hipDevResourceDesc_t> descriptors;
  };
  Made& made = immortal<Made>();
  const std::scoped_lock lock(made.mutex);
  hipDevResourceDesc_t& known = made.descriptors[{all.device_index, all.units.mask(all.device())}];
  if (!known) known = Handles<ResourceDescriptor>::insert(make_ref<ResourceDescriptor>(all.device(), all.units));
  return give(desc, known);
}

}  // namespace coxa::api
