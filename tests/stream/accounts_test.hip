// What typical sequences would cost on hardware, by the software GPU's counts, and the fences that they cannot do
// without.
#include <hip/hip_cooperative_groups.h>

#include <catch2/generators/catch_generators.hpp>
#include <deque>
#include <numeric>
#include <thread>

#include "graph/graphs.h"
#include "stream/kernels.h"
#include "support/counts.h"

namespace {

constexpr int kRounds = 200;
constexpr size_t kWords = 64 << 10, kBytes = kWords * sizeof(unsigned);

// The counts for kRounds of `round`, queued behind a gate so that they do not depend on how fast the GPU is.
template <class Round>
auto steady_cost(hipStream_t stream, Round round) {
  for (int warm = 0; warm < 3; ++warm) round();
  OK(hipStreamSynchronize(stream));
  const Gate gate;
  const auto before = gpu_counts();
  gate.hold(stream);
  for (int index = 0; index < kRounds; ++index) round();
  gate.open();
  OK(hipStreamSynchronize(stream));
  return gpu_counts() - before;
}

__global__ void add_first(unsigned* sum, const unsigned* terms) { *sum += terms[0]; }
__global__ void set_first(unsigned* words, unsigned value) { words[0] = value; }

__global__ void publish(unsigned* flag, unsigned value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

__global__ void count_at_barrier(unsigned* counter) {
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) ++*counter;
}

}  // namespace

TEST_CASE("a run of kernels needs next to no system fence, interrupt or uncached argument") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream stream;
  const auto cost = steady_cost(stream, [&] { add_one<<<1, 1, 0, stream>>>(counter.data()); });
  CHECK(cost.system_acquires <= 4);
  CHECK(cost.system_releases <= 1);
  CHECK(cost.interrupts <= 1);
  hipDeviceProp_t device = {};
  OK(hipGetDeviceProperties(&device, 0));
  if (device.isLargeBar && !device.integrated && device.major == 9 && device.minor >= 4)
    CHECK(cost.argument_reads == 0);
}

TEST_CASE("replays of a graph need no system fence, no wake-up and no second read of their arguments") {
  const DeviceArray<int> sum(1);
  const OwnedStream stream;
  const OwnedGraph graph;
  const hipGraphNode_t root = graph.kernel({}, add, sum.data(), 1);
  for (int branch = 0, branches = GENERATE(1, 2, 5); branch < branches; ++branch)
    graph.kernel({graph.kernel({root}, add, sum.data(), 1)}, add, sum.data(), 1);
  const OwnedExecutable executable(graph);
  const auto cost = steady_cost(stream, [&] { OK(hipGraphLaunch(executable, stream)); });
  CHECK(cost.system_acquires + cost.system_releases <= kRounds / 10);
  CHECK(cost.host_wakeups <= kRounds / 10);
  CHECK(cost.argument_reads <= kRounds);
}

TEST_CASE("copies behind kernels reach the engines with no help from the host") {
  const DeviceArray<unsigned> device(kWords), sum(1);
  const HostArray<unsigned> host(kWords);
  const OwnedStream stream;
  unsigned value = 0;
  const auto cost = steady_cost(stream, [&] {
    set_first<<<1, 1, 0, stream>>>(device.data(), ++value);
    OK(hipMemcpyAsync(host.data(), device.data(), kBytes, hipMemcpyDeviceToHost, stream));
    OK(hipMemcpyAsync(device.data() + 1, host.data(), kBytes / 2, hipMemcpyHostToDevice, stream));
    add_first<<<1, 1, 0, stream>>>(sum.data(), device.data() + 1);
  });
  CHECK(sum.read()[0] == value * (value + 1) / 2);
  CHECK(cost.sdma_copies >= 2 * kRounds);
  CHECK(cost.system_acquires + cost.system_releases <= 2 * kRounds + 8);
  CHECK(cost.host_wakeups <= 4);
}

