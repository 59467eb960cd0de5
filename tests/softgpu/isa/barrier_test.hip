// gfx12's split barrier: a wave passes its wait once all have signalled, wherever they have got to since.
#include <hip/hip_runtime.h>

#include <cstdlib>

#include "device/harness.h"

namespace {

constexpr unsigned kThreads = 128, kRounds = 3;

// Between its signal and its wait, the first wave waits for a flag that the last sets after its own wait.
__device__ unsigned hand_over(unsigned thread) {
  unsigned firsts = 0;
#ifdef __GFX12__
  __shared__ unsigned flag, sum;
  flag = sum = 0;
  __syncthreads();
  for (unsigned round = 1; round <= kRounds; ++round) {
    if (__builtin_amdgcn_s_barrier_signal_isfirst(-1) && __lane_id() == 0) atomicAdd(&sum, 1);
    while (thread < 32 && __hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) < round) {
    }
    __builtin_amdgcn_s_barrier_wait(-1);
    if (thread == kThreads - 1) __hip_atomic_store(&flag, round, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  }
  __syncthreads();
  firsts = sum;
#endif
  return thread + firsts;
}

}  // namespace

TEST_CASE("a split barrier opens when all have signalled, and one of them is first") {
  setenv("COXA_GPU", "gfx1201", 1);
  check_threads(
      1, kThreads, [] __device__(unsigned thread) { return hand_over(thread); },
      [](unsigned thread) { return thread + kRounds; });
}
