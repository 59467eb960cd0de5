// What many streams cost in queues, threads and memory, and that they get through with few.
#include <pthread.h>

#include <atomic>
#include <catch2/generators/catch_generators.hpp>
#include <deque>
#include <thread>

#include "stream/kernels.h"
#include "support/counts.h"
#include "support/process.h"
#include "support/thread_limit.h"

namespace {

struct Streams : std::deque<OwnedStream> {
  explicit Streams(size_t count) {
    while (size() < count) emplace_back(hipStreamNonBlocking);
  }
};

__global__ void count_in(unsigned* counter) { atomicAdd(counter, 1); }

__global__ void take_time(uint64_t ticks) {
  for (const uint64_t start = wall_clock64(); wall_clock64() - start < ticks;) __builtin_amdgcn_s_sleep(10);
}

// Ends only when all `count` of them run at once.
__global__ void meet(unsigned* arrived, unsigned count) {
  atomicAdd(arrived, 1);
  while (__hip_atomic_load(arrived, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) < count) __builtin_amdgcn_s_sleep(1);
}

void wait_for_flag(void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); }

}  // namespace

TEST_CASE("sixty-four streams share eight queues, and those that wait hold up no other") {
  const std::string wait = GENERATE("host function", "event", "word on the host", "word on the device");
  CAPTURE(wait);
  const DeviceArray<unsigned> counter(1), device_word(1);
  const HostArray<unsigned> host_word(1);
  unsigned* word = wait == "word on the host" ? host_word.data() : device_word.data();
  const Streams streams(64), others(2);
  const OwnedEvent slow;
  std::atomic<bool> released = false;
  const Gate gate;
  gate.hold(others[0]);
  OK(hipEventRecord(slow, others[0]));
  for (const hipStream_t stream : streams) {
    count_in<<<1, 1, 0, stream>>>(counter.data());
    OK(wait == "host function" ? hipLaunchHostFunc(stream, wait_for_flag, &released)
       : wait == "event"       ? hipStreamWaitEvent(stream, slow, 0)
                               : hipStreamWaitValue32(stream, word, 1, hipStreamWaitValueEq, UINT32_MAX));
    count_in<<<1, 1, 0, stream>>>(counter.data());
  }
  for (unsigned seen = 0; seen < 64;) {
    OK(hipMemcpyAsync(&seen, counter.data(), sizeof(seen), hipMemcpyDeviceToHost, others[1]));
    OK(hipStreamSynchronize(others[1]));
    CHECK(seen <= 64);
  }
  OK(hipStreamWriteValue32(others[1], word, 1, 0));
  gate.open();
  released = true;
  released.notify_all();
  OK(hipDeviceSynchronize());
  CHECK(counter.read()[0] == 128);
  CHECK(gpu_counts().queues <= 8);
}

TEST_CASE("sixty-four kernels of a tenth of a second share eight queues") {
  int kilohertz = 0;
  OK(hipDeviceGetAttribute(&kilohertz, hipDeviceAttributeWallClockRate, 0));
  const Streams streams(64);
  for (const hipStream_t stream : streams) take_time<<<1, 1, 0, stream>>>(uint64_t{100} * kilohertz);
  OK(hipDeviceSynchronize());
  CHECK(gpu_counts().queues <= 8);
}

TEST_CASE("kernels that spin on each other all get a queue") {
  const DeviceArray<unsigned> arrived(1);
  const Streams streams(16);
  for (const hipStream_t stream : streams) meet<<<1, 1, 0, stream>>>(arrived.data(), 16);
  OK(hipDeviceSynchronize());
  CHECK(arrived.read()[0] == 16);
}

