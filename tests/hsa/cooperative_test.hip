// Cooperative launches, where hardware asks more of them than a counter in memory.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <catch2/generators/catch_generators.hpp>
#include <cerrno>

#include "support/hip.h"
#include "support/machine.h"

// What AMD's headers make of grid.sync().
extern "C" __device__ void __ockl_grid_sync();

namespace {

constexpr int kRounds = 3;

// In each round every block takes its neighbour's number, so a missing barrier shows.
template <class Sync>
__device__ void pass_around(int* numbers, Sync sync) {
  int number = static_cast<int>(blockIdx.x);
  for (int round = 0; round < kRounds; ++round) {
    if (threadIdx.x == 0) numbers[blockIdx.x] = number;
    sync();
    number = numbers[(blockIdx.x + 1) % gridDim.x];
    sync();
  }
  if (threadIdx.x == 0) numbers[blockIdx.x] = number;
}

__global__ void with_amds_barrier(int* numbers) {
  pass_around(numbers, [] { __ockl_grid_sync(); });
}

__global__ void with_our_barrier(int* numbers) {
  pass_around(numbers, [] { cooperative_groups::this_grid().sync(); });
}

__global__ __attribute__((amdgpu_waves_per_eu(1, 2))) __launch_bounds__(64) void with_few_waves(int* numbers) {
  pass_around(numbers, [] { cooperative_groups::this_grid().sync(); });
}

__global__ void with_large_stack(int* numbers) {
  constexpr int kWords = 8192;
  volatile int stack[kWords];
  stack[numbers[0] % kWords] = 1;
  pass_around(numbers, [] { cooperative_groups::this_grid().sync(); });
}

__global__ void find_barrier(const void** out) {
  constexpr int kGridSyncSlot = 11;
  *out = ((const void* const*)__builtin_amdgcn_implicitarg_ptr())[kGridSyncSlot];
  cooperative_groups::this_grid().sync();
}

using Kernel = void (*)(int*);

int full_grid(Kernel kernel, int threads, size_t shared) {
  int units = 0, per_unit = 0;
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, kernel, threads, shared));
  return units * per_unit;
}

hipError_t launch(Kernel kernel, int blocks, int threads, size_t shared, int* numbers, hipStream_t stream = nullptr) {
  void* arguments[] = {&numbers};
  return hipLaunchCooperativeKernel(reinterpret_cast<void*>(kernel), blocks, threads, arguments, shared, stream);
}

void check_passed_around(const std::vector<int>& numbers) {
  std::vector<int> expected(numbers.size());
  for (size_t block = 0; block < expected.size(); ++block)
    expected[block] = static_cast<int>((block + kRounds) % expected.size());
  CHECK(numbers == expected);
}

}  // namespace

TEST_CASE("on gfx90a, AMD's grid barrier gets the global wave sync unit, set up for each grid") {
  setenv("COXA_GPU", "gfx90a", 1);
  const int most = full_grid(with_amds_barrier, 256, 0);
  const DeviceArray<int> first(most), second(3);
  const OwnedStream one(hipStreamNonBlocking), other(hipStreamNonBlocking);
  OK(launch(with_amds_barrier, most, 256, 0, first.data(), one));
  OK(launch(with_amds_barrier, 3, 64, 0, second.data(), other));
  OK(hipDeviceSynchronize());
  check_passed_around(first.read());
  check_passed_around(second.read());
}

TEST_CASE("a grid's barrier needs no PCIe atomics") {
  needs_machine("no-atomics");
  for (const Kernel kernel : {with_our_barrier, with_amds_barrier}) {
    const DeviceArray<int> numbers(6);
    OK(launch(kernel, 6, 64, 0, numbers.data()));
    check_passed_around(numbers.read());
  }
}

TEST_CASE("a grid's barrier is in device memory") {
  // The small BAR then keeps all of that from the host.
  setenv("COXA_STRICT", "1", 0);
  needs_machine("no-apu");
  const HostArray<const void*> barrier(1);
  const void** out = barrier.data();
  void* arguments[] = {static_cast<void*>(&out)};
  OK(hipLaunchCooperativeKernel(reinterpret_cast<void*>(find_barrier), 1, 1, arguments, 0, nullptr));
  OK(hipDeviceSynchronize());
  REQUIRE(barrier[0] != nullptr);
  int ends[2] = {};
  REQUIRE(pipe(ends) == 0);
  CHECK(write(ends[1], barrier[0], 1) == -1);
  CHECK(errno == EFAULT);
}

TEST_CASE("the largest grid that shared memory allows is resident, and one block more is refused") {
  const size_t shared = GENERATE(9 * 1024 + 1, 21 * 1024 + 300, 32 * 1024);
  const int most = full_grid(with_our_barrier, 64, shared);
  const DeviceArray<int> numbers(most);
  CHECK(launch(with_our_barrier, most + 1, 64, shared, numbers.data()) == hipErrorCooperativeLaunchTooLarge);
  OK(launch(with_our_barrier, most, 64, shared, numbers.data()));
  check_passed_around(numbers.read());
}

TEST_CASE("the largest grid of a kernel that limits its own occupancy is resident") {
  const int most = full_grid(with_few_waves, 64, 0);
  CHECK(most < full_grid(with_our_barrier, 64, 0));
  const DeviceArray<int> numbers(most);
  OK(launch(with_few_waves, most, 64, 0, numbers.data()));
  check_passed_around(numbers.read());
}

TEST_CASE("a grid whose stacks do not all fit is refused, and runs once they do") {
  setenv("COXA_GPU_MEMORY", "2G", 1);
  const int blocks = full_grid(with_large_stack, 256, 0);
  const DeviceArray<int> numbers(blocks);
  size_t free = 0;
  void* hog = nullptr;
  OK(hipMemGetInfo(&free, nullptr));
  OK(hipMalloc(&hog, free - (16 << 20)));
  CHECK(launch(with_large_stack, blocks, 256, 0, numbers.data()) == hipErrorCooperativeLaunchTooLarge);
  OK(hipFree(hog));
  OK(launch(with_large_stack, blocks, 256, 0, numbers.data()));
  check_passed_around(numbers.read());
}
