// Building graphs, each kind of node, and bad input.
#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <optional>

#include "graph/graphs.h"
#include "support/gate.h"

namespace {

__device__ int table[4];

uint64_t graph_memory(hipGraphMemAttributeType attribute) {
  uint64_t bytes = 0;
  OK(hipDeviceGetGraphMemAttribute(0, attribute, &bytes));
  return bytes;
}

}  // namespace

TEST_CASE("bad edges and nodes are refused and change nothing") {
  const OwnedGraph graph, other;
  const hipGraphNode_t first = graph.empty(), second = graph.empty({first}), third = graph.empty(),
                       foreign = other.empty();
  const hipGraphNode_t destroyed = graph.empty({second});
  OK(hipGraphDestroyNode(destroyed));

  hipGraphNode_t added = nullptr;
  for (const hipGraphNode_t bad :
       {first, foreign, destroyed, hipGraphNode_t{}, reinterpret_cast<hipGraphNode_t>(&added)}) {
    CHECK(hipGraphAddEmptyNode(&added, graph, Nodes{first, bad}.data(), 2) == hipErrorInvalidValue);
    // The good edge that comes first must not stay.
    CHECK(hipGraphAddDependencies(graph, Nodes{third, bad}.data(), Nodes{second, second}.data(), 2) ==
          hipErrorInvalidValue);
    CHECK(hipGraphRemoveDependencies(graph, Nodes{first, bad}.data(), Nodes{second, second}.data(), 2) ==
          hipErrorInvalidValue);
  }
  CHECK(hipGraphAddDependencies(graph, &first, &first, 1) == hipErrorInvalidValue);
  CHECK(hipGraphDestroyNode(destroyed) == hipErrorInvalidValue);
  CHECK(graph.nodes() == Nodes{first, second, third});
  CHECK(graph.edge_count() == 1);
}

TEST_CASE("a cycle is refused by instantiation until it is broken") {
  const DeviceArray<int> number(1);
  const OwnedGraph graph;
  const hipGraphNode_t first = graph.kernel({}, append, number.data(), 1),
                       second = graph.kernel({first}, append, number.data(), 2);
  OK(hipGraphAddDependencies(graph, &second, &first, 1));

  hipGraphExec_t exec = nullptr;
  hipGraphInstantiateParams params = {};
  CHECK(hipGraphInstantiateWithParams(&exec, graph, &params) == hipErrorInvalidValue);
  CHECK(params.result_out == hipGraphInstantiateInvalidStructure);
  CHECK((params.errNode_out == first || params.errNode_out == second));

  OK(hipGraphRemoveDependencies(graph, &first, &second, 1));
  OwnedExecutable(graph).run();
  CHECK(number.read()[0] == 21);
}

TEST_CASE("a getter refuses every other kind of node, and dead ones") {
  const DeviceArray<int> memory(2);
  const OwnedEvent event;
  const OwnedGraph child;
  std::optional<OwnedGraph> graph(std::in_place);
  const hipMemsetParams fill = {.dst = memory.data(), .elementSize = 4, .height = 1, .width = 1};
  void* block = nullptr;
  const hipGraphNode_t allocation = graph->allocate({}, block, 1);

  // Each of these is the getter of the node beside it.
  using Getter = hipError_t (*)(hipGraphNode_t, hipGraphNodeParams&);
  const std::pair<hipGraphNode_t, Getter> kinds[] = {
      {graph->kernel({}, add, memory.data(), 1),
       [](auto node, auto& out) { return hipGraphKernelNodeGetParams(node, &out.kernel); }},
      {graph->copy({}, memory.data(), memory.data() + 1, 4),
       [](auto node, auto& out) { return hipGraphMemcpyNodeGetParams(node, &out.memcpy.copyParams); }},
      {graph->node(hipGraphAddMemsetNode, {}, &fill),
       [](auto node, auto& out) { return hipGraphMemsetNodeGetParams(node, &out.memset); }},
      {graph->host({}, increment, nullptr),
       [](auto node, auto& out) { return hipGraphHostNodeGetParams(node, &out.host); }},
      {graph->node(hipGraphAddChildGraphNode, {}, child),
       [](auto node, auto& out) { return hipGraphChildGraphNodeGetGraph(node, &out.graph.graph); }},
      {graph->node(hipGraphAddEventRecordNode, {}, event),
       [](auto node, auto& out) { return hipGraphEventRecordNodeGetEvent(node, &out.eventRecord.event); }},
      {graph->node(hipGraphAddEventWaitNode, {}, event),
       [](auto node, auto& out) { return hipGraphEventWaitNodeGetEvent(node, &out.eventWait.event); }},
      {allocation, [](auto node, auto& out) { return hipGraphMemAllocNodeGetParams(node, &out.alloc); }},
      {graph->node(hipGraphAddMemFreeNode, {allocation}, block),
       [](auto node, auto& out) { return hipGraphMemFreeNodeGetParams(node, &out.free.dptr); }},
  };
  hipGraphNodeParams out = {};
  for (const auto& [own, getter] : kinds) {
    for (const hipGraphNode_t node : graph->nodes())
      CHECK(getter(node, out) == (node == own ? hipSuccess : hipErrorInvalidValue));
  }
  graph.reset();
  for (const auto& [own, getter] : kinds) CHECK(getter(own, out) == hipErrorInvalidValue);
}

