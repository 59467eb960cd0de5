// Correct programs that synchronise without streams or block barriers.
#include <hip/hip_cooperative_groups.h>

#include "cases.h"

namespace {

constexpr int kBlocks = 12;

__global__ void locked_sum(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total += blockIdx.x;
  __threadfence();
  atomicExch(lock, 0);
}
CASE(spin_lock) {
  int* total = zeroed(1);
  locked_sum<<<kBlocks, 1>>>(zeroed(1), total);
  expect(fetch(total) == kBlocks * (kBlocks - 1) / 2);
}

enum TileState { kNothing, kOwnSum, kWholePrefix };

// Each tile sums to its number, and adds up its predecessors' sums until it meets one that knows its whole prefix.
__global__ void look_back(int* tickets, volatile int* states, int* sums, int* prefixes) {
  const int tile = atomicAdd(tickets, 1);
  sums[tile] = tile;
  __threadfence();
  states[tile] = kOwnSum;
  int prefix = tile;
  for (int earlier = tile - 1, state = kNothing; earlier >= 0 && state != kWholePrefix; --earlier) {
    do state = states[earlier];
    while (state == kNothing);
    __threadfence();
    prefix += state == kWholePrefix ? prefixes[earlier] : sums[earlier];
  }
  prefixes[tile] = prefix;
  __threadfence();
  states[tile] = kWholePrefix;
}
CASE(look_back_scan) {
  int* prefixes = unwritten(kBlocks);
  look_back<<<kBlocks, 1>>>(zeroed(1), zeroed(kBlocks), unwritten(kBlocks), prefixes);
  expect(fetch(prefixes + kBlocks - 1) == kBlocks * (kBlocks - 1) / 2);
}

__global__ void last_block_sums(unsigned* finished, int* parts, int* total) {
  __shared__ bool is_last;
  parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(finished, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  for (unsigned block = 0; is_last && block < gridDim.x; ++block)
    atomicAdd(total, parts[block * blockDim.x + threadIdx.x]);
}
CASE(last_block) {
  int* total = zeroed(1);
  last_block_sums<<<kBlocks, 128>>>(zeroed<unsigned>(1), unwritten(kBlocks * 128), total);
  expect(fetch(total) == kBlocks * 128);
}

__global__ void sum_in_wave(int* out) {
  __shared__ volatile int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  for (unsigned half = 16; half > 0; half /= 2)
    if (threadIdx.x < half) tile[threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + half];
  if (threadIdx.x == 0) *out = tile[0];
}
CASE(lockstep) {
  int* out = unwritten(1);
  sum_in_wave<<<1, 32>>>(out);
  expect(fetch(out) == 496);
}

// Code built with AMD's headers calls the device library's barrier.
__global__ void mirror_grid(int* data, int* out, bool with_library) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  data[grid.thread_rank()] = grid.thread_rank();
  with_library ? __ockl_grid_sync() : grid.sync();
  out[grid.thread_rank()] = data[grid.size() - 1 - grid.thread_rank()];
}
CASE(grid_sync) {
  for (bool with_library : {false, true}) {
    int *data = unwritten(256), *out = unwritten(256);
    void* arguments[] = {&data, &out, &with_library};
    must(hipLaunchCooperativeKernel(mirror_grid, 2, 128, arguments, 0, nullptr));
    expect(fetch(out) == 255);
  }
}

}  // namespace
