// Reductions over a tile or a coalesced group. As in HIP they need this header, since many programs have a `reduce` of
// their own.
#pragma once
#define HIP_INCLUDE_HIP_HIP_COOPERATIVE_GROUP_REDUCE_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COOPERATIVE_GROUPS_REDUCE_H

#include <hip/hip_cooperative_groups.h>

#ifdef __COXA_KERNEL_LANGUAGE
namespace cooperative_groups {

// Combines every member's value, in order of rank, and gives all of them the result.
template <class T, class Combine>
__COXA_DEVICE T reduce(const internal::LaneGroup& group, T value, Combine combine) {
  return __coxa::reduce_lanes(__coxa::members(group.__membership().lanes), value, combine);
}

#define __COXA_COMBINER(name, result)                                                           \
  template <class T>                                                                            \
  struct name {                                                                                 \
    __COXA_DEVICE T operator()(const T& a, const T& b) const { return static_cast<T>(result); } \
  };
__COXA_COMBINER(plus, a + b)
__COXA_COMBINER(less, b < a ? b : a)
__COXA_COMBINER(greater, a < b ? b : a)
__COXA_COMBINER(bit_and, (a & b))
__COXA_COMBINER(bit_or, a | b)
__COXA_COMBINER(bit_xor, a ^ b)
#undef __COXA_COMBINER

}  // namespace cooperative_groups
#endif
