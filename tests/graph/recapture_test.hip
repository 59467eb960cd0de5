// Capturing into a graph again, which updates its nodes in place.
#include <vector>

#include "graph/graphs.h"

namespace {

// What a recapture's callback was told, and what it answers.
struct Witness {
  static hipError_t call(void* self, hipGraphNode_t node, const hipGraphNodeParams* original,
                         const hipGraphNodeParams* recaptured, hipGraphRecaptureStatus status) {
    Witness& witness = *static_cast<Witness*>(self);
    witness.nodes.push_back(node);
    witness.statuses.push_back(status);
    for (const hipGraphNodeParams* each : {original, recaptured}) {
      if (each->type == hipGraphNodeTypeKernel)
        witness.digits.push_back(*static_cast<int*>(each->kernel.kernelParams[1]));
    }
    return witness.answer;
  }

  Nodes nodes;
  std::vector<hipGraphRecaptureStatus> statuses;
  std::vector<int> digits;
  hipError_t answer = hipSuccess;
};

struct Recaptured {
  void begin(hipGraph_t graph) {
    hipGraphRecaptureCallbackData callback = {Witness::call, &witness};
    OK(hipStreamBeginRecaptureToGraph(stream, hipStreamCaptureModeGlobal, graph, &callback));
  }
  hipError_t end() { return hipStreamEndCapture(stream, &ended); }
  hipError_t digit(int value, hipStream_t on) const {
    append<<<1, 1, 0, on>>>(number.data(), value);
    return hipGetLastError();
  }
  OwnedGraph spelling(int first, int second) const {
    return capture(stream, [&] {
      OK(digit(first, stream));
      OK(digit(second, stream));
    });
  }

  const DeviceArray<int> number{64};
  const OwnedStream stream;
  Witness witness;
  hipGraph_t ended = nullptr;
};

}  // namespace

TEST_CASE_METHOD(Recaptured, "a recapture changes the nodes that differ, and no executable") {
  const OwnedGraph graph = spelling(1, 2);
  const Nodes nodes = graph.nodes();
  const OwnedExecutable exec(graph);
  begin(graph);
  OK(digit(1, stream));
  CHECK(CapturePoint(stream).after == Nodes{nodes[0]});
  OK(digit(3, stream));
  OK(end());
  CHECK(ended == graph);
  CHECK(graph.nodes() == nodes);
  CHECK(witness.nodes == Nodes{nodes[1]});
  CHECK(witness.statuses == std::vector{hipGraphRecaptureEligibleForUpdate});
  CHECK(witness.digits == std::vector{2, 3});
  exec.run();
  CHECK(exec.update(graph) == hipGraphExecUpdateSuccess);
  exec.run();
  CHECK(number.read()[0] == 1213);
}

TEST_CASE_METHOD(Recaptured, "work that does not match the next node fails alone") {
  const OwnedGraph graph = spelling(1, 2);
  const OwnedStream fork;
  begin(graph);
  order(stream, fork);
  CHECK(hipMemsetAsync(number.data(), 0, 4, stream) == hipErrorGraphRecaptureFailure);
  (void)hipGetLastError();
  OK(digit(4, stream));
  CHECK(digit(9, fork) == hipErrorGraphRecaptureFailure);
  OK(digit(5, stream));
  CHECK(digit(9, stream) == hipErrorGraphRecaptureFailure);
  hipGraphNode_t added = nullptr;
  CHECK(hipGraphAddEmptyNode(&added, graph, nullptr, 0) == hipErrorGraphRecaptureFailure);
  CHECK(hipGraphDestroyNode(graph.nodes()[0]) == hipErrorIllegalState);
  CHECK(hipStreamBeginRecaptureToGraph(OwnedStream(), hipStreamCaptureModeRelaxed, graph, nullptr) ==
        hipErrorIllegalState);
  OK(end());
  OwnedExecutable(graph).run();
  CHECK(number.read()[0] == 45);
  graph.empty();
}

TEST_CASE_METHOD(Recaptured,
                 "a recapture that leaves a node out destroys the graph, and one that cannot begin does not") {
  const OwnedGraph graph = spelling(1, 2);
  const OwnedGraph other = capture(stream, [&] {
    CHECK(hipStreamBeginRecaptureToGraph(stream, hipStreamCaptureModeGlobal, graph, nullptr) == hipErrorIllegalState);
    (void)hipGetLastError();
  });
  CHECK(graph.nodes().size() == 2);
  witness.answer = hipErrorUnknown;
  begin(graph);
  CHECK(digit(3, stream) == hipErrorGraphRecaptureFailure);
  CHECK(digit(2, stream) == hipErrorGraphRecaptureFailure);
  CHECK(witness.nodes.size() == 1);
  CHECK(end() == hipErrorGraphRecaptureFailure);
  CHECK(ended == nullptr);
  CHECK(CapturePoint(stream).status == hipStreamCaptureStatusNone);
  CHECK(hipGraphDestroy(graph) == hipErrorInvalidValue);
}

TEST_CASE_METHOD(Recaptured, "a recapture says when an executable will not take a change") {
  const auto fill = [&](size_t rows) { OK(hipMemset2DAsync(number.data(), 16, 1, 8, rows, stream)); };
  const OwnedGraph graph = capture(stream, [&] { fill(2); });
  const OwnedExecutable exec(graph);
  begin(graph);
  fill(3);
  OK(end());
  CHECK(witness.statuses == std::vector{hipGraphRecaptureIneligibleForUpdate});
  CHECK(exec.update(graph) == hipGraphExecUpdateErrorParametersChanged);
  OwnedExecutable(graph).run();
  CHECK(number.read()[8] == 0x01010101);
}

TEST_CASE_METHOD(Recaptured, "a recaptured allocation keeps its address, and cannot change its size") {
  void *first = nullptr, *again = nullptr;
  const OwnedGraph graph = capture(stream, [&] {
    OK(hipMallocAsync(&first, 100, stream));
    OK(hipFreeAsync(first, stream));
  });
  begin(graph);
  OK(hipMallocAsync(&again, 100, stream));
  OK(hipFreeAsync(again, stream));
  OK(end());
  CHECK(again == first);
  CHECK(witness.nodes.empty());

  begin(graph);
  CHECK(hipMallocAsync(&again, 200, stream) == hipErrorGraphRecaptureFailure);
  CHECK(witness.statuses == std::vector{hipGraphRecaptureError});
  CHECK(end() == hipErrorGraphRecaptureFailure);
}

TEST_CASE_METHOD(Recaptured, "a captured kernel has its stream's priority") {
  const OwnedGraph graph = spelling(1, 2);
  hipStream_t urgent = nullptr;
  OK(hipStreamCreateWithPriority(&urgent, hipStreamDefault, -1));
  OK(hipStreamBeginRecaptureToGraph(urgent, hipStreamCaptureModeGlobal, graph, nullptr));
  OK(digit(1, urgent));
  OK(digit(2, urgent));
  OK(hipStreamEndCapture(urgent, &ended));
  hipLaunchAttributeValue value = {};
  OK(hipGraphKernelNodeGetAttribute(graph.nodes()[0], hipLaunchAttributePriority, &value));
  CHECK(value.priority == -1);
  OK(hipStreamDestroy(urgent));
}
