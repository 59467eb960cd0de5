// What typical sequences would cost on hardware, by the software GPU's counts, and the fences that they cannot do
// without.
#include <catch2/generators/catch_generators.hpp>
#include <deque>
#include <numeric>

#include "graph/graphs.h"
#include "stream/kernels.h"
#include "support/counts.h"

namespace {

constexpr int kRounds = 200, kFew = 10;  // the few are for starting and ending a run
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

}  // namespace

TEST_CASE("a run of kernels needs next to no system fence, interrupt or uncached argument") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream stream;
  const auto cost = steady_cost(stream, [&] { add_one<<<1, 1, 0, stream>>>(counter.data()); });
  CHECK(cost.system_acquires <= kFew);
  CHECK(cost.system_releases <= kFew);
  CHECK(cost.interrupts <= kFew);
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
  CHECK(cost.copies >= 2 * kRounds);
  CHECK(cost.system_acquires + cost.system_releases <= 2 * kRounds + kFew);
  CHECK(cost.host_wakeups <= kFew);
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
    return (gpu_counts() - before).copies;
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
  CHECK(cost.interrupts <= kFew);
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
  CHECK(cost.system_releases <= kFew);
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
