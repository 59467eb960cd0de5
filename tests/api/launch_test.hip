// Every form of launch, and the attributes and occupancy of kernels. The devices are a gfx942 and a gfx1100.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>

#include <numeric>
#include <utility>

#include "support/gate.h"
#include "support/machine.h"

namespace {

__global__ void add(int* total, char factor, double step) { atomicAdd(total, static_cast<int>(factor * step)); }

struct Large {
  int words[1022];
};
__global__ void sum_words(int* total, Large large) { atomicAdd(total, large.words[threadIdx.x]); }

__global__ void report_shape(unsigned* shape) {
  if (blockIdx.x + 1 != gridDim.x || blockIdx.y + 1 != gridDim.y || blockIdx.z + 1 != gridDim.z) return;
  const unsigned values[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  for (int index = 0; index < 6; ++index) shape[index] = values[index];
}

__global__ void reverse_through_shared(int* values, int count) {
  __shared__ int bias[64];
  extern __shared__ int copy[];
  bias[threadIdx.x] = threadIdx.x;
  for (int index = threadIdx.x; index < count; index += 64) copy[index] = index;
  __syncthreads();
  values[threadIdx.x] = copy[count - 1 - threadIdx.x] + bias[63 - threadIdx.x];
}

__device__ __noinline__ int sum_down(int from) {
  volatile int frame[16] = {from};
  return from == 0 ? 0 : sum_down(from - 1) + frame[0];
}
__global__ void recurse(int* totals, int depth) { totals[threadIdx.x] = sum_down(depth + threadIdx.x); }

__global__ void __launch_bounds__(128) bounded() {}

// Naming a register makes the kernel need all up to it.
__global__ void __launch_bounds__(256) hungry() { asm volatile("" ::: "v199"); }

// Each block sees that all have arrived.
__global__ void meet_in_grid(int* counts) {
  atomicAdd(&counts[0], 1);
  cooperative_groups::this_grid().sync();
  if (atomicAdd(&counts[0], 0) == static_cast<int>(gridDim.x)) atomicAdd(&counts[1], 1);
}

__global__ void meet_across_devices(int* counts) {
  const auto grids = cooperative_groups::this_multi_grid();
  atomicAdd_system(&counts[0], 1);
  grids.sync();
  if (atomicAdd_system(&counts[0], 0) == static_cast<int>(grids.size())) atomicAdd_system(&counts[1], 1);
}

template <class Kernel>
void* address_of(Kernel* kernel) {
  return reinterpret_cast<void*>(kernel);
}

template <class Kernel>
hipFunction_t function_of(Kernel* kernel) {
  hipFunction_t function = nullptr;
  OK(hipGetFuncBySymbol(&function, address_of(kernel)));
  return function;
}

template <class Kernel>
int resident(Kernel* kernel, int threads, size_t shared_bytes = 0) {
  int blocks = -1;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes));
  return blocks;
}

int compute_units() {
  int count = 0;
  OK(hipDeviceGetAttribute(&count, hipDeviceAttributeMultiprocessorCount, 0));
  return count;
}

// Arguments for add(), in both forms, with which each thread adds one.
struct AddingOne {
  // The threads that have run since the last call.
  int threads() const {
    OK(hipDeviceSynchronize());
    return __atomic_exchange_n(total.data(), 0, __ATOMIC_RELAXED);
  }

  HostArray<int> total{1};
  struct {
    int* total;
    char factor = 4;
    double step = 0.25;
  } packed = {total.data()};
  size_t size = sizeof(packed);
  void* arguments[3] = {&packed.total, &packed.factor, &packed.step};
  void* extra[5] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                    HIP_LAUNCH_PARAM_END};
};

}  // namespace

