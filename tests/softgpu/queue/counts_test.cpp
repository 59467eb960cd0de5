// The counts of what has a price on hardware, against what a client is known to have asked for.
#include "support/counts.h"

#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <thread>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

constexpr hsa_fence_scope_t kAgent = HSA_FENCE_SCOPE_AGENT, kSystem = HSA_FENCE_SCOPE_SYSTEM;

GpuCounts counted(const std::function<void()>& work) {
  const GpuCounts before = gpu_counts();
  work();
  return gpu_counts() - before;
}

// Without a signal, so that nothing interrupts or wakes the host.
void run_quietly(const Queue& queue, const hsa_kernel_dispatch_packet_t& packet) {
  queue.push(&packet);
  REQUIRE(eventually([&] {
    return hsa_queue_load_read_index_scacquire(queue.handle) == hsa_queue_load_write_index_relaxed(queue.handle);
  }));
}

}  // namespace

TEST_CASE("counts: queues, and changes to them") {
  const Machine machine;
  const auto packet = Kernels(machine, machine.gpu()).packet("increment", {machine.shared()});
  const GpuCounts made = counted([&] {
    const Queue idle(machine.gpu()), busy(machine.gpu());
    for (int repeat = 0; repeat < 2; ++repeat) run_quietly(busy, packet);
    CHECK(counted([&] {
            const uint32_t mask = 3;
            must(hsa_amd_queue_set_priority(busy.handle, HSA_AMD_QUEUE_PRIORITY_HIGH));
            must(hsa_amd_queue_cu_set_mask(busy.handle, 32, &mask));
          }).queue_changes == 2);
    must(hsa_queue_destroy(idle.handle));
  });
  CHECK(made.queues == 2);
  CHECK(made.kernel_queues == 1);
  CHECK(made.queues_destroyed == 1);
}

TEST_CASE("counts: packets, dispatches, and fences of system scope alone") {
  const Machine machine;
  const Queue queue(machine.gpu());
  const auto packet = Kernels(machine, machine.gpu()).packet("increment", {machine.shared()});
  const GpuCounts work = counted([&] {
    const hsa_barrier_and_packet_t barrier = {.header = header_of(HSA_PACKET_TYPE_BARRIER_AND)};
    queue.push(&barrier);
    run_quietly(queue, with_scopes(packet, kAgent, kAgent));
    run_quietly(queue, with_scopes(packet, kAgent, kSystem));
    for (int repeat = 0; repeat < 2; ++repeat) run_quietly(queue, with_scopes(packet, kSystem, kAgent));
  });
  CHECK(work.packets == 5);
  CHECK(work.dispatches == 4);
  CHECK(work.system_acquires == 3);
  CHECK(work.system_releases == 2);
  CHECK(work.interrupts == 0);
}

TEST_CASE("counts: a signal with an event costs an interrupt, and a wake-up only if the host sleeps on it") {
  const Machine machine;
  const Queue queue(machine.gpu());
  const Kernels kernels(machine, machine.gpu());
  int* words = machine.shared();
  auto packet = kernels.packet("increment", {words});

  must(hsa_amd_signal_create(1, 0, nullptr, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &packet.completion_signal));
  give_gpu_time();
  const GpuCounts before = gpu_counts();
  run_quietly(queue, packet);
  packet.completion_signal = Signal();
  run_quietly(queue, packet);
  CHECK(eventually([&] { return (gpu_counts() - before).interrupts == 1; }));
  give_gpu_time();
  CHECK((gpu_counts() - before).interrupts == 1);
  CHECK((gpu_counts() - before).host_wakeups == 0);

  // The kernel ends only once the host has had time to fall asleep.
  const Signal done = queue.submit(kernels.packet("spin", {words + 1, words + 2, 1}));
  std::thread opener([&] {
    for (int pause = 0; pause < 10; ++pause) give_gpu_time();
    __atomic_store_n(words + 2, 1, __ATOMIC_RELEASE);
  });
  CHECK(done.wait());
  opener.join();
  CHECK((gpu_counts() - before).host_wakeups == 1);
}

TEST_CASE("counts: arguments cross the link as often as their memory makes them") {
  const Machine machine;
  const Queue queue(machine.gpu());
  const auto packet = Kernels(machine, machine.gpu()).packet("increment", {machine.shared()});
  const auto reads = [&](void* place, hsa_fence_scope_t acquire) {
    auto moved = with_scopes(packet, acquire, kAgent);
    moved.kernarg_address = std::memmove(place, packet.kernarg_address, sizeof(Kernels::Arguments));
    return counted([&] { run_quietly(queue, moved); }).argument_reads;
  };

  for (int repeat = 0; repeat < 2; ++repeat) CHECK(reads(packet.kernarg_address, kAgent) == 1);
  CHECK(reads(machine.gpu().allocate(kPage), kSystem) == 0);

  int* cacheable = machine.cacheable();
  CHECK(reads(cacheable, kAgent) == 1);
  CHECK(reads(cacheable, kAgent) == 0);
  CHECK(reads(cacheable + 28, kAgent) == 1);  // these reach into the next line
  CHECK(reads(cacheable + 28, kSystem) == 2);
}

TEST_CASE("counts: the copy engines' commands and bytes") {
  const Machine machine;
  int* host = machine.shared(kMegabyte);
  int* device = machine.gpu().allocate(kMegabyte);
  const GpuCounts work = counted([&] {
    for (const size_t bytes : {kMegabyte, kPage}) machine.copy(device, machine.gpu(), host, machine.host, bytes);
  });
  CHECK(work.copy_queues == 1);
  CHECK(work.copies == 2);
  CHECK(work.copied_bytes == kMegabyte + kPage);
  CHECK(work.dispatches == 0);
}

}  // namespace coxa::tests
