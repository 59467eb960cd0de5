// Stream capture: what it builds, its rules, and the state that each failure leaves.
#include <thread>

#include "graph/graphs.h"

namespace {

// Ends a capture that must fail, and checks that the stream is then plain and can be captured again.
void end_spoilt(hipStream_t stream, hipError_t expected = hipErrorStreamCaptureInvalidated) {
  hipGraph_t graph = nullptr;
  CHECK(hipStreamEndCapture(stream, &graph) == expected);
  CHECK(graph == nullptr);
  CHECK(CapturePoint(stream).status == hipStreamCaptureStatusNone);
  CHECK(hipStreamEndCapture(stream, &graph) == hipErrorIllegalState);

  const DeviceArray<int> number(1);
  append<<<1, 1, 0, stream>>>(number.data(), 1);
  OwnedExecutable(capture(stream, [&] { append<<<1, 1, 0, stream>>>(number.data(), 2); })).run(stream);
  CHECK(number.read()[0] == 12);
}

template <class Action>
hipError_t in_thread(hipStreamCaptureMode mode, Action action) {
  hipError_t result = hipErrorUnknown;
  std::thread([&] {
    if (hipThreadExchangeStreamCaptureMode(&mode) == hipSuccess) result = action();
  }).join();
  return result;
}

constexpr hipStreamCaptureMode kModes[] = {hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal,
                                           hipStreamCaptureModeRelaxed};

}  // namespace

TEST_CASE("a capture runs nothing, and turns forks and joins into edges") {
  const HostArray<int> cells(3);
  int calls = 0;
  const OwnedStream origin, fork;
  const OwnedGraph graph = capture(origin, [&] {
    OK(hipMemsetD32Async(cells.data(), 1, 2, origin));
    order(origin, fork);
    append<<<1, 1, 0, origin>>>(cells.data(), 2);
    OK(hipMemcpyAsync(cells.data() + 2, cells.data() + 1, sizeof(int), hipMemcpyDefault, fork));
    order(fork, origin);
    OK(hipLaunchHostFunc(origin, increment, &calls));
    OK(hipStreamWriteValue32(origin, cells.data() + 1, 7, 0));
  });
  CHECK(CapturePoint(fork).status == hipStreamCaptureStatusNone);
  OK(hipDeviceSynchronize());
  CHECK((calls == 0 && cells.data()[0] == 0));

  const Nodes nodes = graph.nodes();
  REQUIRE(nodes.size() == 5);
  CHECK(dependencies_of(nodes[2]) == Nodes{nodes[0]});
  CHECK(dependencies_of(nodes[3]) == Nodes{nodes[1], nodes[2]});
  hipBatchMemOpNodeParams batch = {};
  OK(hipGraphBatchMemOpNodeGetParams(nodes[4], &batch));
  CHECK(batch.paramArray->writeValue.value == 7);
  OwnedExecutable(graph).run();
  CHECK(std::vector(cells.data(), cells.data() + 3) == std::vector{12, 7, 1});
  CHECK(calls == 1);
}

TEST_CASE("a capture can add to a graph, from dependencies that the program chooses") {
  const DeviceArray<int> number(1);
  const OwnedStream stream;
  const OwnedGraph graph;
  const hipGraphNode_t first = graph.kernel({}, append, number.data(), 1);
  OK(hipStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, hipStreamCaptureModeGlobal));
  CHECK(hipGraphDestroy(graph) == hipErrorIllegalState);
  append<<<1, 1, 0, stream>>>(number.data(), 2);
  hipGraphNode_t by_hand = graph.kernel(CapturePoint(stream).after, append, number.data(), 3);
  OK(hipStreamUpdateCaptureDependencies(stream, &by_hand, 1, hipStreamSetCaptureDependencies));
  const OwnedGraph other;
  hipGraphNode_t foreign = other.empty();
  CHECK(hipStreamUpdateCaptureDependencies(stream, &foreign, 1, hipStreamAddCaptureDependencies) ==
        hipErrorInvalidValue);
  CHECK(CapturePoint(stream).after == Nodes{by_hand});
  append<<<1, 1, 0, stream>>>(number.data(), 4);
  hipGraph_t ended = nullptr;
  OK(hipStreamEndCapture(stream, &ended));
  CHECK(ended == graph);
  OwnedExecutable(graph).run();
  CHECK(number.read()[0] == 1234);
}