TEST_CASE_METHOD(AddingOne, "Every form of launch runs its grid") {
  const OwnedStream stream;
  hipFunction_t function = function_of(add);
  OK(hipLaunchKernel(address_of(add), {2, 3}, {1, 2, 3}, arguments, 0, stream));
  CHECK(threads() == 36);
  OK(hipLaunchKernel_spt(address_of(add), 2, 3, arguments, 0, nullptr));
  CHECK(threads() == 6);
  OK(hipModuleLaunchKernel(function, 1, 2, 1, 5, 1, 1, 0, stream, arguments, nullptr));
  CHECK(threads() == 10);
  OK(hipModuleLaunchKernel(function, 1, 1, 2, 7, 1, 1, 0, stream, nullptr, extra));
  CHECK(threads() == 14);
  OK(hipExtModuleLaunchKernel(function, 96, 2, 1, 32, 1, 1, 0, stream, nullptr, extra));
  CHECK(threads() == 192);
  OK(hipHccModuleLaunchKernel(function, 5, 1, 1, 64, 1, 1, 0, stream, arguments, nullptr));
  CHECK(threads() == 5);

  const hipLaunchConfig_t config = {.gridDim = 3, .blockDim = 5, .stream = stream};
  OK(hipLaunchKernelExC(&config, address_of(add), arguments));
  OK(hipLaunchKernelEx(&config, add, total.data(), 2, 1));
  CHECK(threads() == 15 + 30);
  const HIP_LAUNCH_CONFIG driver_config = {2, 1, 1, 4, 2, 1, 0, stream};
  OK(hipDrvLaunchKernelEx(&driver_config, function, nullptr, extra));
  CHECK(threads() == 16);

  OK(hipConfigureCall(3, 3, 0, stream));
  OK(hipSetupArgument(&packed.step, 8, 16));
  OK(hipSetupArgument(&packed.factor, 1, 8));
  OK(hipSetupArgument(&packed.total, 8, 0));
  OK(hipLaunchByPtr(address_of(add)));
  CHECK(threads() == 9);
  CHECK(hipLaunchByPtr(address_of(add)) == hipErrorMissingConfiguration);
}

TEST_CASE_METHOD(AddingOne, "Arguments are copied at the launch, and events bracket an extended one") {
  const OwnedStream stream;
  const OwnedEvent start, stop;
  const Gate gate;
  gate.hold(stream);
  OK(hipExtLaunchKernel(address_of(add), 1, 8, arguments, 0, stream, start, stop, 0));
  packed.factor = 0;
  CHECK(hipEventQuery(start) == hipErrorNotReady);
  gate.open();
  OK(hipEventSynchronize(stop));
  CHECK(total[0] == 8);
  float milliseconds = -1;
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  CHECK(milliseconds >= 0);
}

TEST_CASE_METHOD(AddingOne, "A bad launch is refused, and the next one works") {
  hipFunction_t function = function_of(add);
  const auto launch = [&](dim3 grid, dim3 block, size_t shared_bytes = 0) {
    return hipLaunchKernel(address_of(add), grid, block, arguments, shared_bytes, nullptr);
  };
  CHECK(launch({1, 0}, 1) == hipErrorInvalidConfiguration);
  CHECK(launch(1, {1, 1, 0}) == hipErrorInvalidConfiguration);
  CHECK(launch(1, 1025) == hipErrorInvalidConfiguration);
  CHECK(launch(1, {16, 16, 16}) == hipErrorInvalidConfiguration);
  CHECK(launch(1, {65536, 65536}) == hipErrorInvalidConfiguration);
  CHECK(launch(1 << 30, 1024) == hipErrorInvalidConfiguration);
  CHECK(launch(1, 1, 65537) == hipErrorInvalidValue);
  CHECK(hipLaunchKernel(address_of(bounded), 1, 129, nullptr) == hipErrorLaunchFailure);
  CHECK(hipLaunchKernel(address_of(add), 1, 1, nullptr) == hipErrorInvalidValue);
  CHECK(hipLaunchKernel(nullptr, 1, 1, arguments) == hipErrorInvalidDeviceFunction);
  CHECK(hipLaunchKernel(address_of(compute_units), 1, 1, arguments) == hipErrorInvalidDeviceFunction);
  CHECK(hipModuleLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) == hipErrorInvalidHandle);
  CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra) == hipErrorInvalidValue);
  CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra + 4) == hipErrorInvalidValue);
  CHECK(hipModuleLaunchKernel(function, 1, 65537, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) == hipErrorInvalidValue);
  add<<<1, 2000>>>(total.data(), 1, 1);
  CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
  OK(launch(1, 1024));
  CHECK(threads() == 1024);
}

