// AQL packets: dispatches, barriers, timestamps and scratch.
#include <hsa/amd_hsa_queue.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

uint64_t system_time() {
  uint64_t time = 0;
  must(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &time));
  return time;
}

bool stays_pending(const Signal& signal) {
  give_gpu_time();
  return signal.value() == 1;
}

}  // namespace

TEST_CASE("a dispatch runs every work-item, on each target") {
  constexpr int kItems = 100'001;
  const Machine machine("gfx90a,gfx942,gfx1100,gfx1201");
  for (const Agent& gpu : machine.gpus) {
    int* in = machine.shared(kMegabyte);
    int* out = machine.shared(kMegabyte);
    std::iota(in, in + kItems + 1, 0);
    REQUIRE(Queue(gpu).submit(Kernels(machine, gpu).packet("add", {out, in, 3}, kItems)).wait());
    CHECK(std::equal(in, in + kItems, out, [](int before, int after) { return after == before + 3; }));
    CHECK(out[kItems] == 0);
  }
}

TEST_CASE("packets keep their order round and round the ring") {
  const Machine machine;
  const Queue queue(machine.gpu());
  int* counter = machine.shared();
  const auto packet = Kernels(machine, machine.gpu()).packet("increment", {counter});
  for (int count = 1; count < 1000; ++count) queue.push(&packet);
  REQUIRE(queue.submit(packet).wait());
  CHECK(*counter == 1000);
  CHECK(hsa_queue_load_read_index_scacquire(queue.handle) == 1000);
}

TEST_CASE("a packet waits for the doorbell") {
  const Machine machine;
  const Queue queue(machine.gpu());
  const Signal done;
  const hsa_barrier_and_packet_t packet = {.header = header_of(HSA_PACKET_TYPE_BARRIER_AND), .completion_signal = done};
  const uint64_t index = queue.write(&packet);
  CHECK(stays_pending(done));
  hsa_signal_store_screlease(queue.handle->doorbell_signal, index);
  CHECK(done.wait());
}

TEST_CASE("barriers wait for all their signals, or for any") {
  const Machine machine;
  const Signal first;
  const Signal second;
  const Signal all = Queue(machine.gpu())
                         .submit(hsa_barrier_and_packet_t{.header = header_of(HSA_PACKET_TYPE_BARRIER_AND),
                                                          .dep_signal = {first, {}, second}});
  const Signal any = Queue(machine.gpu())
                         .submit(hsa_barrier_or_packet_t{.header = header_of(HSA_PACKET_TYPE_BARRIER_OR),
                                                         .dep_signal = {first, {}, second}});
  CHECK(stays_pending(any));
  second.set(0);
  CHECK(any.wait());
  CHECK(stays_pending(all));
  first.set(0);
  CHECK(all.wait());
}

TEST_CASE("a barrier-value packet compares a masked value, where the target has one") {
  const Machine machine("gfx942,gfx1100");
  const Signal watched(0x102);
  const hsa_amd_barrier_value_packet_t packet = {
      .header = {.header = header_of(HSA_PACKET_TYPE_VENDOR_SPECIFIC), .AmdFormat = HSA_AMD_PACKET_TYPE_BARRIER_VALUE},
      .signal = watched,
      .value = 3,
      .mask = 0xff,
      .cond = HSA_SIGNAL_CONDITION_GTE};
  const Signal done = Queue(machine.gpus[0]).submit(packet);
  CHECK(stays_pending(done));
  watched.set(3);
  CHECK(done.wait());

  const Queue rdna(machine.gpus[1]);
  rdna.submit(packet);
  CHECK(eventually([&] { return rdna.error == HSA_STATUS_ERROR_INVALID_PACKET_FORMAT; }));
}

TEST_CASE("only the barrier bit makes a packet wait for earlier ones") {
  const Machine machine;
  const Kernels kernels(machine, machine.gpu());
  const Queue queue(machine.gpu());
  int* words = machine.shared();
  const Signal spinner = queue.submit(kernels.packet("spin", {&words[0], &words[1], 1}));
  auto packet = kernels.packet("increment", {&words[2]});
  packet.header &= ~kBarrierBit;
  CHECK(queue.submit(packet).wait());
  packet.header |= kBarrierBit;
  const Signal ordered = queue.submit(packet);
  CHECK(stays_pending(ordered));
  words[1] = 1;
  CHECK(ordered.wait());
  CHECK(spinner.value() == 0);
}

TEST_CASE("a dispatch's timestamps lie within the host's") {
  const Machine machine;
  const Queue queue(machine.gpu());
  must(hsa_amd_profiling_set_profiler_enabled(queue.handle, 1));
  int* words = machine.shared();
  const auto packet = Kernels(machine, machine.gpu()).packet("count", {&words[0], &words[1]});
  const uint64_t submitted = system_time();
  const Signal done = queue.submit(packet);
  REQUIRE(eventually([&] { return __atomic_load_n(&words[0], __ATOMIC_RELAXED) > 0; }));
  const uint64_t running = system_time();
  give_gpu_time();
  words[1] = 1;
  REQUIRE(done.wait());

  hsa_amd_profiling_dispatch_time_t time{};
  must(hsa_amd_profiling_get_dispatch_time(machine.gpu().handle, done, &time));
  CHECK(time.start + 100 >= submitted);
  CHECK(time.start <= running + 100);
  CHECK(time.end > running);
  CHECK(time.end <= system_time() + 100);
}

