// The global wave sync unit, on every target and in both engines.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

using Catch::Matchers::ContainsSubstring;

Machine machine_with(const char* engine) {
  setenv("COXA_ENGINE", engine, 1);
  return Machine("gfx90a,gfx942,gfx1100");
}

void check_barrier(const Machine& machine) {
  constexpr int kGroups = 24, kRounds = 10;
  for (const Agent& gpu : machine.gpus) {
    const Kernels kernels(machine, gpu);
    const Queue queue(gpu, HSA_QUEUE_TYPE_COOPERATIVE);
    int* words = machine.shared();
    std::iota(words, words + kGroups, 0);
    queue.submit(kernels.packet("set_barrier", {.n = kGroups - 1}));
    REQUIRE(queue.submit(kernels.packet("rotate", {.out = words, .n = kGroups}, 128 * kGroups, 128)).wait());
    for (int group = 0; group < kGroups; ++group) CHECK(words[group] == (group + kRounds) % kGroups);
  }
}

void check_semaphore(const Machine& machine) {
  constexpr int kWaves = 12;
  for (const Agent& gpu : machine.gpus) {
    const Kernels kernels(machine, gpu);
    const Queue queue(gpu, HSA_QUEUE_TYPE_COOPERATIVE);
    int* words = machine.shared();
    const volatile int* counts = words;
    const auto lets_pass = [&](const char* kernel, int n, int passed) {
      auto packet = kernels.packet(kernel, {.n = n});
      packet.header &= ~kBarrierBit;
      REQUIRE(queue.submit(packet).wait());
      CHECK(eventually([&] { return counts[0] == kWaves && counts[1] >= passed; }));
      give_gpu_time();
      CHECK(counts[1] == passed);
    };
    queue.submit(kernels.packet("set_semaphore", {.n = 2}));
    const Signal done = queue.submit(kernels.packet("acquire", {words}, kWaves, 1));
    lets_pass("nothing", 0, 2);
    lets_pass("release_one", 0, 3);
    lets_pass("release_some", 4, 7);
    lets_pass("release_all", 0, kWaves);
    REQUIRE(done.wait());

    // Releases that no wave awaits are kept.
    queue.submit(kernels.packet("release_some", {.n = 3}));
    CHECK(queue.submit(kernels.packet("acquire", {words}, 3, 1)).wait());
  }
}

void check_faults(const Machine& machine) {
  const auto packet = Kernels(machine, machine.gpu()).packet("rotate", {.out = machine.shared(), .n = 1});
  const Queue ordinary(machine.gpu());
  CHECK_THAT(capture_stderr([&] {
               ordinary.submit(packet);
               eventually([&] { return ordinary.error != HSA_STATUS_SUCCESS; });
             }),
             ContainsSubstring("kernel \"rotate\"") && ContainsSubstring("only the cooperative queue"));
  CHECK(int{ordinary.error} == HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);

  CHECK_THAT(capture_stderr([&] {
               Queue(machine.gpu(), HSA_QUEUE_TYPE_COOPERATIVE).submit(packet);
               eventually([&] { return machine.fault.seen.load(); });
             }),
             ContainsSubstring("no ds_gws_init has set the count of global wave sync resource 0"));
  CHECK(machine.fault.seen);
}

void check_engine(const char* engine) {
  const Machine machine = machine_with(engine);
  check_semaphore(machine);
  check_barrier(machine);
}

}  // namespace

TEST_CASE("global wave sync: barriers and semaphores in the interpreter") { check_engine("interpreter"); }
TEST_CASE("global wave sync: barriers and semaphores in compiled code") { check_engine("jit"); }
TEST_CASE("global wave sync: misuse is a fault in the interpreter") { check_faults(machine_with("interpreter")); }
TEST_CASE("global wave sync: misuse is a fault in compiled code") { check_faults(machine_with("jit")); }

}  // namespace coxa::tests
