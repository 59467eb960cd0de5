// Each way to change a node, in a graph or in an executable, shows in the next launch.
#include "graph/graphs.h"

namespace {

__device__ int variable;

constexpr hipMemcpyKind kAny = hipMemcpyDefault;

// A graph whose one node writes `out`, and the digits for it to copy there.
class OneNode {
 protected:
  OneNode() {
    const int values[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    OK(hipMemcpy(digits.data(), values, sizeof values, kAny));
    OK(hipCtxGetCurrent(&context));
  }

  int result(hipError_t change, const OwnedExecutable& exec) const {
    OK(change);
    exec.run();
    return out.read()[0];
  }
  int result(hipError_t change = hipSuccess) const { return result(change, OwnedExecutable(graph)); }

  hipMemcpy3DParms box(int digit) const {
    return {
        .srcPtr = {digits.data() + digit, 4, 4, 1}, .dstPtr = {out.data(), 4, 4, 1}, .extent = {4, 1, 1}, .kind = kAny};
  }
  HIP_MEMCPY3D driver_box(int digit) const {
    return {.srcMemoryType = hipMemoryTypeDevice,
            .srcDevice = digits.data() + digit,
            .srcPitch = 4,
            .srcHeight = 1,
            .dstMemoryType = hipMemoryTypeDevice,
            .dstDevice = out.data(),
            .dstPitch = 4,
            .dstHeight = 1,
            .WidthInBytes = 4,
            .Height = 1,
            .Depth = 1};
  }
  hipMemsetParams fill(unsigned value) const {
    return {.dst = out.data(), .elementSize = 4, .height = 1, .value = value, .width = 1};
  }

  const DeviceArray<int> digits{10}, out{1};
  const OwnedGraph graph;
  hipCtx_t context = nullptr;
};

}  // namespace

TEST_CASE_METHOD(OneNode, "a copy node is changed in every form") {
  hipMemcpy3DParms params = box(1);
  const hipGraphNode_t node = graph.node(hipGraphAddMemcpyNode, {}, &params);
  const OwnedExecutable exec(graph);
  params = box(2);
  CHECK(result(hipGraphMemcpyNodeSetParams(node, &params)) == 2);
  CHECK(result(hipGraphMemcpyNodeSetParams1D(node, out.data(), digits.data() + 3, 4, kAny)) == 3);
  CHECK(result(hipSuccess, exec) == 1);
  params = box(4);
  CHECK(result(hipGraphExecMemcpyNodeSetParams(exec, node, &params), exec) == 4);
  CHECK(result(hipGraphExecMemcpyNodeSetParams1D(exec, node, out.data(), digits.data() + 5, 4, kAny), exec) == 5);
}

TEST_CASE_METHOD(OneNode, "a copy node is changed in the driver's form") {
  HIP_MEMCPY3D params = driver_box(1);
  const hipGraphNode_t node = graph.node(hipDrvGraphAddMemcpyNode, {}, &params, context);
  const OwnedExecutable exec(graph);
  params = driver_box(2);
  CHECK(result(hipDrvGraphMemcpyNodeSetParams(node, &params)) == 2);
  params = driver_box(3);
  CHECK(result(hipDrvGraphExecMemcpyNodeSetParams(exec, node, &params, context), exec) == 3);
  OK(hipDrvGraphMemcpyNodeGetParams(node, &params));
  CHECK(params.srcDevice == digits.data() + 2);
}

TEST_CASE_METHOD(OneNode, "a node gives back the fields that it was given and had no use for") {
  HIP_MEMCPY3D copy = driver_box(1), read_copy = {};
  copy.srcHost = &copy;
  OK(hipDrvGraphMemcpyNodeGetParams(graph.node(hipDrvGraphAddMemcpyNode, {}, &copy, context), &read_copy));
  CHECK(read_copy.srcHost == &copy);
  CHECK(read_copy.srcPitch == copy.srcPitch);

  for (const size_t pitch : {0, 2, 64}) {
    hipMemsetParams fill = {.dst = digits.data(), .elementSize = 4, .height = 1, .pitch = pitch, .width = 1};
    OK(hipGraphMemsetNodeGetParams(graph.node(hipGraphAddMemsetNode, {}, &fill), &fill));
    CHECK(fill.pitch == pitch);
  }
}

TEST_CASE_METHOD(OneNode, "copy nodes are aimed at a variable") {
  const DeviceArray<int> unused(1);
  const hipGraphNode_t in = graph.copy({}, unused.data(), digits.data(), 4);
  const hipGraphNode_t back = graph.copy({in}, unused.data(), digits.data(), 4);
  const OwnedExecutable exec(graph);
  OK(hipGraphMemcpyNodeSetParamsToSymbol(in, &variable, digits.data() + 6, 4, 0, kAny));
  CHECK(result(hipGraphMemcpyNodeSetParamsFromSymbol(back, out.data(), &variable, 4, 0, kAny)) == 6);
  OK(hipGraphExecMemcpyNodeSetParamsToSymbol(exec, in, &variable, digits.data() + 7, 4, 0, kAny));
  CHECK(result(hipGraphExecMemcpyNodeSetParamsFromSymbol(exec, back, out.data(), &variable, 4, 0, kAny), exec) == 7);
}

TEST_CASE_METHOD(OneNode, "a fill node is changed in every form") {
  hipGraphNodeParams params = {.type = hipGraphNodeTypeMemset, .memset = fill(1)};
  const hipGraphNode_t node = graph.node(hipDrvGraphAddMemsetNode, {}, &params.memset, context);
  const OwnedExecutable exec(graph);
  CHECK(result() == 1);
  params.memset = fill(2);
  CHECK(result(hipGraphMemsetNodeSetParams(node, &params.memset)) == 2);
  params.memset = fill(3);
  CHECK(result(hipGraphNodeSetParams(node, &params)) == 3);
  params.memset = fill(4);
  CHECK(result(hipDrvGraphExecMemsetNodeSetParams(exec, node, &params.memset, context), exec) == 4);
  params.memset = fill(5);
  CHECK(result(hipGraphExecNodeSetParams(exec, node, &params), exec) == 5);

  OK(hipMemset(out.data(), 0, 4));
  CHECK(result(hipGraphNodeSetEnabled(exec, node, 0), exec) == 0);
  unsigned enabled = 1;
  OK(hipGraphNodeGetEnabled(exec, node, &enabled));
  CHECK(enabled == 0);
}

TEST_CASE_METHOD(OneNode, "batch and host nodes are changed") {
  hipStreamBatchMemOpParams write = {.writeValue = {.operation = hipStreamMemOpWriteValue32, .address = out.data()}};
  hipBatchMemOpNodeParams batch = {context, 1, &write};
  const hipGraphNode_t batch_node = graph.node(hipGraphAddBatchMemOpNode, {}, &batch);
  int before = 0, after = 0;
  const hipHostNodeParams host = {increment, &after};
  OK(hipGraphHostNodeSetParams(graph.host({}, increment, &before), &host));
  write.writeValue.value = 8;
  CHECK(result(hipGraphBatchMemOpNodeSetParams(batch_node, &batch)) == 8);
  CHECK((before == 0 && after == 1));
}

TEST_CASE_METHOD(OneNode, "event nodes are given other events") {
  const OwnedEvent start, first, second, third;
  const hipGraphNode_t record = graph.node(hipGraphAddEventRecordNode, {}, first);
  const hipGraphNode_t wait = graph.node(hipGraphAddEventWaitNode, {record}, first);
  OK(hipGraphEventRecordNodeSetEvent(record, second));
  OK(hipGraphEventWaitNodeSetEvent(wait, second));
  hipEvent_t awaited = nullptr;
  OK(hipGraphEventWaitNodeGetEvent(wait, &awaited));
  CHECK(awaited == second);

  const OwnedExecutable exec(graph);
  OK(hipEventRecord(start));
  exec.run();
  const auto was_recorded = [&](hipEvent_t event) {
    float time = 0;
    return hipEventElapsedTime(&time, start, event) == hipSuccess;
  };
  CHECK((!was_recorded(first) && was_recorded(second) && !was_recorded(third)));
  OK(hipGraphExecEventRecordNodeSetEvent(exec, record, third));
  OK(hipGraphExecEventWaitNodeSetEvent(exec, wait, third));
  exec.run();
  CHECK(was_recorded(third));
}

TEST_CASE_METHOD(OneNode, "a kernel node's attributes are copied to another") {
  const hipGraphNode_t first = graph.kernel({}, add, out.data(), 1), second = graph.kernel({}, add, out.data(), 2);
  hipLaunchAttributeValue value = {};
  value.cooperative = 1;
  OK(hipGraphKernelNodeSetAttribute(first, hipLaunchAttributeCooperative, &value));
  OK(hipGraphKernelNodeCopyAttributes(first, second));
  value = {};
  OK(hipGraphKernelNodeGetAttribute(second, hipLaunchAttributeCooperative, &value));
  CHECK(value.cooperative == 1);
  CHECK(result() == 3);
}

TEST_CASE_METHOD(OneNode, "a kernel node that is set again moves to the current device") {
  const hipGraphNode_t node = graph.kernel({}, add, out.data(), 1);
  OK(hipSetDevice(1));
  const DeviceArray<int> elsewhere(1);
  OK(hipGraphKernelNodeSetParams(node, KernelCall(add, elsewhere.data(), 2)));
  const OwnedExecutable exec(graph);
  exec.run();
  CHECK(elsewhere.read()[0] == 2);
  OK(hipSetDevice(0));
}

TEST_CASE("an upload at instantiation needs a stream") {
  const OwnedGraph graph;
  hipGraphExec_t exec = nullptr;
  CHECK(hipGraphInstantiateWithFlags(&exec, graph, hipGraphInstantiateFlagUpload) == hipErrorInvalidValue);
  hipGraphInstantiateParams params = {.flags = hipGraphInstantiateFlagUpload};
  params.uploadStream = OwnedStream();
  CHECK(hipGraphInstantiateWithParams(&exec, graph, &params) == hipErrorInvalidValue);
}

TEST_CASE("graphs, nodes and executables tell their place and identity") {
  const OwnedGraph graph, other;
  const hipGraphNode_t root = graph.empty(), leaf = graph.empty({root});
  hipGraphNode_t found[2] = {};
  size_t count = 2;
  OK(hipGraphGetRootNodes(graph, found, &count));
  CHECK((count == 1 && found[0] == root));
  OK(hipGraphNodeGetDependentNodes(root, found, &count));
  CHECK((count == 1 && found[0] == leaf));

  const auto differ = []<class Handle, class Id>(hipError_t (*get)(Handle, Id*), auto&& a, auto&& b) {
    Id first = 0, second = 0;
    OK(get(a, &first));
    OK(get(b, &second));
    return first != second;
  };
  const OwnedExecutable exec(graph, hipGraphInstantiateFlagAutoFreeOnLaunch), again(graph);
  CHECK(differ(hipGraphGetId, graph, other));
  CHECK(differ(hipGraphNodeGetLocalId, root, leaf));
  CHECK(differ(hipGraphNodeGetToolsId, root, other.empty()));
  CHECK(differ(hipGraphExecGetId, exec, again));
  unsigned long long flags = 0;
  OK(hipGraphExecGetFlags(exec, &flags));
  CHECK(flags == hipGraphInstantiateFlagAutoFreeOnLaunch);
}

TEST_CASE_METHOD(OneNode, "an upload runs nothing, and the high mark of graph memory starts again") {
  int* memory = nullptr;
  const hipGraphNode_t allocation = graph.allocate({}, memory, 4096);
  graph.node(hipDrvGraphAddMemFreeNode, {graph.kernel({allocation}, add, out.data(), 1)}, memory);
  {
    const OwnedExecutable exec(graph);
    CHECK(result(hipGraphUpload(exec, nullptr), exec) == 1);
  }
  uint64_t mark = 0;
  OK(hipDeviceGetGraphMemAttribute(0, hipGraphMemAttrUsedMemHigh, &mark));
  CHECK(mark >= 4096);
  OK(hipDeviceGraphMemTrim(0));
  mark = 0;
  OK(hipDeviceSetGraphMemAttribute(0, hipGraphMemAttrUsedMemHigh, &mark));
  OK(hipDeviceGetGraphMemAttribute(0, hipGraphMemAttrUsedMemHigh, &mark));
  CHECK(mark == 0);
}

TEST_CASE("a user object goes with the last of its counted references") {
  const HostArray<int> destroyed(1);
  const OwnedGraph graph;
  hipUserObject_t object = nullptr;
  OK(hipUserObjectCreate(&object, destroyed.data(), increment, 1, hipUserObjectNoDestructorSync));
  OK(hipUserObjectRetain(object, 2));
  OK(hipGraphRetainUserObject(graph, object, 2, 0));
  OK(hipUserObjectRelease(object, 3));
  OK(hipGraphReleaseUserObject(graph, object, 1));
  CHECK(destroyed.data()[0] == 0);
  OK(hipGraphReleaseUserObject(graph, object, 1));
  while (destroyed[0] == 0) sched_yield();
  CHECK(destroyed.data()[0] == 1);
}

TEST_CASE("the per-thread forms capture and launch on the thread's own stream") {
  int calls = 0;
  const OwnedStream joiner(hipStreamNonBlocking);
  const OwnedEvent event;
  OK(hipStreamBeginCapture_spt(nullptr, hipStreamCaptureModeGlobal));
  hipStreamCaptureStatus status = {};
  OK(hipStreamIsCapturing_spt(nullptr, &status));
  CHECK(status == hipStreamCaptureStatusActive);
  OK(hipEventRecord_spt(event, nullptr));
  OK(hipStreamWaitEvent(joiner, event));
  OK(hipStreamIsCapturing(joiner, &status));
  CHECK(status == hipStreamCaptureStatusActive);
  OK(hipLaunchHostFunc(joiner, increment, &calls));
  OK(hipEventRecord(event, joiner));
  OK(hipStreamWaitEvent_spt(nullptr, event, 0));
  OK(hipLaunchHostFunc_spt(nullptr, increment, &calls));

  unsigned long long ids[3] = {};
  OK(hipStreamGetCaptureInfo(joiner, &status, ids));
  OK(hipStreamGetCaptureInfo_spt(nullptr, &status, ids + 1));
  OK(hipStreamGetCaptureInfo_v2_spt(nullptr, &status, ids + 2, nullptr, nullptr, nullptr));
  CHECK((ids[0] != 0 && ids[1] == ids[0] && ids[2] == ids[0]));
  hipGraph_t captured = nullptr;
  OK(hipStreamEndCapture_spt(nullptr, &captured));
  const OwnedGraph graph(captured);
  CHECK(graph.edge_count() == 1);

  const OwnedExecutable exec(graph);
  OK(hipGraphLaunch_spt(exec, nullptr));
  OK(hipStreamAddCallback_spt(nullptr, [](hipStream_t, hipError_t, void* count) { increment(count); }, &calls, 0));
  OK(hipStreamSynchronize_spt(nullptr));
  OK(hipStreamQuery_spt(nullptr));
  CHECK(calls == 3);
  unsigned flags = 1;
  int priority = 1;
  OK(hipStreamGetFlags_spt(nullptr, &flags));
  OK(hipStreamGetPriority_spt(nullptr, &priority));
  CHECK((flags == hipStreamDefault && priority == 0));
}