TEST_CASE_METHOD(AddingOne, "Each family of launch calls has its own code for a bad shape or stream") {
  hipFunction_t function = function_of(add);
  for (const auto [grid, block] : {std::pair(0U, 1U), std::pair(1U, 0U), std::pair(1U, 1025U)}) {
    CAPTURE(grid, block);
    CHECK(hipExtLaunchKernel(address_of(add), grid, block, arguments, 0, nullptr, nullptr, nullptr, 0) ==
          hipErrorInvalidConfiguration);
    CHECK(hipLaunchCooperativeKernel(add, grid, block, arguments, 0, nullptr) == hipErrorInvalidConfiguration);
    const HIP_LAUNCH_CONFIG config = {grid, 1, 1, block, 1, 1};
    CHECK(hipDrvLaunchKernelEx(&config, function, arguments, nullptr) == hipErrorInvalidConfiguration);
    CHECK(hipModuleLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, nullptr, arguments, nullptr) ==
          hipErrorInvalidValue);
    CHECK(hipModuleLaunchCooperativeKernel(function, grid, 1, 1, block, 1, 1, 0, nullptr, arguments) ==
          hipErrorInvalidValue);
    CHECK(hipExtModuleLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, nullptr, arguments, nullptr) ==
          (grid == 0 ? hipErrorInvalidValue : hipErrorInvalidConfiguration));
  }
  CHECK(hipLaunchCooperativeKernel(add, 1, 1, arguments, 65537, nullptr) == hipErrorCooperativeLaunchTooLarge);
  CHECK(hipModuleLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 65537, nullptr, arguments) ==
        hipErrorInvalidValue);

  hipStream_t dead = nullptr;
  OK(hipStreamCreate(&dead));
  OK(hipStreamDestroy(dead));
  CHECK(hipLaunchKernel(address_of(add), 1, 1, arguments, 0, dead) == hipErrorInvalidValue);
  CHECK(hipLaunchCooperativeKernel(add, 1, 1, arguments, 0, dead) == hipErrorInvalidValue);
  CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, dead, arguments, nullptr) == hipErrorContextIsDestroyed);
  CHECK(threads() == 0);
}

TEST_CASE_METHOD(AddingOne, "A launch may not ask for what its kernel or its device lacks") {
  hipFunction_t function = function_of(add);
  CHECK(hipExtModuleLaunchKernel(function, 64, 3, 1, 32, 2, 1, 0, nullptr, arguments, nullptr) == hipErrorInvalidValue);

  const hipExtDynDataPrefetchConfig regions = {.numRegions = 1};
  hipLaunchAttribute prefetch = {.id = hipLaunchAttributeExtDynDataPrefetch};
  const hipLaunchConfig_t config = {.gridDim = 2, .blockDim = 1, .attrs = &prefetch, .numAttrs = 1};
  prefetch.value.dynDataPrefetch = nullptr;
  CHECK(hipLaunchKernelExC(&config, address_of(add), arguments) == hipErrorInvalidValue);
  prefetch.value.dynDataPrefetch = &regions;
  CHECK(hipLaunchKernelExC(&config, address_of(add), arguments) == hipErrorNotSupported);

  OK(hipFuncSetAttribute(address_of(add), hipFuncAttributeRequiredClusterWidth, 2));
  CHECK(hipLaunchKernel(address_of(add), 2, 1, arguments) == hipErrorInvalidClusterSize);
  OK(hipFuncSetAttribute(address_of(add), hipFuncAttributeRequiredClusterWidth, 1));
  OK(hipLaunchKernel(address_of(add), 2, 1, arguments));
  CHECK(threads() == 2);
}

TEST_CASE("A kernel gets its shape, 4 KiB of arguments, all the shared memory and a deep stack") {
  for (const int device : {0, 1}) {
    OK(hipSetDevice(device));
    const DeviceArray<unsigned> shape(6);
    report_shape<<<dim3(2, 3, 4), dim3(5, 6, 7)>>>(shape.data());
    CHECK(shape.read() == std::vector<unsigned>{2, 3, 4, 5, 6, 7});

    const DeviceArray<int> values(64);
    Large large = {};
    std::iota(std::begin(large.words), std::end(large.words), 1);
    sum_words<<<1, 1022>>>(values.data(), large);
    CHECK(values.read()[0] == 1022 * 1023 / 2);

    constexpr int kWords = (65536 - 256) / 4;
    reverse_through_shared<<<1, 64, 4 * kWords>>>(values.data(), kWords);
    CHECK(values.read()[3] == kWords - 4 + 60);
    OK(hipGetLastError());
    reverse_through_shared<<<1, 64, 4 * kWords + 1>>>(values.data(), kWords);
    CHECK(hipGetLastError() == hipErrorInvalidValue);

    OK(hipDeviceSetLimit(hipLimitStackSize, 32768));
    recurse<<<1, 64>>>(values.data(), 137);
    CHECK(values.read()[63] == 200 * 201 / 2);
  }
}

