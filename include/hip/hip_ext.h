// AMD's extended launches, which can time a kernel with events or let it start out of order.
#pragma once
#define HIP_INCLUDE_HIP_HIP_EXT_H

#include <hip/hip_runtime.h>

#ifdef __cplusplus
// Programs rely on this header for these two.
#include <tuple>
#include <type_traits>

// Like <<<>>>, it leaves a failure for hipGetLastError.
template <class... Args, class Kernel = void (*)(Args...)>
void hipExtLaunchKernelGGL(Kernel kernel, const dim3& grid, const dim3& block, uint32_t sharedBytes, hipStream_t stream,
                           hipEvent_t start, hipEvent_t stop, uint32_t flags, Args... args) {
  const auto launch = [&](void** addresses) {
    return hipExtLaunchKernel((const void*)kernel, grid, block, addresses, sharedBytes, stream, start, stop,
                              static_cast<int>(flags));
  };
  (void)__hip_api::arguments_of(kernel).pass(launch, args...);
}
#endif
