// Prefix sums, and their like for any associative operation, over a tile or a coalesced group.
#pragma once
#define HIP_INCLUDE_HIP_HIP_COOPERATIVE_GROUP_SCAN_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COOPERATIVE_GROUPS_SCAN_H

#include <hip/cooperative_groups/hip_reduce.h>

#ifdef __COXA_KERNEL_LANGUAGE
namespace cooperative_groups {

namespace internal {

// The lane of the member ranked just before the caller, or -1.
__COXA_DEVICE int previous_lane(const LaneGroup& group) {
  return 63 - __clzll(static_cast<long long>(group.__membership().lanes & __lanemask_lt()));
}

// What an exclusive scan gives the first member.
template <class T, class Combine>
__COXA_DEVICE T identity(const Combine&) {
  return T{};
}
template <class T>
__COXA_DEVICE T identity(const less<T>&) {
  return __hip_internal::NumericLimits<T>::maximum();
}
template <class T>
__COXA_DEVICE T identity(const greater<T>&) {
  return __hip_internal::NumericLimits<T>::minimum();
}
template <class T>
__COXA_DEVICE T identity(const bit_and<T>&) {
  return static_cast<T>(~T{});
}

}  // namespace internal

// Combines the values of the members up to and including the caller. Each step doubles the run that a member has
// combined, by following the link of the member that it links to.
template <class T, class Combine = plus<T>>
__COXA_DEVICE T inclusive_scan(const internal::LaneGroup& group, T value, Combine combine = {}) {
  int previous = internal::previous_lane(group);
  for (unsigned run = 1; run < group.size(); run *= 2) {
    const int source = previous < 0 ? static_cast<int>(__lane_id()) : previous;
    const T preceding = __coxa::read_lane(value, source);
    if (previous >= 0) value = combine(preceding, value);
    previous = __coxa::read_lane(previous, source);
  }
  return value;
}

// Combines the values of the members before the caller.
template <class T, class Combine = plus<T>>
__COXA_DEVICE T exclusive_scan(const internal::LaneGroup& group, T value, Combine combine = {}) {
  const int previous = internal::previous_lane(group);
  const T preceding = __coxa::read_lane(cooperative_groups::inclusive_scan(group, value, combine), previous);
  return previous < 0 ? internal::identity<T>(combine) : preceding;
}

}  // namespace cooperative_groups
#endif