TEST_CASE("stream-ordered allocation and external events become nodes") {
  const HostArray<int> result(1);
  const OwnedStream stream;
  const OwnedEvent awaited, recorded;
  const OwnedGraph graph = capture(stream, [&] {
    int* block = nullptr;
    OK(hipStreamWaitEvent(stream, awaited, hipEventWaitExternal));
    OK(hipMallocAsync(&block, sizeof(int), stream));
    OK(hipMemsetD32Async(block, 5, 1, stream));
    OK(hipMemcpyAsync(result.data(), block, sizeof(int), hipMemcpyDefault, stream));
    OK(hipEventRecordWithFlags(recorded, stream, hipEventRecordExternal));
    OK(hipFreeAsync(block, stream));
  });
  std::vector<hipGraphNodeType> types;
  for (const hipGraphNode_t node : graph.nodes()) types.push_back(type_of(node));
  CHECK(types == std::vector{hipGraphNodeTypeWaitEvent, hipGraphNodeTypeMemAlloc, hipGraphNodeTypeMemset,
                             hipGraphNodeTypeMemcpy, hipGraphNodeTypeEventRecord, hipGraphNodeTypeMemFree});
  const OwnedExecutable exec(graph);
  OK(hipGraphLaunch(exec, stream));
  OK(hipEventSynchronize(recorded));
  CHECK(result.data()[0] == 5);
}

TEST_CASE("the modes decide who may make an unsafe call") {
  const OwnedStream stream, other;
  const OwnedEvent event;
  OK(hipEventRecord(event, other));
  OK(hipEventSynchronize(event));
  const auto query = [&] { return hipEventQuery(event); };
  const auto expect = [&](hipError_t result, bool forbidden) {
    CHECK(result == (forbidden ? hipErrorStreamCaptureUnsupported : hipSuccess));
    if (forbidden) return end_spoilt(stream);
    hipGraph_t graph = nullptr;
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphDestroy(graph));
  };
  for (const hipStreamCaptureMode of_capture : kModes) {
    for (hipStreamCaptureMode of_thread : kModes) {
      OK(hipStreamBeginCapture(stream, of_capture));
      expect(in_thread(of_thread, query),
             of_capture == hipStreamCaptureModeGlobal && of_thread == hipStreamCaptureModeGlobal);

      const bool strict = of_capture != hipStreamCaptureModeRelaxed && of_thread != hipStreamCaptureModeRelaxed;
      OK(hipStreamBeginCapture(stream, of_capture));
      OK(hipThreadExchangeStreamCaptureMode(&of_thread));
      const hipError_t result = hipFree(nullptr);
      OK(hipThreadExchangeStreamCaptureMode(&of_thread));
      expect(result, strict);
    }
  }
}

