// How many workgroups are resident at once. The figures are worked out from the ISA manuals.
#include <hsa/amd_hsa_queue.h>

#include <catch2/catch_test_macros.hpp>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

struct Shape {
  const char* kernel = "stay";
  uint16_t threads = 64;
  uint32_t lds_bytes = 0;
  uint32_t private_bytes = 0;
};

int compute_units(const Agent& gpu) { return gpu.info<uint32_t>(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT); }

// Runs more workgroups than fit. `expected` is asked once some have started.
void check_resident(const Machine& machine, const Queue& queue, const Shape& shape,
                    const std::function<int()>& expected) {
  CAPTURE(shape.kernel, shape.threads, shape.lds_bytes);
  int* words = machine.shared();
  const volatile int& started = words[0];
  const int groups = 40 * compute_units(machine.gpu());
  auto packet =
      Kernels(machine, machine.gpu()).packet(shape.kernel, {words, words + 1}, groups * shape.threads, shape.threads);
  packet.group_segment_size = shape.lds_bytes;
  packet.private_segment_size = shape.private_bytes;
  const Signal done = queue.submit(packet);
  CHECK(eventually([&] { return started > 0 && started >= expected(); }));
  give_gpu_time();
  CHECK(int{started} == expected());
  __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
  REQUIRE(done.wait());
  CHECK(words[0] == groups);
}

void check_in_two_units(const Machine& machine, const Shape& shape, int workgroups) {
  check_resident(machine, Queue(machine.gpu()), shape, [&] { return workgroups * compute_units(machine.gpu()) / 2; });
}

}  // namespace

TEST_CASE("residency: a CDNA compute unit has 32 wave slots, 64 KiB of LDS and four files of registers") {
  const Machine machine("gfx90a");
  check_in_two_units(machine, {}, 2 * 32);
  check_in_two_units(machine, {.threads = 192}, 2 * 10);
  check_in_two_units(machine, {.lds_bytes = 13'000}, 2 * 4);                    // rounded up to 13 KiB
  check_in_two_units(machine, {.kernel = "stay_with_100_vectors"}, 2 * 4 * 4);  // 104 of 512
  check_in_two_units(machine, {.kernel = "stay_with_102_scalars"}, 2 * 4 * 7);  // 112 of 800
}

TEST_CASE("residency: an RDNA workgroup processor pools two compute units") {
  const Machine machine("gfx1100");
  check_in_two_units(machine, {}, 32);
  check_in_two_units(machine, {.threads = 96}, 21);
  check_in_two_units(machine, {.lds_bytes = 4'200}, 25);                         // 5 KiB of 128
  check_in_two_units(machine, {.kernel = "stay_with_100_vectors"}, 4 * 12 / 2);  // 120 of 1536
  check_in_two_units(machine, {.kernel = "stay_with_102_scalars"}, 32);
}

TEST_CASE("residency: all queues share the GPU's wave slots and LDS") {
  const Machine machine;
  const Kernels kernels(machine, machine.gpu());
  const int units = compute_units(machine.gpu());
  int* gate = machine.shared();
  std::vector<Signal> ends;
  const auto start = [&](int groups, uint32_t lds_bytes, int expected) {
    int* started = machine.shared();
    auto packet = kernels.packet("stay", {started, gate}, groups * 64);
    packet.group_segment_size = lds_bytes;
    ends.push_back(Queue(machine.gpu()).submit(packet));
    CHECK(eventually([&] { return __atomic_load_n(started, __ATOMIC_RELAXED) >= expected; }));
    give_gpu_time();
    CHECK(__atomic_load_n(started, __ATOMIC_RELAXED) == expected);
  };
  start(3 * units, 16 * 1024, 3 * units);
  start(3 * units, 16 * 1024, units);  // the last of the LDS
  start(1, 1024, 0);
  start(32 * units, 0, 28 * units);  // the last of the wave slots
  start(1, 0, 0);
  __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
  for (const Signal& end : ends) CHECK(end.wait());
}

TEST_CASE("residency: 200,000 workgroups get through a ticket lock") {
  constexpr int kGroups = 200'000;
  const Machine machine;
  int* served = machine.shared();
  const auto packet = Kernels(machine, machine.gpu()).packet("take_turns", {served, machine.shared()}, kGroups * 64);
  REQUIRE(Queue(machine.gpu()).submit(packet).wait());
  CHECK(*served == kGroups);
}

TEST_CASE("residency: no more waves run than ROCR could find scratch for") {
  setenv("COXA_GPU_MEMORY", "256M", 1);
  const Machine machine;
  const Queue queue(machine.gpu());
  // Enough that the GPU's memory holds the scratch of 12 waves in each unit.
  const uint32_t private_bytes = 256 * kMegabyte / 64 / 12 / compute_units(machine.gpu());
  check_resident(machine, queue, {.private_bytes = private_bytes}, [&] {
    const int granted = reinterpret_cast<const volatile amd_queue_t*>(queue.handle)->compute_tmpring_size & 0xfff;
    REQUIRE(granted <= 12 * compute_units(machine.gpu()));
    return granted;
  });
}

}  // namespace coxa::tests