TEST_CASE("A cooperative grid may fill the device and no more") {
  const HostArray<int> counts(2);
  int* data = counts.data();
  void* arguments[] = {&data};
  const int blocks = compute_units() * resident(meet_in_grid, 1, 32768);
  const auto met = [&](hipError_t launched) {
    OK(launched);
    OK(hipDeviceSynchronize());
    const int count = counts[1];
    counts[0] = 0;
    counts[1] = 0;
    return count;
  };
  CHECK(met(hipLaunchCooperativeKernel(meet_in_grid, blocks, 1, arguments, 32768, nullptr)) == blocks);
  CHECK(met(hipLaunchCooperativeKernel_spt(address_of(meet_in_grid), 2, 1, arguments, 0, nullptr)) == 2);
  CHECK(met(hipModuleLaunchCooperativeKernel(function_of(meet_in_grid), 3, 1, 1, 1, 1, 1, 0, nullptr, arguments)) == 3);
  hipLaunchAttribute cooperative = {.id = hipLaunchAttributeCooperative};
  cooperative.value.cooperative = 1;
  const hipLaunchConfig_t config = {.gridDim = 5, .blockDim = 1, .attrs = &cooperative, .numAttrs = 1};
  CHECK(met(hipLaunchKernelEx(&config, meet_in_grid, data)) == 5);
  CHECK(hipLaunchCooperativeKernel(meet_in_grid, blocks + 1, 1, arguments, 32768, nullptr) ==
        hipErrorCooperativeLaunchTooLarge);
}

TEST_CASE("One call launches on several devices") {
  needs_machine("atomics");
  AddingOne adding;
  const OwnedStream first;
  hipFunction_t first_function = function_of(meet_across_devices);
  OK(hipSetDevice(1));
  const OwnedStream second;
  hipLaunchParams plain[] = {{address_of(add), 1, 3, adding.arguments, 0, first},
                             {address_of(bounded), 1, 1, nullptr, 0, second}};
  OK(hipExtLaunchMultiKernelMultiDevice(plain, 2, 0));
  CHECK(adding.threads() == 3);  // each stream waits for the other's kernel too

  const HostArray<int> counts(4);
  int* data = counts.data();
  void* counting[] = {&data};
  void* const kernel = address_of(meet_across_devices);
  hipLaunchParams launches[] = {{kernel, 2, 3, counting, 0, first}, {kernel, 2, 3, counting, 0, second}};
  OK(hipLaunchCooperativeKernelMultiDevice(launches, 2, 0));
  data += 2;
  hipFunctionLaunchParams by_function[] = {{first_function, 1, 1, 1, 2, 1, 1, 0, first, counting},
                                           {function_of(meet_across_devices), 1, 1, 1, 2, 1, 1, 0, second, counting}};
  OK(hipModuleLaunchCooperativeKernelMultiDevice(by_function, 2, 0));
  OK(hipStreamSynchronize(first));
  CHECK(counts[1] == 12);
  CHECK(counts[3] == 4);

  CHECK(hipLaunchCooperativeKernelMultiDevice(launches, 0, 0) == hipErrorInvalidValue);
  CHECK(hipLaunchCooperativeKernelMultiDevice(launches, 3, 0) == hipErrorInvalidDevice);
  for (const hipLaunchParams& unlike : {hipLaunchParams{address_of(meet_in_grid), 2, 3, counting, 0, second},
                                        {kernel, 1, 3, counting, 0, second},
                                        {kernel, 2, 1, counting, 0, second},
                                        {kernel, 2, 3, counting, 64, second}}) {
    hipLaunchParams pair[] = {launches[0], unlike};
    CHECK(hipLaunchCooperativeKernelMultiDevice(pair, 2, 0) == hipErrorInvalidValue);
  }
  by_function[1].function = first_function;
  CHECK(hipModuleLaunchCooperativeKernelMultiDevice(by_function, 2, 0) == hipErrorInvalidDevice);
  launches[1].stream = first;
  CHECK(hipLaunchCooperativeKernelMultiDevice(launches, 2, 0) == hipErrorInvalidDevice);
  launches[1].stream = nullptr;
  CHECK(hipLaunchCooperativeKernelMultiDevice(launches, 2, 0) == hipErrorInvalidHandle);
}

