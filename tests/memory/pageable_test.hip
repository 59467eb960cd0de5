// GPUs that retry page faults (XNACK), and so reach the program's ordinary memory.
#include <hip/hip_runtime.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string>

#include <catch2/generators/catch_generators.hpp>
#include "memory/bytes.h"
#include "support/machine.h"
#include "support/process.h"

namespace {

__global__ void double_all(int* values, size_t count) {
  if (const size_t index = blockIdx.x * blockDim.x + threadIdx.x; index < count) values[index] *= 2;
}

void double_on_gpu(int* values, size_t count) { double_all<<<count / 256 + 1, 256>>>(values, count); }

void choose(const char* gpus, const char* hsa_xnack = "") {
  setenv("COXA_GPU", gpus, 1);
  setenv("HSA_XNACK", hsa_xnack, 1);
}

}  // namespace

TEST_CASE("XNACK is on if COXA_GPU or HSA_XNACK asks for it, and every GPU has it") {
  const auto [gpus, setting, on] = GENERATE(table<const char*, const char*, bool>({{"gfx942", "", false},
                                                                                   {"gfx942", "1", true},
                                                                                   {"gfx942:xnack+,gfx90a", "", true},
                                                                                   {"gfx942:xnack+", "0", false},
                                                                                   {"gfx942,gfx1100", "1", false}}));
  CAPTURE(gpus, setting);
  CHECK(in_child([&] {
          choose(gpus, setting);
          hipDeviceProp_t properties = {};
          OK(hipGetDeviceProperties(&properties, 0));
          REQUIRE(properties.pageableMemoryAccess == on);
          REQUIRE(std::string(properties.gcnArchName).ends_with(on ? "xnack+" : "xnack-"));
          int on_stack = 21;
          double_on_gpu(&on_stack, 1);
          REQUIRE(hipDeviceSynchronize() == (on ? hipSuccess : hipErrorIllegalAddress));
          return on_stack;
        }) == (on ? 42 : 21));
}

TEST_CASE("with XNACK kernels use pageable memory up to its last byte, and copies of it keep their order") {
  choose("gfx942:xnack+");
  constexpr size_t kBytes = kMiB, kPage = 4 * kKiB, kCount = kBytes / sizeof(int) - 3;
  auto* const pages =
      static_cast<char*>(mmap(nullptr, kBytes + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(pages + kBytes, kPage, PROT_NONE) == 0);
  int* const values = reinterpret_cast<int*>(pages + kBytes) - kCount;
  std::iota(values, values + kCount, 0);
  const DeviceArray<int> last(1);
  for (int round = 0; round < 4; ++round) double_on_gpu(values, kCount);
  OK(hipMemcpyAsync(last.data(), values + kCount - 1, sizeof(int), hipMemcpyHostToDevice));
  CHECK(last.read()[0] == 16 * (kCount - 1));
  CHECK(std::all_of(values, values + kCount, [&](const int& value) { return value == 16 * (&value - values); }));

  double_on_gpu(values, kCount + 1);
  CHECK(hipDeviceSynchronize() == hipErrorIllegalAddress);
}

TEST_CASE("with XNACK a kernel still faults on another device's memory") {
  choose("gfx942:xnack+,gfx942");
  needs_machine("large-bar");
  const DeviceArray<int> others(1);
  OK(hipSetDevice(1));
  double_on_gpu(others.data(), 1);
  CHECK(hipDeviceSynchronize() == hipErrorIllegalAddress);
}

TEST_CASE("with XNACK pageable memory takes advice, prefetches and discards") {
  choose("gfx942:xnack+");
  std::vector<int> values(16 * kKiB, 4);
  const OwnedStream stream;
  void* start = values.data();
  size_t bytes = values.size() * sizeof(int);
  const auto attribute = [&](hipMemRangeAttribute which) {
    int value = -9;
    OK(hipMemRangeGetAttribute(&value, sizeof(value), which, start, bytes));
    return value;
  };
  OK(hipMemAdvise(start, bytes, hipMemAdviseSetReadMostly, 0));
  OK(hipMemPrefetchAsync(start, bytes, 0, stream));
  OK(hipStreamSynchronize(stream));
  CHECK((attribute(hipMemRangeAttributeReadMostly) == 1 && attribute(hipMemRangeAttributeLastPrefetchLocation) == 0));
  CHECK(hipMemAdvise(reinterpret_cast<void*>(4096), 1, hipMemAdviseSetReadMostly, 0) == hipErrorInvalidValue);

  // A discard is a hint, which memory that cannot migrate may ignore.
  const DeviceArray<int> on_device(values.size());
  void* ranges[] = {start, on_device.data()};
  size_t sizes[] = {bytes, bytes};
  OK(hipMemDiscardBatchAsync(ranges, sizes, 2, 0, stream));
  OK(hipStreamSynchronize(stream));
  CHECK(values[values.size() / 2] == 0);
}
