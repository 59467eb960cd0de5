// Barriers across a cooperative launch's grid, and across the grids of several devices. They count in memory, in the
// device library's layout. The library's own barriers cannot be split in two, and before gfx940 they need the global
// wave sync unit, which the driver must reserve and a kernel must set up.
#pragma once

#include <hip/device/synchronization.h>

namespace __coxa {

// The counter's low bits count arrivals, and its high bits the barriers passed.
template <int arrival_bits, int scope>
struct CountingBarrier {
  static constexpr unsigned kPassed = 1u << arrival_bits;
  unsigned counter;

  // Gives the ticket to wait with.
  __COXA_DEVICE unsigned arrive(unsigned members) {
    const unsigned before = __hip_atomic_fetch_add(&counter, 1, __ATOMIC_ACQ_REL, scope);
    if (before % kPassed == members - 1) __hip_atomic_fetch_add(&counter, kPassed - members, __ATOMIC_RELEASE, scope);
    return before / kPassed;
  }
  // An acquire on each turn would keep emptying the caches under the blocks that are still at work.
  __COXA_DEVICE void wait(unsigned ticket) {
    while (__hip_atomic_load(&counter, __ATOMIC_RELAXED, scope) / kPassed == ticket) __builtin_amdgcn_s_sleep(1);
    scope == __HIP_MEMORY_SCOPE_AGENT ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent")
                                      : __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "");
  }
};

struct GridSyncBlock {
  CountingBarrier<8, __HIP_MEMORY_SCOPE_SYSTEM>* grids;
  unsigned grid_rank, grid_count;
  ullong threads_before, threads_in_all;
  CountingBarrier<16, __HIP_MEMORY_SCOPE_AGENT> blocks;
  unsigned unused, block_count;
};

extern "C" __constant__ const int __oclc_ABI_version;

__COXA_DEVICE GridSyncBlock& grid_sync_block() {
  const auto* hidden_arguments = (GridSyncBlock* const*)__builtin_amdgcn_implicitarg_ptr();
  return *hidden_arguments[__oclc_ABI_version < 500 ? 6 : 11];
}

__COXA_DEVICE bool leads_block() { return (threadIdx.x | threadIdx.y | threadIdx.z) == 0; }

__COXA_DEVICE unsigned arrive_in_grid() {
  GridSyncBlock& block = grid_sync_block();
  __threadfence();
  __syncthreads();
  return leads_block() ? block.blocks.arrive(block.block_count) : 0;
}

__COXA_DEVICE void wait_in_grid(unsigned ticket) {
  if (leads_block()) grid_sync_block().blocks.wait(ticket);
  __syncthreads();
  __threadfence();
}

__COXA_DEVICE void sync_grid() { wait_in_grid(arrive_in_grid()); }

__COXA_DEVICE void sync_all_grids() {
  GridSyncBlock& block = grid_sync_block();
  __threadfence_system();
  sync_grid();
  if (leads_block() && (blockIdx.x | blockIdx.y | blockIdx.z) == 0)
    block.grids->wait(block.grids->arrive(block.grid_count));
  sync_grid();
  __threadfence_system();
}

}  // namespace __coxa
