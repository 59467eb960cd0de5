// Barriers across a cooperative launch's grid, and across the grids of several devices.
#pragma once

#include <hip/device/synchronization.h>

extern "C" {
__device__ void __ockl_grid_sync();
__device__ void __ockl_multi_grid_sync();
__device__ __attribute__((const)) int __ockl_grid_is_valid();
__device__ __attribute__((const)) unsigned __ockl_multi_grid_num_grids();
__device__ __attribute__((const)) unsigned __ockl_multi_grid_grid_rank();
__device__ __attribute__((const)) unsigned __ockl_multi_grid_size();
__device__ __attribute__((const)) unsigned __ockl_multi_grid_thread_rank();
}

namespace __coxa {

#if defined(__COXA_CDNA3) || defined(__GFX11__) || defined(__GFX12__)

__COXA_DEVICE void sync_grid() { __ockl_grid_sync(); }
__COXA_DEVICE void sync_all_grids() { __ockl_multi_grid_sync(); }

#else

// On older targets the device library uses the global wave sync unit, which the driver must reserve and a kernel
// must set up. Its counters in memory work there too, so these functions use those, in the library's layout.
struct GridSyncBlock {
  unsigned* grids_counter;
  unsigned grid_rank, grid_count;
  ullong threads_before, threads_in_all;
  unsigned blocks_counter, unused, block_count;
};

extern "C" __constant__ const int __oclc_ABI_version;

__COXA_DEVICE GridSyncBlock& grid_sync_block() {
  const auto* hidden_arguments = (GridSyncBlock* const*)__builtin_amdgcn_implicitarg_ptr();
  return *hidden_arguments[__oclc_ABI_version < 500 ? 6 : 11];
}

// The counter's low bits count arrivals, and its high bits the barriers passed.
template <int arrival_bits, int scope>
__COXA_DEVICE void arrive_and_wait(unsigned* counter, unsigned members) {
  constexpr unsigned kPassed = 1u << arrival_bits;
  const unsigned before = __hip_atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL, scope);
  if (before % kPassed == members - 1) __hip_atomic_fetch_add(counter, kPassed - members, __ATOMIC_RELEASE, scope);
  while (__hip_atomic_load(counter, __ATOMIC_ACQUIRE, scope) / kPassed == before / kPassed) __builtin_amdgcn_s_sleep(1);
}

__COXA_DEVICE bool leads_block() { return (threadIdx.x | threadIdx.y | threadIdx.z) == 0; }

__COXA_DEVICE void sync_grid() {
  GridSyncBlock& block = grid_sync_block();
  __threadfence();
  __syncthreads();
  if (leads_block()) arrive_and_wait<16, __HIP_MEMORY_SCOPE_AGENT>(&block.blocks_counter, block.block_count);
  __syncthreads();
}

__COXA_DEVICE void sync_all_grids() {
  GridSyncBlock& block = grid_sync_block();
  __threadfence_system();
  sync_grid();
  if (leads_block() && (blockIdx.x | blockIdx.y | blockIdx.z) == 0)
    arrive_and_wait<8, __HIP_MEMORY_SCOPE_SYSTEM>(block.grids_counter, block.grid_count);
  sync_grid();
  __threadfence_system();
}

#endif

}  // namespace __coxa
