// What threads do together: warp functions, block barriers and cooperative groups, on waves of 64 and of 32.
#include <hip/cooperative_groups/hip_scan.h>
#include <hip/cooperative_groups/memcpy_async.h>
#include <hip/hip_fp16.h>

#include <bit>
#include <span>

#include "device/harness.h"
#include "support/machine.h"

namespace cg = cooperative_groups;

// Two and a half waves of 64, so that the last wave is partly empty.
constexpr unsigned kThreads = 160;

// Both expressions may use the thread's number `i`; the host's may also use `wave`.
#define GIVES(in_kernel, on_host)                                                                  \
  {                                                                                                \
    INFO(#in_kernel);                                                                              \
    check_threads(                                                                                 \
        1, kThreads, [] __device__(unsigned i [[maybe_unused]]) -> uint64_t { return in_kernel; }, \
        [&]([[maybe_unused]] unsigned i) -> uint64_t { return on_host; });                         \
  }

// The lanes of thread i's wave whose threads meet a condition.
template <class Condition>
uint64_t lanes_where(unsigned i, unsigned wave, Condition condition) {
  uint64_t lanes = 0;
  for (unsigned lane = 0, first = i / wave * wave; lane < wave && first + lane < kThreads; ++lane) {
    lanes |= uint64_t{condition(first + lane)} << lane;
  }
  return lanes;
}

template <class Condition>
uint64_t sum_where(unsigned i, unsigned wave, Condition condition) {
  uint64_t sum = 0;
  for (uint64_t lanes = lanes_where(i, wave, condition); lanes; lanes &= lanes - 1) {
    sum += i / wave * wave + std::countr_zero(lanes);
  }
  return sum;
}

TEST_CASE("shuffles stay within their segments") {
  const unsigned wave = on_each_device();
  GIVES(warpSize * 100 + __lane_id(), wave * 100 + i % wave);
  GIVES(__shfl(noise(i), -3, 8), noise(i / 8 * 8 + 5));
  GIVES(__shfl_up(i, 3), i % wave < 3 ? i : i - 3);
  GIVES(__shfl_down_sync(~0ull, double(i), 5, 16), i % 16 < 11 ? i + 5 : i);
  GIVES(__shfl_xor(i, 8, 8), i & 8 ? i - 8 : i);  // an earlier segment may be read, but not a later one
  GIVES(__half2int_rn(__shfl_xor(half(i), 1)), i ^ 1);
}

// The usual way to broadcast: the other lanes pass a variable that they never set.
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
#define BROADCASTS(T, is_source, shuffle)                                                      \
  {                                                                                            \
    INFO(#shuffle);                                                                            \
    check_threads(                                                                             \
        1, 32,                                                                                 \
        [] __device__(unsigned i) -> unsigned {                                                \
          [[maybe_unused]] const auto tile = cg::tiled_partition<32>(cg::this_thread_block()); \
          [[maybe_unused]] const auto active = cg::coalesced_threads();                        \
          T value;                                                                             \
          if (is_source) value = T(atomicAdd(&zero, 0) + 7);                                   \
          const T got = shuffle;                                                               \
          return i == 1 ? static_cast<unsigned>(got) : 0;                                      \
        },                                                                                     \
        [](unsigned i) -> unsigned { return i == 1 ? 7 : 0; });                                \
  }
__device__ int zero = 0;

TEST_CASE("every exchange between lanes takes a value that only its source has set") {
  on_each_device();
  BROADCASTS(int, i == 0, __shfl(value, 0));
  BROADCASTS(half, i == 0, __shfl_up(value, 1));
  BROADCASTS(double, i == 2, __shfl_down_sync(__activemask(), value, 1));
  BROADCASTS(unsigned, i == 0, __hip_ds_bpermute(0, value));
  BROADCASTS(float, i == 0, __hip_ds_swizzlef(value, 0x8000));
  BROADCASTS(int, i == 0, __hip_move_dpp(value, 0, 0xf, 0xf, true));
  BROADCASTS(int, i == 0, tile.shfl(value, 0));
  BROADCASTS(float, i == 0, tile.shfl_up(value, 1));
  BROADCASTS(long, i == 2, tile.shfl_down(value, 1));
  BROADCASTS(short, i == 0, tile.shfl_xor(value, 1));
  BROADCASTS(int, i == 0, active.shfl(value, 0));
  BROADCASTS(double, i == 0, active.shfl_up(value, 1));
  BROADCASTS(int, i == 2, active.shfl_down(value, 1));
}

TEST_CASE("votes, matches and reductions see only their members") {
  const unsigned wave = on_each_device();
  GIVES(i % 2 ? __ballot(i % 3) : 0, i % 2 ? lanes_where(i, wave, [](unsigned j) { return j % 2 && j % 3; }) : 0);
  GIVES(__match_any(double(i % 5)), lanes_where(i, wave, [&](unsigned j) { return j % 5 == i % 5; }));
  GIVES(__all_sync(__match_any(i / 4), i != 6), i / 4 != 1);
  GIVES(__reduce_add_sync(__match_any(noise(i) % 3), i),
        sum_where(i, wave, [&](unsigned j) { return noise(j) % 3 == noise(i) % 3; }));
  GIVES(__reduce_min_sync(~0ull, i), i / wave * wave);
}

TEST_CASE("counting barriers cover the block") {
  on_each_device();
  GIVES(__syncthreads_count(i % 3 == 0) * 1000 + __syncthreads_count(i >= 150), 54 * 1000 + 10);
  GIVES(__syncthreads_and(i != 159) * 2 + __syncthreads_or(i == 159), 1);
}

__device__ auto tile16() { return cg::tiled_partition<16>(cg::this_thread_block()); }
__device__ cg::coalesced_group same_remainder(unsigned i) { return cg::labeled_partition(tile16(), i % 16 % 3); }

TEST_CASE("tiles and coalesced groups rank their members") {
  const unsigned wave = on_each_device();
  GIVES(tile16().meta_group_rank() * 100 + tile16().meta_group_size(), i / 16 * 100 + 10);
  GIVES(tile16().ballot(i % 4 == 1), 0x2222);
  GIVES(cg::reduce(cg::tiled_partition<4>(tile16()), i, cg::plus<unsigned>()), i / 4 * 16 + 6);
  GIVES(cg::tiled_partition(cg::this_thread_block(), 8).thread_rank(), i % 8);
  GIVES(same_remainder(i).thread_rank(), i % 16 / 3);
  GIVES(same_remainder(i).shfl_up(i, 1), i % 16 < 3 ? i : i - 3);
  GIVES(same_remainder(i).ballot(i % 16 >= 6), i % 16 % 3 ? 0b11100 : 0b111100);
  GIVES(cg::tiled_partition(same_remainder(i), 4).shfl(i, 0), i / 16 * 16 + i % 16 / 12 * 12 + i % 16 % 3);
  GIVES(i % 2 ? cg::coalesced_threads().size() : 0, i % 2 * std::min(wave, kThreads - i / wave * wave) / 2);
  GIVES(cg::this_grid().is_valid() + cg::this_multi_grid().is_valid(), 0);
}

// Appends decimal digits, which is associative but not commutative.
struct Digits {
  unsigned value, scale;
  __device__ Digits operator+(Digits next) const { return {value * next.scale + next.value, scale * next.scale}; }
};

TEST_CASE("scans combine in order of rank") {
  on_each_device();
  GIVES(cg::inclusive_scan(tile16(), i % 16), i % 16 * (i % 16 + 1) / 2);
  GIVES(cg::exclusive_scan(tile16(), -int(i), cg::less<int>()), i % 16 ? 1 - int(i) : INT_MAX);
  GIVES(cg::inclusive_scan(same_remainder(i), Digits{i % 16 / 3 + 1, 10}).value,
        std::stoi(std::string("123456", i % 16 / 3 + 1)));
}

__device__ unsigned copied_by_block(unsigned i) {
  __shared__ unsigned from[kThreads], to[kThreads];
  from[i] = i;
  to[i] = 0;
  const cg::thread_block block = cg::this_thread_block();
  block.barrier_wait(block.barrier_arrive());
  cg::memcpy_async(block, to, from + 1, 100 * sizeof(unsigned));
  cg::wait(block);
  return to[i];
}

TEST_CASE("a group shares a copy") {
  on_each_device();
  GIVES(copied_by_block(i), i < 100 ? i + 1 : 0);
}

__device__ unsigned neighbour_in_cluster(unsigned i) {
  __shared__ unsigned values[kThreads];
  const cg::cluster_group cluster = cg::this_cluster();
  values[cluster.thread_rank()] = i;
  cluster.barrier_wait(cluster.barrier_arrive());
  return cluster.map_shared_rank(values, cluster.block_rank())[cluster.num_threads() - 1 - cluster.thread_index().x];
}

TEST_CASE("a cluster is one block") {
  on_each_device();
  check_threads(
      3, kThreads, [] __device__(unsigned i) { return neighbour_in_cluster(i); },
      [](unsigned i) { return i / kThreads * kThreads + kThreads - 1 - i % kThreads; });
  GIVES(cg::this_cluster().num_blocks() + cg::this_cluster().dim_threads().x, 1 + kThreads);
}

// In each round every thread takes its neighbour's value, so a missed barrier shows in the result.
template <class Group>
__device__ void rotate(const Group& group, unsigned* ring, unsigned rounds) {
  ring[group.thread_rank()] = group.thread_rank();
  for (unsigned round = 0; round < rounds; ++round) {
    group.sync();
    const unsigned taken = ring[(group.thread_rank() + 100) % group.size()];
    group.sync();
    ring[group.thread_rank()] = taken;
  }
}
__global__ void rotate_grid(unsigned* ring, unsigned rounds) {
  rotate<cg::thread_group>(cg::this_grid(), ring, rounds);
}

// Code built with AMD's headers calls the device library's barrier.
struct LibraryGrid : cg::grid_group {
#ifndef __gfx90a__
  static __device__ void sync() { __ockl_grid_sync(); }
#endif
};
__global__ void rotate_with_library(unsigned* ring, unsigned rounds) {
  rotate(LibraryGrid{cg::this_grid()}, ring, rounds);
}
__global__ void rotate_all_grids(unsigned* ring, unsigned rounds) { rotate(cg::this_multi_grid(), ring, rounds); }

constexpr unsigned kBlocks = 4, kBlockThreads = 96, kRounds = 5;

void check_rotated(std::span<const unsigned> ring) {
  unsigned i = 0;
  while (i < ring.size() && ring[i] == (i + 100 * kRounds) % ring.size()) ++i;
  CHECK(i == ring.size());
}

TEST_CASE("a grid synchronises") {
  on_each_device();
  const DeviceArray<unsigned> ring(kBlocks * kBlockThreads);
  unsigned *data = ring.data(), rounds = kRounds;
  void* arguments[] = {&data, &rounds};
  const auto kernel = GENERATE(&rotate_grid, &rotate_with_library);
  OK(hipLaunchCooperativeKernel(kernel, kBlocks, kBlockThreads, arguments, 0, nullptr));
  check_rotated(ring.read());
}

TEST_CASE("the grids of several devices synchronise") {
  needs_machine("atomics");
  int devices = 0;
  OK(hipGetDeviceCount(&devices));
  const size_t threads = devices * kBlocks * kBlockThreads;
  unsigned *ring = nullptr, rounds = kRounds;
  OK(hipHostMalloc(&ring, threads * sizeof(unsigned), hipHostMallocCoherent | hipHostMallocPortable));
  void* arguments[] = {&ring, &rounds};
  std::vector<hipLaunchParams> launches(devices,
                                        {reinterpret_cast<void*>(rotate_all_grids), kBlocks, kBlockThreads, arguments});
  for (int device = 0; device < devices; ++device) {
    OK(hipSetDevice(device));
    OK(hipStreamCreate(&launches[device].stream));
  }
  OK(hipLaunchCooperativeKernelMultiDevice(launches.data(), devices, 0));
  for (const hipLaunchParams& launch : launches) {
    OK(hipStreamSynchronize(launch.stream));
    OK(hipStreamDestroy(launch.stream));
  }
  check_rotated({ring, threads});
  OK(hipHostFree(ring));
}
