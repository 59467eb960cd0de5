// What the host does for kernels: printf, assert and the heap.
#include <algorithm>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>
#include <sstream>

#include "device/harness.h"
#include "support/machine.h"
#include "support/output.h"

using Catch::Matchers::ContainsSubstring;

#define EVERY_CONVERSION                                                                                              \
  "%d %+5hhd %-7hu| %#llx %zu %08.3f %.2e %g %a %c %s %10.3s|%*.*f %p 100%% %s\n", -42, static_cast<signed char>(-3), \
      static_cast<unsigned short>(65535), 1ull << 40, size_t{7}, 3.14159f, -1e100, 0.5, 0.1, 'x', "eight ch",         \
      "cut short", -9, 2, 2.5, reinterpret_cast<void*>(0xf00),                                                        \
      "a string that is longer than the fifty-six bytes of one packet"

TEST_CASE("printf formats as the host's does, and returns the length") {
  needs_machine("atomics");
  on_each_device();
  char expected[300];
  const int length = std::snprintf(expected, sizeof(expected), EVERY_CONVERSION);
  std::vector<int> returned;
  CHECK(output_of(stdout, [&] {
          returned = in_threads<int>(1, 1, [] __device__(unsigned) { return printf(EVERY_CONVERSION); });
        }) == expected);
  CHECK(returned[0] == length);
}

TEST_CASE("printf survives a malformed format") {
  needs_machine("atomics");
  on_each_device();
#pragma clang diagnostic ignored "-Wformat"
  CHECK(output_of(stdout, [] {
          in_threads<int>(1, 1, [] __device__(unsigned i) { return printf("%y %n%d %s|%", &i, 5); });
        }) == "%y 5 |%");
}

TEST_CASE("every thread's line arrives whole") {
  needs_machine("atomics");
  on_each_device();
  const std::string text = output_of(stdout, [] {
    in_threads<int>(3, 100, [] __device__(unsigned i) { return printf("<%s %u>\n", i % 2 ? "odd" : "even", i); });
  });
  CHECK(std::ranges::count(text, '\n') == 300);
  for (unsigned i = 0; i < 300; ++i) {
    REQUIRE_THAT(text, ContainsSubstring((i % 2 ? "<odd " : "<even ") + std::to_string(i) + ">\n"));
  }
}

__global__ void print_a_line_a_wave(unsigned kernel) {
  if (threadIdx.x % 64 == 0) printf("%u %u %u\n", kernel, blockIdx.x, threadIdx.x);
}

TEST_CASE("kernels that print at once, with more waves than the GPU holds, lose no line") {
  constexpr unsigned kKernels = 9, kBlocks = 32, kThreads = 256;
  needs_machine("atomics");
  std::vector<hipStream_t> streams(kKernels);
  for (hipStream_t& stream : streams) REQUIRE(hipStreamCreate(&stream) == hipSuccess);
  std::istringstream text(output_of(stdout, [&] {
    for (unsigned kernel = 0; kernel < kKernels; ++kernel)
      print_a_line_a_wave<<<kBlocks, kThreads, 0, streams[kernel]>>>(kernel);
    REQUIRE(hipDeviceSynchronize() == hipSuccess);
  }));
  std::set<std::string> lines;
  for (std::string line; std::getline(text, line);) CHECK(lines.insert(line).second);
  CHECK(lines.size() == kKernels * kBlocks * kThreads / 64);
  for (hipStream_t stream : streams) REQUIRE(hipStreamDestroy(stream) == hipSuccess);
}

TEST_CASE("the heap gives distinct memory that outlives the kernel") {
  needs_machine("atomics");
  on_each_device();
  // Both sides of 3 KiB, where the allocator stops using slabs.
  constexpr auto words_for = [](unsigned i) { return i % 16 ? 1 + i % 3 * 20 : 2000; };
  const DeviceArray<unsigned*> objects(128);
  in_threads<int>(2, 64, [=, objects = objects.data()] __device__(unsigned i) {
    objects[i] = new unsigned[words_for(i)];
    for (unsigned word = 0; word < words_for(i); ++word) objects[i][word] = i;
    return 0;
  });
  const auto count_and_free = [=, objects = objects.data()] __device__(unsigned i) {
    unsigned intact = 0;
    for (unsigned word = 0; word < words_for(i); ++word) intact += objects[i][word] == i;
    delete[] objects[i];
    return intact;
  };
  check_threads(2, 64, count_and_free, words_for);
}

TEST_CASE("malloc gives null for more than the device has") {
  needs_machine("atomics");
  CHECK(in_threads<void*>(1, 1, [] __device__(unsigned) { return malloc(size_t{1} << 60); })[0] == nullptr);
}

__global__ void insist(unsigned limit) { assert(threadIdx.x < limit); }
__global__ void sample(float* texel) { *texel = tex2D<float>(nullptr, 0.0f, 0.0f); }

// These two leave the process's devices faulted, so they rely on having a process each.
TEST_CASE("a failed assert says where, and fails the launch") {
  needs_machine("atomics");
  insist<<<1, 4>>>(4);
  OK(hipDeviceSynchronize());
  hipError_t result = hipSuccess;
  const std::string said = output_of(stderr, [&] {
    insist<<<1, 4>>>(3);
    result = hipDeviceSynchronize();
  });
  CHECK(result != hipSuccess);
  CHECK_THAT(said,
             ContainsSubstring("services_test.hip:") &&
                 ContainsSubstring("void insist(unsigned int): Device-side assertion `threadIdx.x < limit' failed."));
}

TEST_CASE("a texture read is refused by name on a GPU without texture units") {
  needs_machine("atomics");
  int has_images = 0;
  OK(hipDeviceGetAttribute(&has_images, hipDeviceAttributeImageSupport, 0));
  if (has_images) SKIP("it has them");
  const std::string said = output_of(stderr, [] {
    sample<<<1, 1>>>(nullptr);
    (void)hipDeviceSynchronize();
  });
  CHECK_THAT(said, ContainsSubstring("tex2D: this GPU has no instruction for it"));
}
