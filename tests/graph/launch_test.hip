// Launching and updating executables.
#include <hip/hip_cooperative_groups.h>

#include <thread>

#include "graph/graphs.h"
#include "support/gate.h"
#include "support/process.h"

namespace {

__global__ void store(int* to, int value) {
  __hip_atomic_store(to, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}
__global__ void add_word(int* to, const int* from) { *to += *from; }
// Counts only if the one before it has finished.
__global__ void step(int* count, int expected) {
  if (*count == expected) *count = expected + 1;
}

__global__ void count_blocks(int* counts) {
  atomicAdd(counts, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) counts[1] = counts[0];
}

void set_flag(void* flag) { __atomic_store_n(static_cast<int*>(flag), 1, __ATOMIC_RELEASE); }

size_t free_device_bytes() {
  size_t free = 0, total = 0;
  OK(hipMemGetInfo(&free, &total));
  return free;
}

}  // namespace

TEST_CASE("a chain keeps its order, even when it is longer than a queue's ring") {
  for (const int length : {1, 100, 1000, 20'000}) {
    const DeviceArray<int> count(1);
    const OwnedStream stream;
    const OwnedGraph graph = capture(stream, [&] {
      for (int index = 0; index < length; ++index) step<<<1, 1, 0, stream>>>(count.data(), index);
    });
    OwnedExecutable(graph).run(stream);
    CHECK(count.read()[0] == length);
  }
}

TEST_CASE("a deep graph is handled on a small stack") {
  const auto work = [](void* succeeded) -> void* {
    hipGraph_t graph = nullptr, clone = nullptr;
    hipGraphExec_t exec = nullptr;
    hipGraphNode_t later = nullptr, earlier = nullptr;
    bool ok = hipGraphCreate(&graph, 0) == hipSuccess && hipGraphAddEmptyNode(&later, graph, nullptr, 0) == hipSuccess;
    // Each node depends on the next one to be added, so that no pass in order of age is enough.
    for (int index = 0; ok && index < 200'000; ++index, later = earlier) {
      ok = hipGraphAddEmptyNode(&earlier, graph, nullptr, 0) == hipSuccess &&
           hipGraphAddDependencies(graph, &earlier, &later, 1) == hipSuccess;
    }
    *static_cast<bool*>(succeeded) = ok && hipGraphClone(&clone, graph) == hipSuccess &&
                                     hipGraphInstantiateWithFlags(&exec, clone, 0) == hipSuccess &&
                                     hipGraphExecDestroy(exec) == hipSuccess && hipGraphDestroy(clone) == hipSuccess &&
                                     hipGraphDestroy(graph) == hipSuccess;
    return nullptr;
  };
  OK(hipInit(0));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_t thread = {};
  bool succeeded = false;
  REQUIRE(pthread_create(&thread, &attributes, work, &succeeded) == 0);
  pthread_join(thread, nullptr);
  CHECK(succeeded);
}

TEST_CASE("each launch sees the newest update, and updates use no memory") {
  constexpr int kNodes = 32, kLaunches = 2000;
  const DeviceArray<int> sums(kNodes);
  const OwnedGraph graph;
  for (Nodes last; graph.nodes().size() < kNodes;) last = {graph.kernel(last, add, sums.data(), 0)};
  const Nodes nodes = graph.nodes();
  const OwnedExecutable exec(graph);
  const OwnedStream stream;

  size_t device_bytes = 0;
  long host_bytes = 0;
  for (int launch = 0; launch < kLaunches; ++launch) {
    // One way of updating, then the other. Several launches are in flight meanwhile.
    for (int index = 0; index < kNodes; ++index) {
      const KernelCall call(add, sums.data() + index, launch);
      OK(launch % 2 ? hipGraphExecKernelNodeSetParams(exec, nodes[index], call)
                    : hipGraphKernelNodeSetParams(nodes[index], call));
    }
    if (launch % 2 == 0) REQUIRE(exec.update(graph) == hipGraphExecUpdateSuccess);
    OK(hipGraphLaunch(exec, stream));
    if (launch % 20 == 19) OK(hipStreamSynchronize(stream));
    if (launch == kLaunches / 4 - 1)
      std::tie(device_bytes, host_bytes) = std::pair(free_device_bytes(), resident_bytes());
  }
  CHECK(free_device_bytes() == device_bytes);
  CHECK(resident_bytes() - host_bytes < 4 << 20);  // the replaced nodes add up to 20 MiB
  CHECK(sums.read() == std::vector(kNodes, kLaunches * (kLaunches - 1) / 2));
}

TEST_CASE("queued launches outlast updates and the executable itself") {
  const DeviceArray<int> number(1);
  const Gate gate;
  {
    const OwnedGraph graph;
    const hipGraphNode_t node = graph.kernel({}, append, number.data(), 1);
    const OwnedExecutable exec(graph);
    gate.hold(nullptr);
    OK(hipGraphLaunch(exec, nullptr));
    for (const int digit : {2, 3})
      OK(hipGraphExecKernelNodeSetParams(exec, node, KernelCall(append, number.data(), digit)));
    OK(hipGraphLaunch(exec, nullptr));
    OK(hipGraphNodeSetEnabled(exec, node, 0));
    OK(hipGraphLaunch(exec, nullptr));
    OK(hipGraphExecKernelNodeSetParams(exec, node, KernelCall(append, number.data(), 4)));
    OK(hipGraphLaunch(exec, nullptr));
    OK(hipGraphNodeSetEnabled(exec, node, 1));
    OK(hipGraphLaunch(exec, nullptr));
  }
  // These would take the memory of the arguments, if it had been given back.
  const OwnedGraph other;
  for (int index = 0; index < 8; ++index) other.kernel({}, append, number.data(), 9);
  gate.open();
  CHECK(number.read()[0] == 134);
}

TEST_CASE("an update that is refused changes nothing") {
  const DeviceArray<int> number(1);
  const OwnedGraph graph, longer, unlinked, retyped;
  graph.kernel({graph.kernel({}, append, number.data(), 1)}, append, number.data(), 2);
  longer.kernel({longer.kernel({longer.empty()}, append, number.data(), 9)}, append, number.data(), 9);
  for (int index = 0; index < 2; ++index) unlinked.kernel({}, append, number.data(), 9);
  retyped.empty({retyped.kernel({}, append, number.data(), 9)});

  const OwnedExecutable exec(graph);
  CHECK(exec.update(longer) == hipGraphExecUpdateErrorTopologyChanged);
  CHECK(exec.update(unlinked) == hipGraphExecUpdateErrorTopologyChanged);
  CHECK(exec.update(retyped) == hipGraphExecUpdateErrorNodeTypeChanged);
  CHECK(hipGraphExecKernelNodeSetParams(exec, unlinked.nodes()[0], KernelCall(append, number.data(), 9)) ==
        hipErrorInvalidValue);
  exec.run();
  CHECK(number.read()[0] == 12);
}

TEST_CASE("launches of one executable take turns across streams, and wait for nothing else") {
  const HostArray<int> number(1);
  const OwnedStream first(hipStreamNonBlocking), second(hipStreamNonBlocking);
  const Gate before, after;
  const OwnedGraph graph;
  const hipGraphNode_t node = graph.kernel({}, append, number.data(), 1);
  const OwnedExecutable exec(graph);
  before.hold(first);
  OK(hipGraphLaunch(exec, first));
  after.hold(first);
  OK(hipGraphExecKernelNodeSetParams(exec, node, KernelCall(append, number.data(), 2)));
  OK(hipGraphLaunch(exec, second));
  CHECK(hipStreamQuery(second) == hipErrorNotReady);
  before.open();
  OK(hipStreamSynchronize(second));
  CHECK(number.data()[0] == 12);
}

TEST_CASE("graphs that threads launch on one stream do not mix") {
  constexpr int kLaunches = 100;
  const DeviceArray<int> cells(3);
  const OwnedStream stream;
  // It zeroes a count, raises it along one of two branches, and adds it to the total.
  const OwnedGraph graph;
  const hipGraphNode_t start = graph.kernel({}, store, cells.data(), 0);
  const hipGraphNode_t side =
      graph.kernel({graph.kernel({start}, store, cells.data() + 2, 0)}, store, cells.data() + 2, 0);
  const hipGraphNode_t counted = graph.kernel({graph.kernel({start}, add, cells.data(), 1)}, add, cells.data(), 1);
  graph.kernel({side, counted}, add_word, cells.data() + 1, cells.data());
  const OwnedExecutable one(graph), other(graph);
  const auto launch = [&](hipGraphExec_t exec) {
    for (int index = 0; index < kLaunches; ++index) (void)hipGraphLaunch(exec, stream);
  };
  std::thread thread(launch, hipGraphExec_t{other});
  launch(one);
  thread.join();
  CHECK(cells.read()[1] == 4 * kLaunches);
}

TEST_CASE("independent branches run at the same time") {
  const HostArray<int> flags(3);
  const OwnedGraph graph;
  // Neither branch can finish unless the other is running.
  const hipGraphNode_t asked =
      graph.kernel({graph.kernel({}, wait_until_set, flags.data())}, store, flags.data() + 1, 1);
  const hipGraphNode_t answered =
      graph.kernel({graph.kernel({graph.kernel({}, store, flags.data() + 2, 1)}, store, flags.data(), 1)},
                   wait_until_set, flags.data() + 1);
  graph.kernel({asked, answered}, append, flags.data() + 2, 2);
  OwnedExecutable(graph).run();
  CHECK(flags.data()[2] == 12);
}

TEST_CASE("a node that waits holds up only the nodes that depend on it") {
  const HostArray<int> flag(1);
  const OwnedStream outside(hipStreamNonBlocking);
  const OwnedEvent event;
  wait_until_set<<<1, 1, 0, outside>>>(flag.data());
  OK(hipEventRecord(event, outside));
  const OwnedGraph graph;
  for (int index = 0; index < 6; ++index) graph.node(hipGraphAddEventWaitNode, {}, event);
  graph.host({}, set_flag, flag.data());
  OwnedExecutable(graph).run();
  CHECK(hipEventQuery(event) == hipSuccess);
}

TEST_CASE("kernels and a large copy keep their order on the first launch") {
  constexpr size_t kCount = 1 << 20;
  const DeviceArray<int> source(kCount), target(kCount), aside(kCount);
  const HostArray<int> downloaded(kCount);
  std::vector<int> pageable(kCount, -1);
  const OwnedEvent started, finished;
  const OwnedGraph graph;
  const hipGraphNode_t written = graph.kernel({}, store, source.data() + kCount - 1, 1);
  const hipGraphNode_t copied = graph.copy({written}, target.data(), source.data(), kCount * sizeof(int));
  graph.kernel({copied}, append, target.data() + kCount - 1, 2);
  hipGraphNode_t last = graph.node(hipGraphAddEventRecordNode, {}, started);
  last = graph.copy({last}, downloaded.data(), aside.data(), kCount * sizeof(int));
  last = graph.copy({last, written}, pageable.data(), source.data(), kCount * sizeof(int));
  graph.node(hipGraphAddEventRecordNode, {last}, finished);

  const OwnedExecutable exec(graph);
  OK(hipGraphLaunch(exec, nullptr));
  OK(hipEventSynchronize(finished));
  CHECK((pageable.front() == 0 && pageable.back() == 1));
  float milliseconds = 0;
  OK(hipEventElapsedTime(&milliseconds, started, finished));
  CHECK(milliseconds > 0);
  CHECK(target.read().back() == 12);
}

TEST_CASE("every kernel of a replay sees what was copied in before it") {
  constexpr int kKernels = 250;
  const DeviceArray<int> input(1), seen(kKernels);
  const OwnedStream stream;
  const OwnedExecutable exec(capture(stream, [&] {
    for (int index = 0; index < kKernels; ++index) add_word<<<1, 1, 0, stream>>>(seen.data() + index, input.data());
  }));
  for (int value = 1; value <= 10; ++value) {
    OK(hipMemcpyAsync(input.data(), &value, sizeof(int), hipMemcpyHostToDevice, stream));
    exec.run(stream);
    REQUIRE(seen.read() == std::vector(kKernels, value * (value + 1) / 2));
  }
}

TEST_CASE("a cooperative node can synchronise its grid on every launch") {
  const DeviceArray<int> counts(2);
  const OwnedGraph graph;
  KernelCall call(count_blocks, counts.data());
  call.params.gridDim = 4;
  const hipLaunchAttributeValue cooperative = {.cooperative = 1};
  OK(hipGraphKernelNodeSetAttribute(graph.node(hipGraphAddKernelNode, {}, call), hipLaunchAttributeCooperative,
                                    &cooperative));
  const OwnedExecutable exec(graph);
  exec.run();
  exec.run();
  CHECK(counts.read() == std::vector{8, 8});
}

TEST_CASE("a graph may span devices and be launched on either") {
  const HostArray<int> number(1);
  const OwnedGraph graph;
  Nodes last;
  for (const int digit : {1, 2, 3}) {
    OK(hipSetDevice(digit % 2));
    last = {graph.kernel(last, append, number.data(), digit)};
  }
  const OwnedExecutable exec(graph);
  for (const int device : {0, 1}) {
    OK(hipSetDevice(device));
    exec.run();
  }
  CHECK(number.data()[0] == 123'123);
  OK(hipSetDevice(0));
}
