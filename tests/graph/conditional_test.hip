// Conditional nodes.
#include "graph/graphs.h"
#include "support/gate.h"

namespace {

__global__ void choose(hipGraphConditionalHandle handle, const int* value) { hipGraphSetConditional(handle, *value); }

__global__ void halve(hipGraphConditionalHandle handle, int* value, int limit) {
  *value /= 2;
  hipGraphSetConditional(handle, *value >= limit);
}

// Stays true until it has run a multiple of `period` times.
__global__ void count_up(hipGraphConditionalHandle handle, int* count, int period) {
  hipGraphSetConditional(handle, ++*count % period != 0);
}

}  // namespace

TEST_CASE("if, if-else and switch run the body that a kernel chose") {
  const HostArray<int> cells(2);
  int *choice = cells.data(), *number = cells.data() + 1;
  const auto outcomes = [&](hipGraphConditionalNodeType type, int bodies) {
    const OwnedGraph graph;
    const hipGraphConditionalHandle handle = graph.condition();
    const Conditional branch = graph.conditional({graph.kernel({}, choose, handle, choice)}, handle, type, bodies);
    for (int body = 0; body < bodies; ++body) GraphView(branch.bodies[body]).kernel({}, append, number, body + 1);
    graph.kernel({branch.node}, append, number, 9);
    CHECK(type_of(branch.node) == hipGraphNodeTypeConditional);
    const OwnedExecutable exec(graph);
    std::vector<int> numbers;
    for (*choice = 0; *choice < 4; ++*choice) {
      exec.run();
      numbers.push_back(std::exchange(*number, 0));
    }
    return numbers;
  };
  CHECK(outcomes(hipGraphCondTypeIf, 1) == std::vector{9, 19, 19, 19});
  CHECK(outcomes(hipGraphCondTypeIf, 2) == std::vector{29, 19, 19, 19});
  CHECK(outcomes(hipGraphCondTypeSwitch, 3) == std::vector{19, 29, 39, 9});
}

TEST_CASE("a while node loops within one launch, which does not block its caller") {
  const HostArray<int> cells(2);
  const Gate gate;
  cells[0] = 1'000'000;
  const OwnedGraph graph;
  const hipGraphConditionalHandle handle = graph.condition(1);
  const GraphView body = graph.conditional({}, handle, hipGraphCondTypeWhile).bodies[0];
  body.kernel({}, halve, handle, cells.data(), 10);
  body.kernel({}, add, cells.data() + 1, 1);
  gate.hold(nullptr);
  OK(hipGraphLaunch(OwnedExecutable(graph), nullptr));
  CHECK(cells.data()[1] == 0);
  gate.open();
  OK(hipStreamSynchronize(nullptr));
  CHECK(cells.data()[0] == 1'000'000 >> 17);
  CHECK(cells.data()[1] == 17);
}

TEST_CASE("loops nest, and a condition is reset only if it asks to be") {
  const DeviceArray<int> counts(3);
  const OwnedGraph graph;
  const hipGraphConditionalHandle outer = graph.condition(1), once = graph.condition(1, 0);
  const GraphView body = graph.conditional({}, outer, hipGraphCondTypeWhile).bodies[0];
  const hipGraphConditionalHandle inner = body.condition(1);
  const Conditional loop = body.conditional({}, inner, hipGraphCondTypeWhile);
  GraphView(loop.bodies[0]).kernel({}, count_up, inner, counts.data() + 1, 4);
  body.kernel({loop.node}, count_up, outer, counts.data(), 3);
  GraphView(graph.conditional({}, once, hipGraphCondTypeWhile).bodies[0])
      .kernel({}, count_up, once, counts.data() + 2, 5);
  const OwnedExecutable exec(graph);
  OK(hipGraphLaunch(exec, nullptr));
  exec.run();
  CHECK(counts.read() == std::vector{6, 24, 5});
}

