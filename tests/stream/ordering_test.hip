// What waits for what: streams, the default streams, host functions and memory words.
#include <unistd.h>

#include <atomic>
#include <catch2/generators/catch_generators.hpp>
#include <deque>
#include <thread>

#include "stream/kernels.h"

static __global__ void set_flag(int* flag) { __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM); }
static __global__ void mix_in(unsigned* hash, unsigned value) { *hash = *hash * 31 + value; }

TEST_CASE("the null stream and blocking streams wait for each other") {
  const hipStream_t null = GENERATE(hipStream_t{}, hipStreamLegacy);
  const DeviceArray<unsigned> number(1);
  const OwnedStream first, second;
  const Gate gate;
  gate.hold(first);
  append_digit<<<1, 1, 0, first>>>(number.data(), 1);
  append_digit<<<1, 1, 0, null>>>(number.data(), 2);
  append_digit<<<1, 1, 0, second>>>(number.data(), 3);
  append_digit<<<1, 1, 0, null>>>(number.data(), 4);
  append_digit<<<1, 1, 0, hipStreamPerThread>>>(number.data(), 5);
  CHECK(hipStreamQuery(null) == hipErrorNotReady);
  CHECK(hipStreamQuery(second) == hipErrorNotReady);
  gate.open();
  CHECK(number.read()[0] == 12345);
}

TEST_CASE("non-blocking streams and other devices ignore the null stream") {
  const HostArray<unsigned> counter(1);
  const OwnedStream independent(hipStreamNonBlocking);
  const Gate gate;
  gate.hold(nullptr);
  add_one<<<1, 1, 0, independent>>>(counter.data());
  OK(hipStreamSynchronize(independent));
  OK(hipSetDevice(1));
  add_one<<<1, 1>>>(counter.data());
  OK(hipDeviceSynchronize());
  OK(hipSetDevice(0));
  CHECK(counter[0] == 2);
  CHECK(hipStreamQuery(nullptr) == hipErrorNotReady);
}

TEST_CASE("each thread has a default stream of its own, whose work outlives it") {
  const HostArray<unsigned> counters(2);
  const Gate gate;
  std::thread([&] {
    gate.hold(hipStreamPerThread);
    add_one<<<1, 1, 0, hipStreamPerThread>>>(counters.data());
  }).join();
  add_one<<<1, 1, 0, hipStreamPerThread>>>(counters.data() + 1);
  OK(hipStreamSynchronize(hipStreamPerThread));
  CHECK(counters[0] == 0);
  CHECK(counters[1] == 1);
  gate.open();
  OK(hipDeviceSynchronize());
  CHECK(counters[0] == 1);
}

TEST_CASE("hundreds of streams that wait hold up no other") {
  constexpr unsigned kStreams = 300;
  const DeviceArray<unsigned> counters(kStreams + 1);
  const std::deque<OwnedStream> streams(kStreams);
  const OwnedStream held, free;
  const OwnedEvent opened;
  const Gate gate;
  gate.hold(held);
  OK(hipEventRecord(opened, held));
  for (unsigned index = 0; index < kStreams; ++index) {
    OK(hipStreamWaitEvent(streams[index], opened, 0));
    for (int turn = 0; turn < 3; ++turn) add_one<<<1, 1, 0, streams[index]>>>(counters.data() + index);
  }
  for (int turn = 0; turn < 3; ++turn) add_one<<<1, 1, 0, free>>>(counters.data() + kStreams);
  OK(hipStreamSynchronize(free));
  gate.open();
  CHECK(counters.read() == std::vector<unsigned>(kStreams + 1, 3));
}

TEST_CASE("kernels on more streams than there are queues can wait for a later stream's kernel") {
  const HostArray<int> flag(1);
  const std::deque<OwnedStream> waiters(10);
  const OwnedStream setter;
  for (const OwnedStream& stream : waiters) wait_until_set<<<1, 1, 0, stream>>>(flag.data());
  set_flag<<<1, 1, 0, setter>>>(flag.data());
  OK(hipDeviceSynchronize());
  for (const OwnedStream& stream : waiters) CHECK(hipStreamQuery(stream) == hipSuccess);
}

TEST_CASE("a held stream takes more launches than a queue holds, each with its own arguments") {
  constexpr unsigned kLaunches = 20'000;
  const DeviceArray<unsigned> number(1);
  const OwnedStream stream;
  const Gate gate;
  gate.hold(stream);
  unsigned expected = 0;
  for (unsigned index = 0; index < kLaunches; ++index) {
    mix_in<<<1, 1, 0, stream>>>(number.data(), index);
    expected = expected * 31 + index;
  }
  OK(hipGetLastError());
  gate.open();
  CHECK(number.read()[0] == expected);
}