TEST_CASE("A kernel's attributes are its own") {
  hipFuncAttributes attributes = {};
  OK(hipFuncGetAttributes(&attributes, address_of(hungry)));
  CHECK(attributes.numRegs == 200);
  CHECK(attributes.maxThreadsPerBlock == 256);
  const void* const kernel = address_of(reverse_through_shared);
  OK(hipFuncSetCacheConfig(kernel, hipFuncCachePreferShared));
  OK(hipFuncGetAttributes(&attributes, kernel));
  CHECK(attributes.preferredShmemCarveout == 100);
  OK(hipFuncSetAttribute(kernel, hipFuncAttributePreferredSharedMemoryCarveout, 50));
  OK(hipFuncSetSharedMemConfig(kernel, hipSharedMemBankSizeFourByte));
  OK(hipFuncGetAttributes(&attributes, kernel));
  CHECK(attributes.sharedSizeBytes == 256);
  CHECK(attributes.maxDynamicSharedSizeBytes == 65536 - 256);
  CHECK(attributes.preferredShmemCarveout == 50);
  CHECK(std::string(hipKernelNameRefByPtr(kernel, nullptr)).find("reverse_through_shared") != std::string::npos);
  OK(hipFuncSetAttribute(kernel, hipFuncAttributeMax, 1));
  CHECK(hipFuncSetCacheConfig(nullptr, hipFuncCachePreferShared) == hipErrorInvalidDeviceFunction);
}

TEST_CASE("Preferences for caches and banks change neither occupancy nor what a launch may use") {
  constexpr int kWords = (65536 - 256) / 4;
  OK(hipDeviceSetCacheConfig(hipFuncCachePreferL1));
  OK(hipDeviceSetSharedMemConfig(hipSharedMemBankSizeEightByte));
  OK(hipFuncSetCacheConfig(address_of(reverse_through_shared), hipFuncCachePreferL1));
  OK(hipFuncSetSharedMemConfig(address_of(reverse_through_shared), hipSharedMemBankSizeEightByte));
  CHECK(resident(reverse_through_shared, 64, 16384 - 256) == 4);
  const DeviceArray<int> values(64);
  reverse_through_shared<<<1, 64, 4 * kWords>>>(values.data(), kWords);
  CHECK(values.read()[3] == kWords - 4 + 60);
}

// A gfx942's compute unit has 64 KiB of shared memory and 4 SIMDs, each with 8 waves and 512 registers for a lane.
TEST_CASE("Occupancy follows waves, registers and shared memory") {
  CHECK(resident(add, 256) == 8);
  CHECK(resident(add, 257) == 6);
  CHECK(resident(hungry, 256) == 2);
  CHECK(resident(bounded, 256) == 0);
  CHECK(resident(reverse_through_shared, 64, 16384 - 256) == 4);
  CHECK(resident(reverse_through_shared, 64, 16384) == 3);
  CHECK(resident(add, 64, 65537) == 0);

  int grid = 0, block = 0, blocks = 0;
  hipFunction_t function = function_of(hungry);
  OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, add));
  CHECK(std::pair(grid, block) == std::pair(2 * compute_units(), 1024));
  OK(hipModuleOccupancyMaxPotentialBlockSize(&grid, &block, function, 0, 0));
  CHECK(std::pair(grid, block) == std::pair(2 * compute_units(), 256));
  OK(hipModuleOccupancyMaxPotentialBlockSizeWithFlags(&grid, &block, function, 0, 192, hipOccupancyDefault));
  CHECK(block == 128);
  OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, 64, 0));
  CHECK(blocks == 8);
  OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, function, 128, 0, hipOccupancyDefault));
  CHECK(blocks == 4);
  CHECK(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, add, 64, 0, 2) == hipErrorInvalidValue);

  size_t spare = 0;
  OK(hipOccupancyAvailableDynamicSMemPerBlock(&spare, reverse_through_shared, 4, 64));
  CHECK(spare == 16384 - 256);
  const hipLaunchConfig_t config = {.gridDim = 1, .blockDim = 256};
  OK(hipOccupancyMaxActiveClusters(&blocks, address_of(hungry), &config));
  CHECK(blocks == 2 * compute_units());
  OK(hipOccupancyMaxPotentialClusterSize(&blocks, address_of(hungry), &config));
  CHECK(blocks == 1);

  // A gfx1100's SIMD has 1536 registers for a lane, which waves take 24 at a time.
  OK(hipSetDevice(1));
  int simds = 0;
  OK(hipDeviceGetAttribute(&simds, hipDeviceAttributeMaxThreadsPerMultiProcessor, 1));
  simds /= 16 * 32;
  CHECK(resident(hungry, 32) == 7 * simds);
}