TEST_CASE("a copy that waits on an engine holds up no other stream's") {
  const DeviceArray<unsigned> device(kWords);
  const HostArray<unsigned> first(kWords), second(kWords);
  std::vector<unsigned> pageable(kWords);
  const OwnedStream waiting(hipStreamNonBlocking), other(hipStreamNonBlocking);
  const Gate gate;
  gate.hold(waiting);
  OK(hipMemcpyAsync(first.data(), device.data(), kBytes, hipMemcpyDeviceToHost, waiting));
  set_first<<<1, 1, 0, other>>>(device.data(), 7);
  OK(hipMemcpyWithStream(second.data(), device.data(), kBytes, hipMemcpyDeviceToHost, other));
  OK(hipMemcpyWithStream(pageable.data(), device.data(), kBytes, hipMemcpyDeviceToHost, other));
  CHECK((first[0] == 0 && second[0] == 7 && pageable[0] == 7));
}

TEST_CASE("large copies go to engines whole: pageable ones, a peer's and a graph's") {
  constexpr size_t kLarge = (10 << 20) + 5;
  const DeviceArray<unsigned> device(kLarge);
  std::vector<unsigned> sent(kLarge + 1), received(kLarge + 1);
  std::iota(sent.begin(), sent.end(), 0);
  const auto engine_copies = [](const auto& copy) {
    const auto before = gpu_counts();
    OK(copy());
    OK(hipDeviceSynchronize());
    return (gpu_counts() - before).sdma_copies;
  };
  // An engine's packet holds 4 MiB at least, and a staging buffer one.
  const uint64_t up = engine_copies([&] { return hipMemcpy(device.data(), &sent[1], 4 * kLarge, hipMemcpyDefault); });
  const uint64_t down =
      engine_copies([&] { return hipMemcpy(&received[1], device.data(), 4 * kLarge, hipMemcpyDefault); });
  CHECK((sent == received));
  CHECK((up >= 1 && up <= 14 && down >= 1 && down <= 14));

  const HostArray<unsigned> pinned(1 << 20);
  const OwnedGraph graph;
  graph.copy({}, pinned.data(), device.data(), 4 << 20);
  const OwnedExecutable executable(graph);
  CHECK(engine_copies([&] { return hipGraphLaunch(executable, nullptr); }) >= 1);
  CHECK(pinned[1000] == 1001);

  int are_peers = 0;
  OK(hipDeviceCanAccessPeer(&are_peers, 0, 1));
  if (!are_peers) return;
  OK(hipSetDevice(1));
  const DeviceArray<unsigned> peer(1 << 20);
  CHECK(engine_copies([&] { return hipMemcpyPeer(peer.data(), 1, device.data(), 0, 4 << 20); }) >= 1);
  CHECK(peer.read()[1000] == 1001);
}

TEST_CASE("cooperative launches follow one another with no help from the host") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream stream;
  unsigned* argument = counter.data();
  void* arguments[] = {&argument};
  const auto cost =
      steady_cost(stream, [&] { OK(hipLaunchCooperativeKernel(count_at_barrier, 2, 1, arguments, 0, stream)); });
  CHECK(counter.read()[0] == kRounds + 3);
  CHECK(cost.interrupts <= 1);
  CHECK(cost.queues == 0);
}

TEST_CASE("an event that asks for no system fence gets none") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream stream;
  const OwnedEvent event(hipEventDisableSystemFence);
  const auto cost = steady_cost(stream, [&] {
    add_one<<<1, 1, 0, stream>>>(counter.data());
    OK(hipEventRecord(event, stream));
  });
  CHECK(cost.system_releases <= 1);
}

TEST_CASE("finished events give back their interrupts, and keep their times") {
  const OwnedStream stream;
  const std::deque<OwnedEvent> kept(3000), later(1000);
  for (const hipEvent_t event : kept) OK(hipEventRecord(event, stream));
  OK(hipStreamSynchronize(stream));
  float before = -1, after = -2;
  OK(hipEventElapsedTime(&before, kept[0], kept[1]));
  // A look for finished events is not made at every call.
  uint64_t interrupts = 0;
  for (int attempt = 0; attempt < 1000 && interrupts < later.size(); ++attempt) {
    const auto start = gpu_counts();
    for (const hipEvent_t event : later) OK(hipEventRecord(event, stream));
    OK(hipStreamSynchronize(stream));
    interrupts = (gpu_counts() - start).interrupts;
  }
  CHECK(interrupts >= later.size());
  OK(hipEventElapsedTime(&after, kept[0], kept[1]));
  CHECK(after == before);
}

// The rest fail in strict mode if a fence is missing.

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
  constexpr int kLaunches = 100'000;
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
