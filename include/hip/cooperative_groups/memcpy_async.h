// Copies that a whole group shares. Every member makes the same call, and the group synchronises before it reads the
// result. No target here copies in the background.
#pragma once
#define HIP_INCLUDE_HIP_COOPERATIVE_GROUPS_MEMCPY_ASYNC_H

#include <hip/hip_cooperative_groups.h>

#ifdef __COXA_KERNEL_LANGUAGE
namespace cooperative_groups {

template <class T>
__COXA_DEVICE void memcpy_async(const thread_group& group, T* to, size_t to_count, const T* from, size_t from_count) {
  const size_t count = to_count < from_count ? to_count : from_count;
  for (size_t i = group.thread_rank(); i < count; i += group.size()) __builtin_memcpy(to + i, from + i, sizeof(T));
}

__COXA_YIELDS __COXA_DEVICE void memcpy_async(const thread_group& group, void* to, const void* from, size_t bytes) {
  memcpy_async(group, static_cast<char*>(to), bytes, static_cast<const char*>(from), bytes);
}

__COXA_YIELDS __COXA_DEVICE void wait(const thread_group& group) { group.sync(); }

}  // namespace cooperative_groups
#endif