TEST_CASE("threads share a stream and lose no launch") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream stream;
  std::thread threads[3];
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int index = 1; index <= 2000; ++index) {
        add_one<<<1, 1, 0, stream>>>(counter.data());
        if (index % 500 == 0) (void)hipStreamSynchronize(stream);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(counter.read()[0] == 6000);
}

TEST_CASE("one thread's wait for a stream does not hold up another's calls on it") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream stream, other;
  const OwnedEvent event;
  const Gate gate;
  gate.hold(stream);
  std::atomic<int> waited = hipErrorNotReady;
  std::thread waiter([&] { waited = hipStreamSynchronize(stream); });
  for (int turn = 0; turn < 100; ++turn) {
    CHECK(hipEventRecord(event, other) == hipSuccess);
    CHECK(hipStreamWaitEvent(stream, event, 0) == hipSuccess);
    add_one<<<1, 1, 0, stream>>>(counter.data());
    CHECK(hipStreamQuery(stream) == hipErrorNotReady);
    usleep(200);
  }
  CHECK(waited == hipErrorNotReady);
  gate.open();
  waiter.join();
  CHECK(waited == hipSuccess);
  CHECK(counter.read()[0] == 100);
}

TEST_CASE("a destroyed stream finishes its work, and its handle is refused") {
  const DeviceArray<unsigned> counter(1);
  const Gate gate;
  hipStream_t stream = nullptr;
  OK(hipStreamCreate(&stream));
  gate.hold(stream);
  add_one<<<1, 1, 0, stream>>>(counter.data());
  OK(hipStreamDestroy(stream));
  const OwnedStream successor;  // takes the same slot
  CHECK(hipStreamQuery(stream) == hipErrorContextIsDestroyed);
  CHECK(hipStreamDestroy(stream) == hipErrorContextIsDestroyed);
  CHECK(hipStreamSynchronize(reinterpret_cast<hipStream_t>(counter.data())) == hipErrorContextIsDestroyed);
  for (const hipStream_t alias : {hipStream_t{}, hipStreamLegacy, hipStreamPerThread}) {
    CHECK(hipStreamDestroy(alias) == hipErrorInvalidHandle);
  }
  gate.open();
  CHECK(counter.read()[0] == 1);
}

TEST_CASE("host functions and callbacks take their turns among kernels") {
  const HostArray<unsigned> number(1);
  const OwnedStream stream;
  const auto append_two = [](void* value) { *static_cast<unsigned*>(value) = *static_cast<unsigned*>(value) * 10 + 2; };
  const auto append_four = [](hipStream_t, hipError_t status, void* value) {
    *static_cast<unsigned*>(value) = *static_cast<unsigned*>(value) * 10 + 4 + status;
  };
  append_digit<<<1, 1, 0, stream>>>(number.data(), 1);
  OK(hipLaunchHostFunc(stream, append_two, number.data()));
  append_digit<<<1, 1, 0, stream>>>(number.data(), 3);
  OK(hipStreamAddCallback(stream, append_four, number.data(), 0));
  OK(hipLaunchHostFunc(nullptr, append_two, number.data()));
  OK(hipStreamSynchronize(nullptr));
  CHECK(number[0] == 12342);
  CHECK(hipLaunchHostFunc(stream, nullptr, nullptr) == hipErrorInvalidValue);
  CHECK(hipStreamAddCallback(stream, append_four, nullptr, 1) == hipErrorInvalidValue);
}

TEST_CASE("a host function that blocks holds up no other stream's") {
  std::atomic<bool> released = false;
  const OwnedStream blocked, releasing;
  OK(hipLaunchHostFunc(blocked, [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); }, &released));
  const auto release = [](void* flag) {
    *static_cast<std::atomic<bool>*>(flag) = true;
    static_cast<std::atomic<bool>*>(flag)->notify_all();
  };
  CHECK(hipStreamQuery(blocked) == hipErrorNotReady);
  OK(hipLaunchHostFunc(releasing, release, &released));
  OK(hipDeviceSynchronize());
  CHECK(released);
}