TEST_CASE("nodes, clones and executables each have their own parameters") {
  const DeviceArray<int> number(1);
  const OwnedGraph graph;
  KernelCall call(append, number.data(), 1);
  const hipGraphNode_t node = graph.node(hipGraphAddKernelNode, {}, call);
  std::get<1>(call.values) = 9;
  const OwnedExecutable before(graph);
  hipGraph_t cloned = nullptr;
  OK(hipGraphClone(&cloned, graph));
  const OwnedGraph clone(cloned);

  hipKernelNodeParams params = {};
  OK(hipGraphKernelNodeGetParams(node, &params));
  CHECK(params.func == reinterpret_cast<void*>(append));
  CHECK(std::exchange(*static_cast<int*>(params.kernelParams[1]), 2) == 1);
  OK(hipGraphKernelNodeSetParams(node, &params));
  hipGraphNode_t twin = nullptr;
  OK(hipGraphNodeFindInClone(&twin, node, clone));
  clone.kernel({twin}, append, number.data(), 3);

  before.run();
  OwnedExecutable(graph).run();
  OwnedExecutable(clone).run();
  CHECK(number.read()[0] == 1213);
}

TEST_CASE("a child runs in its node's place and can be updated there") {
  const DeviceArray<int> number(1);
  const auto fill = [&](const GraphView& child, int digit) {
    child.kernel({child.kernel({}, append, number.data(), digit)}, append, number.data(), digit + 1);
  };
  const OwnedGraph graph, child, replacement, nothing;
  fill(child, 2);
  fill(replacement, 6);
  const hipGraphNode_t node =
      graph.node(hipGraphAddChildGraphNode, {graph.kernel({}, append, number.data(), 1)}, child);
  graph.kernel({graph.node(hipGraphAddChildGraphNode, {node}, nothing)}, append, number.data(), 4);
  child.kernel({}, append, number.data(), 9);  // the node has a clone

  const OwnedExecutable exec(graph);
  exec.run();
  CHECK(hipGraphExecChildGraphNodeSetParams(exec, node, child) == hipErrorInvalidValue);
  OK(hipGraphExecChildGraphNodeSetParams(exec, node, replacement));
  exec.run();
  CHECK(number.read()[0] == 1234'1674);

  hipGraph_t embedded = nullptr;
  OK(hipGraphChildGraphNodeGetGraph(node, &embedded));
  CHECK(hipGraphDestroy(embedded) != hipSuccess);
  OK(hipGraphDestroyNode(node));
  size_t count = 0;
  CHECK(hipGraphGetNodes(embedded, nullptr, &count) == hipErrorInvalidValue);
}

TEST_CASE("copy nodes use pageable memory when their turn comes") {
  std::vector<int> in = {1, 2}, out(4);
  const OwnedGraph graph;
  hipGraphNode_t last = graph.host({}, increment, in.data());
  const auto to_symbol = [](auto... arguments) { return hipGraphAddMemcpyNodeToSymbol(arguments...); };
  const auto from_symbol = [](auto... arguments) { return hipGraphAddMemcpyNodeFromSymbol(arguments...); };
  const void* symbol = table;
  last = graph.node(to_symbol, {last}, symbol, in.data(), 8, 4, hipMemcpyHostToDevice);
  last = graph.node(from_symbol, {last}, out.data(), symbol, 16, 0, hipMemcpyDeviceToHost);
  graph.host({last}, increment, &out[2]);
  const OwnedExecutable exec(graph);
  OK(hipGraphLaunch(exec, nullptr));
  exec.run();
  CHECK(out == std::vector{0, 3, 3, 0});
}

TEST_CASE("a batch node waits for a word and then writes one") {
  const HostArray<int> words(3);
  hipStreamBatchMemOpParams operations[2] = {};
  operations[0].waitValue = {
      .operation = hipStreamMemOpWaitValue32, .address = words.data(), .value = 7, .flags = hipStreamWaitValueEq};
  operations[1].writeValue = {.operation = hipStreamMemOpWriteValue32, .address = words.data() + 1, .value = 5};
  hipBatchMemOpNodeParams params = {.count = 2, .paramArray = operations};
  OK(hipCtxGetCurrent(&params.ctx));
  const OwnedGraph graph;
  const hipGraphNode_t node = graph.node(hipGraphAddBatchMemOpNode, {}, &params);
  graph.kernel({node}, append, words.data() + 1, 1);
  operations[1].writeValue.value = 6;

  hipBatchMemOpNodeParams read = {};
  OK(hipGraphBatchMemOpNodeGetParams(node, &read));
  CHECK((read.ctx == params.ctx && read.count == 2 && read.paramArray[1].writeValue.value == 5));

  const OwnedExecutable exec(graph);
  OK(hipGraphLaunch(exec, nullptr));
  CHECK(hipStreamQuery(nullptr) == hipErrorNotReady);
  words[0] = 7;
  OK(hipStreamSynchronize(nullptr));
  CHECK(words.data()[1] == 51);
  OK(hipGraphExecBatchMemOpNodeSetParams(exec, node, &params));
  exec.run();
  CHECK(words.data()[1] == 61);
}

TEST_CASE("allocations share addresses only where their lifetimes allow") {
  constexpr size_t kBytes = 1 << 20;
  const HostArray<int> result(1);
  std::optional<OwnedGraph> graph(std::in_place);
  int *first = nullptr, *later = nullptr, *beside = nullptr;
  const auto use = [&](const Nodes& after, int*& block, int term) {
    hipGraphNode_t last = graph->copy({graph->allocate(after, block, kBytes)}, block, result.data(), 4);
    last = graph->copy({graph->kernel({last}, append, block, term)}, result.data(), block, 4);
    return graph->node(hipGraphAddMemFreeNode, {last}, block);
  };
  use({use({}, first, 1)}, later, 2);
  graph->node(hipGraphAddMemFreeNode, {graph->allocate({}, beside, kBytes)}, beside);
  CHECK(later == first);
  CHECK(beside != first);

  hipGraph_t clone = nullptr;
  hipGraphExec_t second = nullptr;
  {
    const OwnedExecutable exec(*graph);
    CHECK(hipGraphClone(&clone, *graph) == hipErrorNotSupported);
    CHECK(hipGraphInstantiateWithFlags(&second, *graph, 0) == hipErrorNotSupported);
    exec.run();
    CHECK(graph_memory(hipGraphMemAttrReservedMemCurrent) == 2 * kBytes);
    OK(hipDeviceGraphMemTrim(0));
    CHECK(graph_memory(hipGraphMemAttrReservedMemCurrent) == 0);
    exec.run();
  }
  CHECK(result.data()[0] == 1212);
  graph.reset();
  CHECK(graph_memory(hipGraphMemAttrReservedMemCurrent) == 0);
  CHECK(graph_memory(hipGraphMemAttrUsedMemHigh) == 2 * kBytes);
}

TEST_CASE("an allocation that its graph does not free lasts until something else does") {
  const OwnedGraph graph, freeing;
  int* block = nullptr;
  const int value = 42;
  const hipGraphNode_t allocation = graph.allocate({}, block, sizeof(int));
  graph.copy({allocation}, block, &value, sizeof(int));
  freeing.node(hipGraphAddMemFreeNode, {}, block);
  const OwnedExecutable free_it(freeing);
  {
    const OwnedExecutable exec(graph);
    CHECK(hipGraphLaunch(free_it, nullptr) == hipErrorInvalidValue);
    exec.run();
    CHECK(hipGraphLaunch(exec, nullptr) == hipErrorInvalidValue);
    OK(hipFreeAsync(block, nullptr));
    exec.run();
    free_it.run();
    CHECK(hipFree(block) == hipErrorInvalidValue);
  }
  {
    const OwnedExecutable exec(graph, hipGraphInstantiateFlagAutoFreeOnLaunch);
    exec.run();
    exec.run();
  }
  int read = 0;
  OK(hipMemcpy(&read, block, sizeof(int), hipMemcpyDeviceToHost));
  CHECK(read == value);
  OK(hipFree(block));
  OK(hipDeviceGraphMemTrim(0));
  CHECK(graph_memory(hipGraphMemAttrUsedMemCurrent) == 0);
}

TEST_CASE("a user object lasts while a graph, an executable or a launch needs it") {
  const HostArray<int> destroyed(1);
  const Gate gate;
  hipUserObject_t object = nullptr;
  OK(hipUserObjectCreate(&object, destroyed.data(), increment, 1, hipUserObjectNoDestructorSync));
  std::optional<OwnedGraph> graph(std::in_place);
  graph->empty();
  OK(hipGraphRetainUserObject(*graph, object, 1, hipGraphUserObjectMove));
  {
    const OwnedExecutable exec(*graph);
    graph.reset();
    gate.hold(nullptr);
    OK(hipGraphLaunch(exec, nullptr));
  }
  CHECK(destroyed.data()[0] == 0);
  gate.open();
  // No further call is needed for it to go.
  while (destroyed[0] == 0) sched_yield();
  OK(hipDeviceSynchronize());
  CHECK(destroyed.data()[0] == 1);
}

TEST_CASE("the Graphviz file has every node and edge") {
  const OwnedGraph graph, child;
  child.host({}, increment, nullptr);
  graph.node(hipGraphAddChildGraphNode, {graph.kernel({}, append, nullptr, 1)}, child);
  char path[] = "/tmp/coxa-graph-XXXXXX";
  close(mkstemp(path));
  OK(hipGraphDebugDotPrint(graph, path, hipGraphDebugDotFlagsVerbose));
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  unlink(path);
  for (const char* part : {"digraph", "KERNEL", "append(int*, int)", "grid 1 x 1 x 1", "CHILD", "HOST", "n0 -> "}) {
    CHECK(text.find(part) != std::string::npos);
  }
  CHECK(hipGraphDebugDotPrint(graph, "/", 0) == hipErrorOperatingSystem);
}