TEST_CASE("ten thousand busy streams take few threads and little memory") {
  constexpr unsigned kStreams = 10'000;
  const bool chained = GENERATE(true, false), destroyed = GENERATE(false, true);
  CAPTURE(chained, destroyed);
  const DeviceArray<unsigned> counter(1);
  static std::atomic<int> most_threads;
  const long before = resident_bytes();
  const OwnedStream first(hipStreamNonBlocking);
  const OwnedEvent event(hipEventDisableTiming);
  Streams streams(kStreams);
  const Gate gate;
  gate.hold(first);
  OK(hipEventRecord(event, first));
  for (unsigned index = 0; const hipStream_t stream : streams) {
    REQUIRE(hipStreamWaitEvent(stream, event, 0) == hipSuccess);
    (chained ? add_one : count_in)<<<1, 1, 0, stream>>>(counter.data());
    if (chained) OK(hipEventRecord(event, stream));
    if (++index % 50 == 0)
      OK(hipLaunchHostFunc(
          stream, [](void*) { most_threads = std::max(most_threads.load(), live_threads()); }, nullptr));
  }
  if (destroyed) streams.clear();
  CHECK(live_threads() < 50);
  gate.open();
  OK(hipDeviceSynchronize());
  CHECK(counter.read()[0] == kStreams);
  CHECK(most_threads < 50);
  CHECK(gpu_counts().queues <= 8);
  // scripts/sanitize sets this, and a sanitizer's own records are far larger.
  if (!std::getenv("TSAN_OPTIONS")) CHECK(resident_bytes() - before < 150 << 20);
}

TEST_CASE("consumers that wait never keep the last queue from their producer") {
  const DeviceArray<unsigned> counter(1);
  const Streams consumers(1500), producer(1);
  const OwnedEvent input, made;
  const Gate gate;
  for (int index = 0; index < 4; ++index) gate.hold(consumers[index]);
  OK(hipEventRecord(input, consumers[0]));
  OK(hipStreamWaitEvent(producer[0], input, 0));
  OK(hipEventRecord(made, producer[0]));
  for (const hipStream_t stream : consumers) {
    count_in<<<1, 1, 0, stream>>>(counter.data());
    OK(hipStreamWaitEvent(stream, made, 0));
    count_in<<<1, 1, 0, stream>>>(counter.data());
  }
  gate.open();
  OK(hipDeviceSynchronize());
  CHECK(counter.read()[0] == 3000);
}

TEST_CASE("streams that never run dry let another have its turn") {
  const DeviceArray<unsigned> counter(1);
  const Streams busy(4), late(1);
  const auto feed_all = [&] {
    for (const hipStream_t stream : busy) take_time<<<1, 1, 0, stream>>>(2000);
  };
  for (int round = 0; round < 100; ++round) feed_all();
  add_one<<<1, 1, 0, late[0]>>>(counter.data());
  while (hipStreamQuery(late[0]) == hipErrorNotReady) feed_all();
  CHECK(counter.read()[0] == 1);
}

TEST_CASE("each priority has queues of its own, which never change") {
  const DeviceArray<unsigned> counter(1);
  std::array<hipStream_t, 30> streams = {};
  for (int index = 0; hipStream_t& stream : streams)
    OK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, index++ % 3 - 1));
  for (int round = 0; round < 20; ++round) {
    for (const hipStream_t stream : streams) count_in<<<1, 1, 0, stream>>>(counter.data());
    OK(hipDeviceSynchronize());
  }
  CHECK(counter.read()[0] == 600);
  CHECK(gpu_counts().queue_changes <= 8);  // one for each queue of the high and the low pool
  for (const hipStream_t stream : streams) OK(hipStreamDestroy(stream));
}

TEST_CASE("finished host functions and pending copies keep no queue and no thread") {
  const DeviceArray<char> device(1 << 20);
  const HostArray<char> host(1 << 20);
  const Streams streams(200);
  static std::atomic<int> calls;
  for (int index = 0; const hipStream_t stream : streams) {
    OK(hipMemsetAsync(device.data(), 0, 4, stream));
    OK(hipLaunchHostFunc(stream, [](void*) { ++calls; }, nullptr));
    for (++index; calls != index;) std::this_thread::yield();
  }
  const Gate gate;
  const OwnedEvent opened;
  gate.hold(streams[0]);
  OK(hipEventRecord(opened, streams[0]));
  for (const hipStream_t stream : streams) {
    OK(hipStreamWaitEvent(stream, opened, 0));
    OK(hipMemcpyAsync(host.data(), device.data(), 128 << 10, hipMemcpyDeviceToHost, stream));
  }
  CHECK(live_threads() < 30);
  gate.open();
  OK(hipDeviceSynchronize());
  CHECK(gpu_counts().queues <= 8);
}

