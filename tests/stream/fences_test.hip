// The fences and orderings that the fast paths cannot do without. In strict mode, a missing one fails a case here.
#include <catch2/generators/catch_generators.hpp>
#include <deque>
#include <thread>

#include "graph/graphs.h"
#include "stream/kernels.h"

namespace {

__global__ void publish(unsigned* flag, unsigned value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

// It loses counts if two run at once.
__global__ void count_slowly(volatile unsigned* counter) {
  const unsigned before = *counter;
  for (int round = 0; round < 50; ++round) cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) *counter = before + 1;
}

}  // namespace

TEST_CASE("a kernel sees what the host wrote to cached memory, after any kind of wait") {
  const int way = GENERATE(0, 1, 2, 3);
  CAPTURE(way);
  const DeviceArray<unsigned> sum(1);
  unsigned* cached = nullptr;
  OK(hipHostMalloc(&cached, sizeof(unsigned), hipHostMallocNonCoherent));
  *cached = 0;
  const OwnedStream stream(hipStreamNonBlocking), other(hipStreamNonBlocking);
  const OwnedEvent event;
  const auto step = [](void* word) { ++*static_cast<unsigned*>(word); };
  for (int round = 0; round < 50; ++round) {
    if (way == 0) OK(hipStreamSynchronize(stream));
    if (way == 1 || way == 3) OK(hipEventRecord(event, stream));
    while (way == 1 && hipEventQuery(event) == hipErrorNotReady) {
    }
    if (way == 3) OK(hipStreamWaitEvent(other, event, 0));
    if (way < 2) step(cached);
    if (way >= 2) OK(hipLaunchHostFunc(way == 2 ? stream : other, step, cached));
    if (way == 3) OK(hipEventRecord(event, other));
    if (way == 3) OK(hipStreamWaitEvent(stream, event, 0));
    add_first<<<1, 1, 0, stream>>>(sum.data(), cached);
  }
  OK(hipDeviceSynchronize());
  CHECK(sum.read()[0] == 50 * 51 / 2);
  OK(hipHostFree(cached));
}

TEST_CASE("a kernel sees its own arguments, in memory that others' have been in") {
  constexpr int kLaunches = 30'000;
  const DeviceArray<int> sum(1);
  const OwnedStream stream;
  const HostArray<unsigned> progress(1);
  int expected = 0;
  // The host keeps pace by a flag, since any wait of the runtime's would bring a fence of its own.
  for (int index = 1; index <= kLaunches; ++index) {
    add<<<1, 1, 0, stream>>>(sum.data(), index % 1009);
    expected += index % 1009;
    if (index % 5000 != 0) continue;
    publish<<<1, 1, 0, stream>>>(progress.data(), index);
    while (progress[0] != static_cast<unsigned>(index)) std::this_thread::yield();
  }
  for (int term = 1; term <= 20; ++term) {
    const OwnedGraph graph;
    graph.kernel({}, add, sum.data(), term);
    const OwnedExecutable executable(graph);
    OK(hipGraphLaunch(executable, stream));
    expected += term;
    publish<<<1, 1, 0, stream>>>(progress.data(), term);
    while (progress[0] != static_cast<unsigned>(term)) std::this_thread::yield();
  }
  CHECK(sum.read()[0] == expected);
}

TEST_CASE("a kernel sees what was written before the value that its stream waited for") {
  const HostArray<unsigned> turn(1), done(1);
  const DeviceArray<unsigned> sum(1);
  unsigned* cached = nullptr;
  OK(hipHostMalloc(&cached, sizeof(unsigned), hipHostMallocNonCoherent));
  const OwnedStream stream;
  for (unsigned round = 1; round <= 5; ++round) {
    OK(hipStreamWaitValue32(stream, turn.data(), round, hipStreamWaitValueGte, UINT32_MAX));
    add_first<<<1, 1, 0, stream>>>(sum.data(), cached);
    publish<<<1, 1, 0, stream>>>(done.data(), round);
  }
  for (unsigned round = 1; round <= 5; ++round) {
    *cached = round;
    turn[0] = round;
    while (done[0] != round) std::this_thread::yield();
  }
  CHECK(sum.read()[0] == 15);
  OK(hipHostFree(cached));
}

TEST_CASE("a graph's edge between devices carries its data") {
  const DeviceArray<unsigned> sum(1);
  unsigned* cached = nullptr;
  OK(hipHostMalloc(&cached, sizeof(unsigned), hipHostMallocNonCoherent | hipHostMallocPortable));
  const OwnedGraph graph;
  Nodes last;
  for (unsigned value = 1; value <= 4; ++value) {
    OK(hipSetDevice(1));
    last = {graph.kernel(last, set_first, cached, value)};
    OK(hipSetDevice(0));
    last = {graph.kernel(last, add_first, sum.data(), cached)};
  }
  OwnedExecutable(graph).run(nullptr);
  CHECK(sum.read()[0] == 10);
  OK(hipHostFree(cached));
}