TEST_CASE("a stream waits until a word meets its condition") {
  struct Case {
    unsigned condition;
    uint32_t value, mask, unmet, met;
  };
  const auto [condition, value, mask, unmet, met] =
      GENERATE(Case{hipStreamWaitValueGte, 5, ~0U, 4, 7}, Case{hipStreamWaitValueEq, 5, 0xf, 6, 0x35},
               Case{hipStreamWaitValueAnd, 6, ~0U, 9, 4}, Case{hipStreamWaitValueNor, 0xfffffff0, ~0U, 0xf, 0xb});
  const bool wide = GENERATE(false, true);
  const HostArray<uint64_t> words(2);
  const OwnedStream waiter, writer;
  words[0] = unmet;
  if (wide) {
    OK(hipStreamWaitValue64(waiter, words.data(), value, condition, mask));
    OK(hipStreamWriteValue64(waiter, words.data() + 1, 1ULL << 40 | 9, 0));
  } else {
    OK(hipStreamWaitValue32(waiter, words.data(), value, condition, mask));
    OK(hipStreamWriteValue32(waiter, words.data() + 1, 9, 0));
  }
  OK(hipStreamWriteValue32(writer, words.data(), unmet, 0));
  OK(hipStreamSynchronize(writer));
  CHECK(hipStreamQuery(waiter) == hipErrorNotReady);
  OK(hipStreamWriteValue32(writer, words.data(), met, 0));
  OK(hipStreamSynchronize(waiter));
  CHECK(words[1] == (uint64_t{wide} << 40 | 9));
}

TEST_CASE("a batch of memory operations runs in order, or not at all") {
  const HostArray<uint32_t> words(2);
  hipStreamBatchMemOpParams batch[3] = {};
  batch[0].writeValue = {.operation = hipStreamMemOpWriteValue32, .address = words.data(), .value = 3};
  batch[1].waitValue = {.operation = hipStreamMemOpWaitValue32, .address = words.data(), .value = 3};
  batch[2].writeValue = {.operation = hipStreamMemOpWriteValue32, .address = &batch, .value = 4};
  CHECK(hipStreamBatchMemOp(nullptr, 3, batch, 0) == hipErrorInvalidValue);  // the stack is not a device's to reach
  OK(hipDeviceSynchronize());
  CHECK(words[0] == 0);
  batch[2].writeValue.address = words.data() + 1;
  OK(hipStreamBatchMemOp(nullptr, 3, batch, 0));
  OK(hipDeviceSynchronize());
  CHECK(words[0] == 3);
  CHECK(words[1] == 4);
}

TEST_CASE("a stream keeps its flags, priority, mask and device") {
  const DeviceArray<unsigned> counter(1);
  int least = 0, greatest = 0, priority = 0, device = -1;
  unsigned flags = 0;
  OK(hipDeviceGetStreamPriorityRange(&least, &greatest));
  REQUIRE(greatest < least);
  hipStream_t urgent = nullptr, masked = nullptr;
  OK(hipStreamCreateWithPriority(&urgent, hipStreamNonBlocking, greatest - 10));
  OK(hipStreamGetPriority(urgent, &priority));
  OK(hipStreamGetFlags(urgent, &flags));
  CHECK(priority == greatest);
  CHECK(flags == hipStreamNonBlocking);

  uint32_t mask[8] = {0b101};
  OK(hipExtStreamCreateWithCUMask(&masked, 1, mask));
  mask[0] = 0;
  OK(hipExtStreamGetCUMask(masked, 8, mask));
  int units = 0;
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  CHECK(mask[0] == (units > 2 ? 0b101 : 0b1));
  OK(hipSetDevice(1));
  OK(hipStreamGetDevice(masked, &device));
  OK(hipSetDevice(0));
  CHECK(device == 0);

  unsigned long long ids[2] = {};
  OK(hipStreamGetId(urgent, &ids[0]));
  OK(hipStreamGetId(masked, &ids[1]));
  CHECK(ids[0] != ids[1]);
  for (const hipStream_t stream : {urgent, masked}) {
    add_one<<<1, 1, 0, stream>>>(counter.data());
    OK(hipStreamSynchronize(stream));
    OK(hipStreamDestroy(stream));
  }
  CHECK(counter.read()[0] == 2);
  CHECK(hipStreamCreateWithFlags(&urgent, 2) == hipErrorInvalidValue);
}

TEST_CASE("every way of waiting sees the work done") {
  const hipSynchronizationPolicy policy =
      GENERATE(hipSyncPolicyAuto, hipSyncPolicySpin, hipSyncPolicyYield, hipSyncPolicyBlockingSync);
  const HostArray<unsigned> counter(1);
  const OwnedStream source, stream;
  hipLaunchAttributeValue value = {};
  value.syncPolicy = policy;
  OK(hipStreamSetAttribute(source, hipLaunchAttributeSynchronizationPolicy, &value));
  OK(hipStreamCopyAttributes(stream, source));
  value = {};
  OK(hipStreamGetAttribute(stream, hipLaunchAttributeSynchronizationPolicy, &value));
  CHECK(value.syncPolicy == policy);
  OK(hipLaunchHostFunc(stream, [](void*) { usleep(2000); }, nullptr));
  add_one<<<1, 1, 0, stream>>>(counter.data());
  OK(hipStreamSynchronize(stream));
  CHECK(counter[0] == 1);
}
