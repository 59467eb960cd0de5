// Strict mode: a correct client gets right answers, and each shortcut gets a wrong one.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <csignal>

#include <cstring>
#include "softgpu/driver/client.h"
#include "support/counts.h"

namespace coxa::tests {
namespace {

using Packet = hsa_kernel_dispatch_packet_t;

Machine strict_machine(const std::string& targets = "gfx942") {
  setenv("COXA_STRICT", "7", 1);
  return Machine(targets);
}

// Words of device memory that the host reaches by copies.
struct DeviceWords {
  explicit DeviceWords(const Machine& machine) : machine(machine) {}

  int get(int index) const {
    machine.copy(staging, machine.host, words + index, machine.gpu(), sizeof(int));
    return *staging;
  }
  void set(int index, int value) const {
    *staging = value;
    machine.copy(words + index, machine.gpu(), staging, machine.host, sizeof(int));
  }

  const Machine& machine;
  int* words = machine.gpu().allocate(kPage);
  int* staging = machine.shared();
};

}  // namespace

TEST_CASE("strict: a client with the right fences gets the right answer, beyond the cache's capacity too") {
  constexpr int kItems = 36 * kMegabyte;
  const Machine machine = strict_machine();
  int* device = machine.gpu().allocate(kItems * sizeof(int));
  int* host = machine.shared();
  const Kernels kernels(machine, machine.gpu());
  const Queue queue(machine.gpu());
  constexpr int kStep = 16 * 1024;
  auto packet = kernels.packet("scatter", {device, nullptr, kStep}, kItems / kStep);
  REQUIRE(queue.submit(packet).wait());
  for (const int item : {0, 1, 1000, kItems / kStep - 1}) {
    machine.copy(host, machine.host, device + item * kStep, machine.gpu(), sizeof(int));
    CHECK(*host == item);
  }
}

TEST_CASE("strict: a kernel's writes stay hidden until a release of system scope") {
  const Machine machine = strict_machine();
  const DeviceWords device(machine);
  const Queue queue(machine.gpu());
  const Packet increment = Kernels(machine, machine.gpu()).packet("increment", {device.words});
  device.set(0, 10);
  REQUIRE(queue.submit(with_scopes(increment, HSA_FENCE_SCOPE_SYSTEM, HSA_FENCE_SCOPE_AGENT)).wait());
  CHECK(device.get(0) == 10);
  // A neighbour that the host changes meanwhile must survive both the acquire and the release.
  device.set(1, 77);
  REQUIRE(queue.submit(increment).wait());
  CHECK(device.get(0) == 12);
  CHECK(device.get(1) == 77);
}

TEST_CASE("strict: a kernel's reads stay stale until an acquire of system scope") {
  const Machine machine = strict_machine();
  const DeviceWords device(machine);
  const Queue queue(machine.gpu());
  int* seen = machine.shared();
  const Packet read = Kernels(machine, machine.gpu()).packet("add", {seen, device.words, 0});
  device.set(0, 1);
  REQUIRE(queue.submit(read).wait());
  device.set(0, 2);
  REQUIRE(queue.submit(with_scopes(read, HSA_FENCE_SCOPE_AGENT, HSA_FENCE_SCOPE_SYSTEM)).wait());
  CHECK(*seen == 1);
  REQUIRE(queue.submit(read).wait());
  CHECK(*seen == 2);
}

TEST_CASE("strict: a line of arguments that is used again stays stale until an acquire of system scope") {
  constexpr int kLineWords = 128 / sizeof(int);
  setenv("COXA_MACHINE", "large-bar", 1);
  const Machine machine = strict_machine();
  const Queue queue(machine.gpu());
  int* seen = machine.shared();
  const int* zeros = machine.shared();
  const Packet add = Kernels(machine, machine.gpu()).packet("add", {});
  const auto received = [&](int* place, int sent, hsa_fence_scope_t acquire) {
    const Kernels::Arguments arguments = {seen, zeros, sent};
    Packet packet = with_scopes(add, acquire, HSA_FENCE_SCOPE_AGENT);
    packet.kernarg_address = std::memcpy(place, &arguments, sizeof arguments);
    REQUIRE(queue.submit(packet).wait());
    return *seen;
  };
  for (int* memory : {machine.cacheable(), machine.gpu().allocate(kPage)}) {
    CHECK(received(memory, 1, HSA_FENCE_SCOPE_SYSTEM) == 1);
    CHECK(received(memory + kLineWords, 2, HSA_FENCE_SCOPE_AGENT) == 2);
    CHECK(received(memory, 3, HSA_FENCE_SCOPE_AGENT) == 1);
    CHECK(received(memory + kLineWords, 4, HSA_FENCE_SCOPE_AGENT) == 2);
    CHECK(received(memory, 5, HSA_FENCE_SCOPE_SYSTEM) == 5);
  }
  int* uncached = machine.shared();
  for (const int sent : {6, 7}) CHECK(received(uncached, sent, HSA_FENCE_SCOPE_AGENT) == sent);
}

TEST_CASE("strict: a GPU has no more queues than hardware has slots") {
  const Machine machine = strict_machine("gfx942,gfx942");
  const Queue first(machine.gpu());
  while (gpu_counts().queues < 24) REQUIRE_NOTHROW(Queue(machine.gpu()));
  const std::string said = capture_stderr([&] { CHECK_THROWS(Queue(machine.gpu())); });
  CHECK(said.find("more than 24 queues") != std::string::npos);
  CHECK_NOTHROW(Queue(machine.gpus[1]));
  must(hsa_queue_destroy(first.handle));
  CHECK_NOTHROW(Queue(machine.gpu()));
}

TEST_CASE("strict: dispatches are reordered exactly when the barrier bit is missing") {
  constexpr int kLinks = 200;
  const Machine machine = strict_machine();
  const Kernels kernels(machine, machine.gpu());
  const Queue queue(machine.gpu());
  const auto run_chain = [&](uint16_t barrier_bit) {
    int* values = machine.shared();
    std::vector<Packet> chain;
    for (int link = 0; link < kLinks; ++link) {
      chain.push_back(kernels.packet("add", {values + link + 1, values + link, 1}));
      chain.back().header = (chain.back().header & ~kBarrierBit) | barrier_bit;
    }
    for (const Packet& packet : chain) queue.push(&packet);
    REQUIRE(queue.submit(hsa_barrier_and_packet_t{.header = header_of(HSA_PACKET_TYPE_BARRIER_AND)}).wait());
    return values[kLinks];
  };
  CHECK(run_chain(kBarrierBit) == kLinks);
  CHECK(run_chain(0) < kLinks);
}

TEST_CASE("strict: resident workgroups still all make progress") {
  const Machine machine = strict_machine();
  int* passed = machine.shared();
  const Packet meet = Kernels(machine, machine.gpu()).packet("meet", {passed, machine.shared(), 128}, 128 * 64);
  REQUIRE(Queue(machine.gpu()).submit(meet).wait());
  CHECK(std::count(passed, passed + 128, 1) == 128);
}

TEST_CASE("strict: new memory holds garbage, and the host cannot reach the GPU's") {
  CHECK(in_child([] {
          std::signal(SIGSEGV, SIG_DFL);
          return *static_cast<volatile int*>(strict_machine().gpu().allocate(kPage));
        }) == -SIGSEGV);

  const Machine machine = strict_machine();
  hsa_amd_memory_pool_access_t access = HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT;
  hsa_amd_agent_memory_pool_get_info(machine.host.handle, machine.gpu().pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS,
                                     &access);
  CHECK(access == HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
  const DeviceWords device(machine);
  CHECK(device.get(0) != device.get(1));
  const int* host = machine.host.allocate(4 * kMegabyte);
  CHECK(host[0] != host[1]);
}

TEST_CASE("strict: what the specification forbids in a packet is an error") {
  const Machine machine = strict_machine();
  const Packet good = Kernels(machine, machine.gpu()).packet("use_scratch", {machine.shared()});
  const std::vector<void (*)(Packet&)> mistakes = {
      [](Packet& packet) { packet.header |= 1 << 15; },
      [](Packet& packet) { packet.header |= 3 << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE; },
      [](Packet& packet) { packet.reserved0 = 1; },
      [](Packet& packet) { packet.grid_size_y = 2; },
      [](Packet& packet) { packet.private_segment_size = 4; },
      [](Packet& packet) { packet.kernarg_address = static_cast<char*>(packet.kernarg_address) + 8; },
      [](Packet& packet) { packet.completion_signal.handle = reinterpret_cast<uintptr_t>(packet.kernarg_address); },
  };
  for (const auto mistake : mistakes) {
    const Queue queue(machine.gpu());
    Packet packet = good;
    mistake(packet);
    queue.push(&packet);
    CHECK(eventually([&] { return queue.error == HSA_STATUS_ERROR_INVALID_PACKET_FORMAT; }));
  }
}

}  // namespace coxa::tests