TEST_CASE("a graph's branches see what an engine wrote before they forked") {
  constexpr size_t kWords = 64 << 10;
  const DeviceArray<unsigned> device(kWords), sums(2);
  const OwnedStream stream, copier;
  const OwnedEvent event(hipEventDisableTiming);
  // A node that waits keeps its branch in a queue of its own.
  const OwnedGraph graph;
  const OwnedEvent never_recorded;
  graph.kernel({graph.node(hipGraphAddEventWaitNode, {}, hipEvent_t{never_recorded})}, add_first, sums.data() + 1,
               device.data());
  graph.kernel({}, add_first, sums.data(), device.data());
  const OwnedExecutable executable(graph);
  const HostArray<unsigned> sources(10 * kWords);
  const Gate gate;
  gate.hold(stream);
  for (unsigned round = 0; round < 10; ++round) {
    sources[round * kWords] = round + 1;
    OK(hipEventRecord(event, stream));
    OK(hipStreamWaitEvent(copier, event, 0));
    OK(hipMemcpyAsync(device.data(), sources.data() + round * kWords, kWords * sizeof(unsigned), hipMemcpyDefault,
                      copier));
    OK(hipEventRecord(event, copier));
    OK(hipStreamWaitEvent(stream, event, 0));
    OK(hipGraphLaunch(executable, stream));
  }
  gate.open();
  CHECK(sums.read() == std::vector<unsigned>{55, 55});
}

TEST_CASE("what a stream wrote is released when another takes its queue") {
  unsigned* cached = nullptr;
  OK(hipHostMalloc(&cached, 12 * sizeof(unsigned), hipHostMallocNonCoherent));
  const std::deque<OwnedStream> streams(12);
  for (unsigned round = 1; round <= 20; ++round) {
    for (unsigned index = 0; index < streams.size(); ++index)
      set_first<<<1, 1, 0, streams[index]>>>(cached + index, round);
    for (unsigned index = 0; index < streams.size(); ++index) {
      OK(hipStreamSynchronize(streams[index]));
      CHECK(cached[index] == round);
    }
  }
  OK(hipHostFree(cached));
}

TEST_CASE("cooperative launches of several streams never overlap") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream streams[] = {OwnedStream(hipStreamNonBlocking), OwnedStream(hipStreamNonBlocking)};
  unsigned* argument = counter.data();
  void* arguments[] = {&argument};
  for (int round = 0; round < 60; ++round)
    OK(hipLaunchCooperativeKernel(count_slowly, 2 + round % 3, 1, arguments, 0, streams[round % 2]));
  OK(hipDeviceSynchronize());
  CHECK(counter.read()[0] == 60);
}

TEST_CASE("each cooperative launch has a barrier for its own grid") {
  const DeviceArray<unsigned> counter(1);
  const HostArray<unsigned> progress(1);
  const OwnedStream stream;
  unsigned* argument = counter.data();
  void* arguments[] = {&argument};
  for (unsigned round = 1; round <= 12; ++round) {
    OK(hipLaunchCooperativeKernel(count_slowly, 2 + round % 3, 1, arguments, 0, stream));
    publish<<<1, 1, 0, stream>>>(progress.data(), round);
    while (progress[0] != round) std::this_thread::yield();
  }
  CHECK(counter.read()[0] == 12);
}

TEST_CASE("a cooperative launch whose stream waits holds up no other") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream gated(hipStreamNonBlocking), waiting(hipStreamNonBlocking), other(hipStreamNonBlocking);
  const OwnedEvent opened;
  unsigned *argument = counter.data(), seen = 0;
  void* arguments[] = {&argument};
  const Gate gate;
  gate.hold(gated);
  OK(hipEventRecord(opened, gated));
  OK(hipStreamWaitEvent(waiting, opened, 0));
  for (const hipStream_t stream : {hipStream_t{waiting}, hipStream_t{other}})
    OK(hipLaunchCooperativeKernel(count_at_barrier, 2, 1, arguments, 0, stream));
  OK(hipMemcpyWithStream(&seen, argument, sizeof(seen), hipMemcpyDeviceToHost, other));
  CHECK(seen == 1);
  gate.open();
  OK(hipStreamSynchronize(waiting));
  CHECK(counter.read()[0] == 2);
}

TEST_CASE("what came before an event with no system fence is released by the stream that waits for it") {
  unsigned* cached = nullptr;
  OK(hipHostMalloc(&cached, sizeof(unsigned), hipHostMallocNonCoherent));
  const OwnedStream writer(hipStreamNonBlocking), waiter(hipStreamNonBlocking);
  const OwnedEvent written(hipEventDisableSystemFence);
  for (unsigned value = 1; value <= 20; ++value) {
    set_first<<<1, 1, 0, writer>>>(cached, value);
    OK(hipEventRecord(written, writer));
    OK(hipEventSynchronize(written));
    OK(hipStreamWaitEvent(waiter, written, 0));
    OK(hipStreamSynchronize(waiter));
    CHECK(*cached == value);
  }
  OK(hipHostFree(cached));
}