TEST_CASE("what cannot be captured spoils the capture, and ending it cleans up") {
  const DeviceArray<int> number(1);
  const OwnedStream stream;
  const OwnedEvent event, earlier;
  OK(hipEventRecord(earlier, stream));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  OK(hipEventRecord(event, stream));
  SECTION("waiting for the stream") { CHECK(hipStreamSynchronize(stream) == hipErrorStreamCaptureUnsupported); }
  SECTION("waiting for the device") { CHECK(hipDeviceSynchronize() == hipErrorStreamCaptureUnsupported); }
  SECTION("asking about its event") { CHECK(hipEventQuery(event) == hipErrorCapturedEvent); }
  SECTION("using the null stream") { CHECK(hipMemset(number.data(), 0, 4) == hipErrorStreamCaptureImplicit); }
  SECTION("forking to the null stream") {
    CHECK(hipStreamWaitEvent(nullptr, event, 0) == hipErrorStreamCaptureImplicit);
  }
  SECTION("depending on uncaptured work") {
    CHECK(hipStreamWaitEvent(stream, earlier, 0) == hipErrorStreamCaptureIsolation);
  }
  SECTION("merging with another capture") {
    const OwnedStream other;
    OK(hipStreamBeginCapture(other, hipStreamCaptureModeRelaxed));
    CHECK(hipStreamWaitEvent(other, event, 0) == hipErrorStreamCaptureMerge);
  }
  CHECK(CapturePoint(stream).status == hipStreamCaptureStatusInvalidated);
  CHECK(hipLaunchHostFunc(stream, increment, nullptr) == hipErrorStreamCaptureInvalidated);
  end_spoilt(stream);
  CHECK(hipEventQuery(event) == hipSuccess);
}

TEST_CASE("a fork that is never joined fails the capture and frees both streams") {
  const OwnedStream origin, fork;
  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
  order(origin, fork);
  append<<<1, 1, 0, fork>>>(nullptr, 1);
  end_spoilt(origin, hipErrorStreamCaptureUnjoined);
  CHECK(CapturePoint(fork).status == hipStreamCaptureStatusNone);
  OK(hipStreamSynchronize(fork));
}

TEST_CASE("a capture ends on its own stream, and in its own thread unless it is relaxed") {
  const OwnedStream origin, fork;
  hipGraph_t graph = nullptr;
  const auto end = [&] { return hipStreamEndCapture(origin, &graph); };
  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeRelaxed));
  OK(in_thread(hipStreamCaptureModeGlobal, end));
  OK(hipGraphDestroy(graph));

  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeThreadLocal));
  CHECK(in_thread(hipStreamCaptureModeGlobal, end) == hipErrorStreamCaptureWrongThread);
  order(origin, fork);
  CHECK(hipStreamBeginCapture(fork, hipStreamCaptureModeGlobal) == hipErrorIllegalState);
  CHECK(hipStreamEndCapture(fork, &graph) == hipErrorStreamCaptureUnmatched);
  OK(end());
  OK(hipGraphDestroy(graph));
}

TEST_CASE("asking about an event that was never recorded does no harm to a capture") {
  const OwnedStream origin, other(hipStreamNonBlocking);
  const OwnedEvent fresh, recorded(hipEventDisableTiming);
  OK(hipEventRecord(recorded, other));
  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
  OK(hipEventQuery(fresh));
  OK(hipEventSynchronize(fresh));
  CHECK(hipEventQuery(recorded) == hipErrorStreamCaptureUnsupported);
  end_spoilt(origin);
}

TEST_CASE("a non-blocking capture leaves the null stream free, and dies with its stream") {
  const DeviceArray<int> number(1);
  const OwnedStream fork(hipStreamNonBlocking);
  {
    const OwnedStream origin(hipStreamNonBlocking);
    OK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    order(origin, fork);
    append<<<1, 1>>>(number.data(), 1);
    CHECK(CapturePoint(origin).status == hipStreamCaptureStatusActive);
  }
  CHECK(CapturePoint(fork).status == hipStreamCaptureStatusNone);
  OK(hipDeviceSynchronize());
  CHECK(number.read()[0] == 1);
}

TEST_CASE("only a spoilt capture ends with nowhere to put its graph") {
  const OwnedStream stream;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  CHECK(hipStreamEndCapture(stream, nullptr) == hipErrorInvalidValue);
  CHECK(hipStreamSynchronize(stream) == hipErrorStreamCaptureUnsupported);
  CHECK(hipStreamEndCapture(stream, nullptr) == hipErrorStreamCaptureInvalidated);
  CHECK(CapturePoint(stream).status == hipStreamCaptureStatusNone);
}