TEST_CASE("streams that wait for an interprocess event share one thread") {
  const DeviceArray<unsigned> counter(1);
  const OwnedEvent shared(hipEventInterprocess | hipEventDisableTiming);
  const Streams streams(300), others(2);
  static std::atomic<bool> called;
  const Gate gate;
  gate.hold(others[0]);
  OK(hipEventRecord(shared, others[0]));
  for (const hipStream_t stream : streams) {
    OK(hipStreamWaitEvent(stream, shared, 0));
    count_in<<<1, 1, 0, stream>>>(counter.data());
  }
  // Workers take tasks in order, so all the waits have begun once this has run.
  OK(hipLaunchHostFunc(others[1], [](void*) { called = true; }, nullptr));
  OK(hipStreamSynchronize(others[1]));
  CHECK((called && live_threads() < 30));
  gate.open();
  OK(hipDeviceSynchronize());
  CHECK(counter.read()[0] == 300);
}

TEST_CASE("work waits while no thread can be made, and then runs") {
  const DeviceArray<unsigned> counter(1);
  static std::atomic<int> calls;
  const OwnedStream stream;
  const Gate gate;
  gate.hold(stream);
  allow_new_threads(false);
  for (int index = 0; index < 20'000; ++index) add_one<<<1, 1, 0, stream>>>(counter.data());
  const hipError_t queued = hipLaunchHostFunc(stream, [](void*) { ++calls; }, nullptr);
  gate.open();
  const OwnedStream other(hipStreamNonBlocking);
  for (unsigned seen = 0; seen < 20'000;)
    (void)hipMemcpyWithStream(&seen, counter.data(), 4, hipMemcpyDeviceToHost, other);
  allow_new_threads(true);
  OK(queued);
  OK(hipStreamSynchronize(stream));
  CHECK(calls == 1);
}

TEST_CASE("a call that would deadlock inside a host function is an error, and other calls work") {
  static const Streams streams(3);
  static const OwnedEvent after;
  static std::array<hipError_t, 6> results;
  static void* memory;
  OK(hipMalloc(&memory, 4));
  const Gate gate;
  gate.hold(streams[0]);
  const auto call_back_in = [](void*) {
    int value = 0;
    results = {hipStreamSynchronize(streams[0]),
               hipEventSynchronize(after),
               hipStreamSynchronize(streams[1]),
               hipDeviceSynchronize(),
               hipFree(memory),
               hipMemcpyWithStream(&value, memory, 4, hipMemcpyDeviceToHost, streams[2])};
  };
  OK(hipLaunchHostFunc(streams[0], call_back_in, nullptr));
  OK(hipEventRecord(after, streams[0]));
  OK(hipStreamWaitEvent(streams[1], after, 0));
  gate.open();
  OK(hipDeviceSynchronize());
  for (const hipError_t result : std::span(results).first(5)) CHECK(result == hipErrorIllegalState);
  CHECK(results[5] == hipSuccess);
  OK(hipFree(memory));
}

TEST_CASE("of two host functions that wait for each other's streams, one is refused") {
  static const Streams streams(2);
  static std::atomic<int> refused;
  const Gate gate;
  for (const size_t index : {0, 1}) {
    gate.hold(streams[index]);
    const auto wait = [](void* other) {
      refused += hipStreamSynchronize(static_cast<hipStream_t>(other)) == hipErrorIllegalState;
    };
    OK(hipLaunchHostFunc(streams[index], wait, hipStream_t{streams[1 - index]}));
  }
  gate.open();
  OK(hipDeviceSynchronize());
  CHECK(refused >= 1);
}
