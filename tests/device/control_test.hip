// What a translation to another machine could lose: lockstep within a wave, calls that are only known at run time, and
// addresses that are not aligned.
#include <cstring>
#include <numeric>

#include "harness.h"

namespace {

constexpr unsigned kBlocks = 3, kThreads = 128;

// Its loop ends at a different time in each lane.
__host__ __device__ unsigned steps_to_one(unsigned number) {
  unsigned steps = 0;
  for (; number > 1; ++steps) number = number % 2 == 0 ? number / 2 : 3 * number + 1;
  return steps;
}

__global__ void rotate_steps(unsigned* numbers) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned steps = steps_to_one(numbers[i - i % warpSize + (i + 33) % warpSize]);
  __builtin_amdgcn_wave_barrier();
  numbers[i] = steps;
}

__host__ __device__ __noinline__ unsigned fibonacci(unsigned n) {
  return n < 2 ? n : fibonacci(n - 1) ^ (fibonacci(n - 2) + n);
}

__host__ __device__ __noinline__ unsigned doubled(unsigned n) { return 2 * n; }
__host__ __device__ __noinline__ unsigned squared(unsigned n) { return n * n; }

using Function = unsigned (*)(unsigned);
__global__ void choose_functions(Function* chosen) {
  chosen[threadIdx.x] = threadIdx.x % 3 == 0 ? doubled : threadIdx.x % 3 == 1 ? squared : fibonacci;
}

struct Shape {
  __device__ virtual unsigned area(unsigned side) const = 0;
};
struct Square final : Shape {
  __device__ unsigned area(unsigned side) const override { return side * side; }
};
struct Triangle final : Shape {
  __device__ unsigned area(unsigned side) const override { return side * side / 2; }
};

__global__ void make_shapes(uint64_t* room) {
  threadIdx.x == 0 ? void(new (room) Square) : void(new (room + 1) Triangle);
}

}  // namespace

TEST_CASE("a wave's lanes all read before any writes, however long each takes between") {
  const unsigned wave = on_each_device();
  const DeviceArray<unsigned> numbers(kBlocks * kThreads);
  std::vector<unsigned> start(kBlocks * kThreads), expected;
  std::iota(start.begin(), start.end(), 1000);
  for (unsigned i = 0; i < start.size(); ++i) expected.push_back(steps_to_one(start[i - i % wave + (i + 33) % wave]));
  OK(hipMemcpy(numbers.data(), start.data(), start.size() * sizeof start[0], hipMemcpyHostToDevice));
  rotate_steps<<<kBlocks, kThreads>>>(numbers.data());
  CHECK(numbers.read() == expected);
}

TEST_CASE("a wave scans in shared memory with no barrier") {
  const unsigned wave = on_each_device();
  check_threads(
      kBlocks, kThreads,
      [](unsigned i) {
        __shared__ unsigned shared[kThreads];
        volatile unsigned* own = &shared[threadIdx.x];
        *own = i;
        for (unsigned step = 1; step < unsigned(warpSize); step *= 2)
          if (threadIdx.x % warpSize >= step) *own = *own + *(own - step);
        return *own;
      },
      [&](unsigned i) { return (i % wave + 1) * (2 * i - i % wave) / 2; });
}

TEST_CASE("a loop on a vote runs as long as any lane wants it to") {
  const unsigned wave = on_each_device();
  check_threads(
      kBlocks, kThreads,
      [](unsigned i) {
        unsigned turns = 0;
        for (unsigned number = i; __any(number > 1); ++turns)
          if (number > 1) number = number % 2 == 0 ? number / 2 : 3 * number + 1;
        return turns;
      },
      [&](unsigned i) {
        unsigned most = 0;
        for (unsigned lane = 0; lane < wave; ++lane) most = std::max(most, steps_to_one(i - i % wave + lane));
        return most;
      });
}

TEST_CASE("a kernel calls functions and methods that another has chosen, and they recurse") {
  on_each_device();
  const DeviceArray<Function> chosen(kThreads);
  choose_functions<<<1, kThreads>>>(chosen.data());
  check_threads(
      1, kThreads, [functions = chosen.data()](unsigned i) { return functions[i](i % 11); },
      [](unsigned i) {
        return (i % 3 == 0 ? doubled : i % 3 == 1 ? squared : fibonacci)(i % 11);
      });

  const DeviceArray<uint64_t> room(2);
  make_shapes<<<1, 2>>>(room.data());
  check_threads(
      1, kThreads,
      [shapes = room.data()](unsigned i) { return reinterpret_cast<const Shape*>(shapes + i % 2)->area(i); },
      [](unsigned i) { return i * i / (1 + i % 2); });
}

TEST_CASE("wide accesses work at any address") {
  on_each_device();
  constexpr unsigned kStride = 17;
  const DeviceArray<unsigned char> bytes(kThreads * kStride);
  check_threads(
      1, kThreads,
      [global = bytes.data()](unsigned i) {
        __shared__ unsigned char shared[kThreads * kStride];
        uint64_t pair[2] = {noise(i), noise(i + kThreads)};
        __builtin_memcpy(global + i * kStride, pair, sizeof pair);
        __syncthreads();
        __builtin_memcpy(shared + i * kStride, global + (kThreads - 1 - i) * kStride, sizeof pair);
        __syncthreads();
        __builtin_memcpy(pair, shared + (i + 1) % kThreads * kStride, sizeof pair);
        return pair[0] - pair[1];
      },
      [](unsigned i) -> uint64_t {
        const unsigned source = kThreads - 1 - (i + 1) % kThreads;
        return noise(source) - noise(source + kThreads);
      });
}