TEST_CASE("ROCR provides scratch on request, and takes back a large amount after each use") {
  const Machine machine("gfx90a,gfx942,gfx1100,gfx1201");
  for (const Agent& gpu : machine.gpus) {
    const Queue queue(gpu);
    const auto& descriptor = *reinterpret_cast<const volatile amd_queue_t*>(queue.handle);
    int* out = machine.shared();
    auto packet = Kernels(machine, gpu).packet("use_scratch", {out, nullptr, 5}, 64);
    REQUIRE(queue.submit(packet).wait());
    CHECK(out[63] == 5 * 63);
    CHECK(descriptor.scratch_wave64_lane_byte_size > 0);

    packet.private_segment_size = 100'000;
    queue.push(&packet);
    REQUIRE(queue.submit(packet).wait());
    CHECK(eventually([&] { return descriptor.scratch_wave64_lane_byte_size == 0; }));

    packet.private_segment_size = 64 * kMegabyte;
    queue.submit(packet);
    CHECK(eventually([&] { return queue.error == HSA_STATUS_ERROR_OUT_OF_RESOURCES; }));
  }
}

TEST_CASE("a kernel's interrupt wakes a thread that sleeps on the signal") {
  const Machine machine;
  const Queue queue(machine.gpu());
  for (int count = 0; count < 300; ++count) Signal();  // so that the event's id needs more than a byte
  const Signal doorbell;
  std::atomic<bool> woken = false;
  const auto wake = [](hsa_signal_value_t, void* flag) { return !(*static_cast<std::atomic<bool>*>(flag) = true); };
  must(hsa_amd_signal_async_handler(doorbell, HSA_SIGNAL_CONDITION_EQ, 9, wake, &woken));
  const auto packet = Kernels(machine, machine.gpu())
                          .packet("interrupt", {reinterpret_cast<void*>(doorbell.handle.handle), nullptr, 9});
  give_gpu_time();
  queue.push(&packet);
  CHECK(eventually([&] { return woken.load(); }));
}

TEST_CASE("the log names each dispatch and its engine") {
  setenv("COXA_LOG", "gpu", 1);
  setenv("COXA_ENGINE", "interpreter", 1);
  const Machine machine;
  const Kernels kernels(machine, machine.gpu());
  const Queue queue(machine.gpu());
  const std::string log = capture_stderr([&] {
    queue.submit(kernels.packet("increment", {machine.shared()})).wait();
    queue.submit(kernels.packet("nothing", {}, 1 << 30)).wait();
  });
  INFO(log);
  CHECK(log.find("\"increment\" grid=1x1x1 workgroup=64x1x1 lds=0 scratch=0 engine=interpreter\n") != log.npos);
  CHECK(log.find("\"nothing\" grid=1073741824x1x1 workgroup=64x1x1 lds=0 scratch=0 engine=interpreter (empty") !=
        log.npos);
}

// Forward progress

TEST_CASE("every workgroup of a launch that fits the GPU makes progress") {
  const uint16_t workgroup_size = GENERATE(64, 1024);
  static const Machine machine;
  const int groups = machine.gpu().info<uint32_t>(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT) * 2048 / workgroup_size;
  int* arrived = machine.shared();
  int* passed = machine.shared(groups * sizeof(int));
  const auto packet = Kernels(machine, machine.gpu())
                          .packet("meet", {passed, arrived, groups}, groups * workgroup_size, workgroup_size);
  REQUIRE(Queue(machine.gpu(), HSA_QUEUE_TYPE_COOPERATIVE).submit(packet).wait());
  CHECK(std::count(passed, passed + groups, 1) == groups);
}

TEST_CASE("spinning kernels and blocked queues hold up no other queue") {
  const Machine machine;
  const Kernels kernels(machine, machine.gpu());
  int* flag = machine.shared();
  const Signal gate;
  std::vector<Signal> waiting;
  for (int count = 0; count < 300; ++count) {
    const Queue queue(machine.gpu());
    waiting.push_back(count % 50 == 0 ? queue.submit(kernels.packet("spin", {machine.shared(), flag, 1}, 640))
                                      : queue.submit(hsa_barrier_and_packet_t{
                                            .header = header_of(HSA_PACKET_TYPE_BARRIER_AND), .dep_signal = {gate}}));
  }
  auto release = kernels.packet("increment", {flag});
  release.completion_signal = gate;
  Queue(machine.gpu()).push(&release);
  CHECK(std::ranges::all_of(waiting, &Signal::wait));
}

TEST_CASE("destroying a queue stops its kernel") {
  const Machine machine;
  const Queue queue(machine.gpu());
  volatile int* words = machine.shared();
  queue.submit(Kernels(machine, machine.gpu()).packet("count", {const_cast<int*>(words), machine.shared()}, 640));
  REQUIRE(eventually([&] { return words[0] > 100'000; }));
  must(hsa_queue_destroy(queue.handle));
  const int count = words[0];
  give_gpu_time();
  CHECK(words[0] == count);
}

}  // namespace coxa::tests