TEST_CASE("a conditional node can be added under capture, and its body updated") {
  const DeviceArray<int> cells(2);
  const OwnedStream stream, inner;
  hipGraphNode_t in_body = nullptr;
  const OwnedGraph graph = capture(stream, [&] {
    append<<<1, 1, 0, stream>>>(cells.data(), 1);
    const CapturePoint point(stream);
    const hipGraphConditionalHandle handle = GraphView(point.graph).condition(1);
    Conditional loop = GraphView(point.graph).conditional(point.after, handle, hipGraphCondTypeWhile);
    OK(hipStreamUpdateCaptureDependencies(stream, &loop.node, 1, hipStreamSetCaptureDependencies));
    OK(hipStreamBeginCaptureToGraph(inner, loop.bodies[0], nullptr, nullptr, 0, hipStreamCaptureModeGlobal));
    append<<<1, 1, 0, inner>>>(cells.data(), 2);
    in_body = CapturePoint(inner).after[0];
    count_up<<<1, 1, 0, inner>>>(handle, cells.data() + 1, 2);
    OK(hipStreamEndCapture(inner, nullptr));
    append<<<1, 1, 0, stream>>>(cells.data(), 3);
  });
  const OwnedExecutable exec(graph);
  const Gate gate;
  gate.hold(stream);
  OK(hipGraphLaunch(exec, stream));
  OK(hipGraphExecKernelNodeSetParams(exec, in_body, KernelCall(append, cells.data(), 5)));
  gate.open();
  exec.run(stream);
  CHECK(cells.read()[0] == 1223'1553);
}

TEST_CASE("each queued launch keeps the nested bodies that it was launched with") {
  const DeviceArray<int> number(1);
  const OwnedGraph graph;
  const GraphView outer = graph.conditional({}, graph.condition(1), hipGraphCondTypeIf).bodies[0];
  const hipGraphNode_t first = outer.kernel({}, append, number.data(), 1);
  const GraphView inner = outer.conditional({first}, graph.condition(1), hipGraphCondTypeSwitch, 2).bodies[1];
  const hipGraphNode_t second = inner.kernel({}, append, number.data(), 2);
  const OwnedExecutable exec(graph);
  const auto set = [&](hipGraphNode_t node, int digit) {
    OK(hipGraphExecKernelNodeSetParams(exec, node, KernelCall(append, number.data(), digit)));
  };
  const Gate gate;
  gate.hold(nullptr);
  OK(hipGraphLaunch(exec, nullptr));
  set(first, 3);
  set(second, 9);
  set(second, 4);
  OK(hipGraphLaunch(exec, nullptr));
  OK(hipGraphNodeSetEnabled(exec, second, 0));
  OK(hipGraphLaunch(exec, nullptr));
  CHECK(exec.update(graph) == hipGraphExecUpdateSuccess);
  OK(hipGraphNodeSetEnabled(exec, second, 1));
  set(second, 5);
  OK(hipGraphLaunch(exec, nullptr));
  set(first, 6);
  gate.open();
  OK(hipDeviceSynchronize());
  set(second, 7);
  exec.run();
  CHECK(number.read()[0] == 12'34'3'15'67);
  const hipGraphNode_t later = inner.kernel({}, append, number.data(), 8);
  CHECK(hipGraphNodeSetEnabled(exec, later, 0) == hipErrorInvalidValue);
}

TEST_CASE("bad conditional nodes are refused") {
  const OwnedGraph graph, other;
  const hipGraphConditionalHandle handle = graph.condition();
  hipGraphNode_t node = nullptr;
  for (const hipConditionalNodeParams& bad :
       std::vector<hipConditionalNodeParams>{{other.condition(), hipGraphCondTypeIf, 1},
                                             {0, hipGraphCondTypeIf, 1},
                                             {handle, hipGraphCondTypeIf, 3},
                                             {handle, hipGraphCondTypeWhile, 2},
                                             {handle, hipGraphCondTypeSwitch, 0},
                                             {handle, hipGraphConditionalNodeType(3), 1}}) {
    hipGraphNodeParams params = {.type = hipGraphNodeTypeConditional, .conditional = bad};
    CHECK(hipGraphAddNode(&node, graph, nullptr, 0, &params) == hipErrorInvalidValue);
  }
  CHECK(graph.nodes().empty());

  const GraphView body = graph.conditional({}, handle, hipGraphCondTypeIf).bodies[0];
  CHECK(hipGraphDestroy(body) != hipSuccess);
  CHECK(hipGraphAddChildGraphNode(&node, other, nullptr, 0, graph) == hipErrorNotSupported);
  const OwnedEvent event;
  const hipGraphNode_t record = body.node(hipGraphAddEventRecordNode, {}, event);
  hipGraphExec_t exec = nullptr;
  CHECK(hipGraphInstantiate(&exec, graph, &node, nullptr, 0) == hipErrorNotSupported);
  CHECK(node == record);
}
