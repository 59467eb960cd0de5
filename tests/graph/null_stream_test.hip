// The null stream would wait for a blocking stream's captured work, which never runs. So every call that makes work
// there, or waits for it, must be refused and spoil the capture. The calls to try come from the API's table.
#include <hip/hip_ext.h>

#include <functional>
#include <map>
#include <set>
#include <string>

#include "graph/graphs.h"

namespace {

__device__ int variable;
__global__ void nothing() {}

const std::set<std::string> kTakeAStream = {
#include "stream_calls.inc"
};

// These only ask about a stream, set one up, or cannot be given the null stream.
const std::set<std::string> kMakeNoWork = {"hipStreamBeginCapture",
                                           "hipStreamBeginCaptureToGraph",
                                           "hipStreamBeginRecaptureToGraph",
                                           "hipStreamEndCapture",
                                           "hipStreamGetCaptureInfo",
                                           "hipStreamGetCaptureInfo_v2",
                                           "hipStreamIsCapturing",
                                           "hipStreamUpdateCaptureDependencies",
                                           "__hipPushCallConfiguration",
                                           "hipConfigureCall",
                                           "hipLaunchCooperativeKernelMultiDevice",
                                           "hipModuleLaunchCooperativeKernelMultiDevice",
                                           "hipOccupancyMaxActiveClusters",
                                           "hipOccupancyMaxPotentialClusterSize",
                                           "hipGetStreamDeviceId",
                                           "hipKernelNameRefByPtr",
                                           "hipExtStreamGetCUMask",
                                           "hipStreamCopyAttributes",
                                           "hipStreamDestroy",
                                           "hipStreamGetAttribute",
                                           "hipStreamGetDevResource",
                                           "hipStreamGetDevice",
                                           "hipStreamGetFlags",
                                           "hipStreamGetId",
                                           "hipStreamGetPriority"};

using Calls = std::map<std::string, std::function<hipError_t()>>;
#define CALL(name, ...) calls[#name] = [&] { return name(__VA_ARGS__); }
#define AND_ASYNC(name, ...) CALL(name, __VA_ARGS__), CALL(name##Async, __VA_ARGS__, nullptr)

// Valid arguments for every call.
struct Fixture {
  static constexpr size_t kBytes = 16;

  Fixture() {
    const hipChannelFormatDesc format = hipCreateChannelDesc<char>();
    for (hipArray_t& array : arrays) OK(hipMallocArray(&array, &format, kBytes, 1));
    OK(hipMallocManaged(&managed, bytes));
    OK(hipGetFuncBySymbol(&function, kernel));
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    add_launches(), add_copies(), add_fills(), add_memory_calls(), add_stream_calls();
  }
  ~Fixture() {
    (void)hipDeviceSynchronize();
    for (const hipArray_t array : arrays) (void)hipFreeArray(array);
    (void)hipFree(managed);
  }

  void add_launches() {
    CALL(hipLaunchKernel, kernel, 1, 1, nullptr, 0, nullptr);
    CALL(hipLaunchKernelExC, &config, kernel, nullptr);
    CALL(hipExtLaunchKernel, kernel, 1, 1, nullptr, 0, nullptr, nullptr, nullptr, 0);
    CALL(hipLaunchCooperativeKernel, kernel, 1, 1, nullptr, 0, nullptr);
    CALL(hipExtLaunchMultiKernelMultiDevice, &launch, 1, 0);
    CALL(hipDrvLaunchKernelEx, &driver_config, function, nullptr, nullptr);
    CALL(hipModuleLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
    CALL(hipModuleLaunchCooperativeKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr);
    CALL(hipExtModuleLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr, nullptr, nullptr, 0);
    CALL(hipHccModuleLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr, nullptr, nullptr);
    calls["hipLaunchByPtr"] = [this] { return (void)hipConfigureCall(1, 1, 0, nullptr), hipLaunchByPtr(kernel); };
    CALL(hipGraphLaunch, executable, nullptr);
    CALL(hipGraphUpload, executable, nullptr);
  }

  void add_copies() {
    constexpr hipMemcpyKind kAny = hipMemcpyDefault;
    AND_ASYNC(hipMemcpy, to, from, kBytes, kAny);
    AND_ASYNC(hipMemcpyHtoD, to, host, kBytes);
    AND_ASYNC(hipMemcpyDtoH, host, from, kBytes);
    AND_ASYNC(hipMemcpyDtoD, to, from, kBytes);
    AND_ASYNC(hipMemcpyPeer, to, 0, from, 0, kBytes);
    AND_ASYNC(hipMemcpyToSymbol, symbol, from, sizeof(int), 0, kAny);
    AND_ASYNC(hipMemcpyFromSymbol, to, symbol, sizeof(int), 0, kAny);
    AND_ASYNC(hipMemcpy2D, to, kBytes, from, kBytes, kBytes, 1, kAny);
    AND_ASYNC(hipMemcpyParam2D, &flat);
    AND_ASYNC(hipMemcpy3D, &box);
    AND_ASYNC(hipMemcpy3DPeer, &peer_box);
    AND_ASYNC(hipDrvMemcpy3D, &driver_box);
    CALL(hipDrvMemcpy2DUnaligned, &flat);
    CALL(hipMemcpyWithStream, to, from, kBytes, kAny, nullptr);

    AND_ASYNC(hipMemcpy2DToArray, arrays[0], 0, 0, from, kBytes, kBytes, 1, kAny);
    AND_ASYNC(hipMemcpy2DFromArray, to, kBytes, arrays[0], 0, 0, kBytes, 1, kAny);
    AND_ASYNC(hipMemcpyHtoA, arrays[0], 0, host, kBytes);
    AND_ASYNC(hipMemcpyAtoH, host, arrays[0], 0, kBytes);
    CALL(hipMemcpy2DArrayToArray, arrays[0], 0, 0, arrays[1], 0, 0, kBytes, 1, kAny);
    CALL(hipMemcpyAtoA, arrays[0], 0, arrays[1], 0, kBytes);
    CALL(hipMemcpyAtoD, to, arrays[0], 0, kBytes);
    CALL(hipMemcpyDtoA, arrays[0], 0, from, kBytes);
    CALL(hipMemcpyToArray, arrays[0], 0, 0, from, kBytes, kAny);
    CALL(hipMemcpyFromArray, to, arrays[0], 0, 0, kBytes, kAny);

    batched.dst.type = batched.src.type = hipMemcpyOperandTypePointer;
    batched.dst.op.ptr.ptr = to;
    batched.src.op.ptr.ptr = from;
    CALL(hipMemcpy3DBatchAsync, 1, &batched, nullptr, 0, nullptr);
    CALL(hipMemcpyBatchAsync, &to, &from, &bytes, 1, nullptr, nullptr, 0, nullptr, nullptr);
    CALL(hipExtMemcpyBatchAsync, &to, &from, &bytes, nullptr, nullptr, nullptr, 1, nullptr, nullptr, 0, nullptr);
  }

  void add_fills() {
    AND_ASYNC(hipMemset, to, 0, kBytes);
    AND_ASYNC(hipMemset2D, to, kBytes, 0, kBytes, 1);
    AND_ASYNC(hipMemset3D, box.dstPtr, 0, box.extent);
    AND_ASYNC(hipMemsetD8, to, 0, 4);
    AND_ASYNC(hipMemsetD16, to, 0, 4);
    AND_ASYNC(hipMemsetD32, to, 0, 4);
    AND_ASYNC(hipMemsetD2D8, to, kBytes, 0, 4, 1);
    AND_ASYNC(hipMemsetD2D16, to, kBytes, 0, 4, 1);
    AND_ASYNC(hipMemsetD2D32, to, kBytes, 0, 4, 1);
  }

  void add_memory_calls() {
    OK(hipMallocAsync(&to_free, kBytes, nullptr));
    CALL(hipFreeAsync, to_free, nullptr);
    CALL(hipMallocAsync, &allocated, kBytes, nullptr);
    CALL(hipMallocFromPoolAsync, &allocated, kBytes, pool, nullptr);
    CALL(hipMemPrefetchAsync, managed, kBytes, 0, nullptr);
    CALL(hipMemPrefetchAsync_v2, managed, kBytes, location, 0, nullptr);
    CALL(hipMemPrefetchBatchAsync, &managed, &bytes, 1, &location, &zero, 1, 0, hipStreamLegacy);
    CALL(hipMemDiscardBatchAsync, &managed, &bytes, 1, 0, hipStreamLegacy);
    CALL(hipDrvMemDiscardBatchAsync, &managed, &bytes, 1, 0, hipStreamLegacy);
    CALL(hipMemDiscardAndPrefetchBatchAsync, &managed, &bytes, 1, &location, &zero, 1, 0, hipStreamLegacy);
    CALL(hipDrvMemDiscardAndPrefetchBatchAsync, &managed, &bytes, 1, &location, &zero, 1, 0, hipStreamLegacy);
    CALL(hipStreamAttachMemAsync, nullptr, managed, 0, hipMemAttachGlobal);
  }

  void add_stream_calls() {
    CALL(hipEventRecord, event, nullptr);
    CALL(hipEventRecordWithFlags, event, nullptr, 0);
    CALL(hipStreamWaitEvent, nullptr, event, 0);
    CALL(hipLaunchHostFunc, nullptr, [](void*) {}, nullptr);
    CALL(hipStreamAddCallback, nullptr, [](hipStream_t, hipError_t, void*) {}, nullptr, 0);
    CALL(hipStreamWriteValue32, nullptr, to, 0, 0);
    CALL(hipStreamWriteValue64, nullptr, to, 0, 0);
    CALL(hipStreamWaitValue32, nullptr, to, 0, hipStreamWaitValueGte, UINT32_MAX);
    CALL(hipStreamWaitValue64, nullptr, to, 0, hipStreamWaitValueGte, UINT64_MAX);
    word.writeValue = {.operation = hipStreamMemOpWriteValue32, .address = to};
    CALL(hipStreamBatchMemOp, nullptr, 1, &word, 0);
    CALL(hipStreamSetAttribute, nullptr, hipLaunchAttributeSynchronizationPolicy, &policy);
    CALL(hipStreamQuery, nullptr);
    CALL(hipStreamSynchronize, nullptr);
  }

  Calls calls;
  const OwnedStream stream;
  const OwnedEvent event;
  const OwnedExecutable executable{capture(stream, [&] { nothing<<<1, 1, 0, stream>>>(); })};
  const DeviceArray<char> memory{2 * kBytes};
  char host[kBytes] = {};
  void *to = memory.data(), *from = memory.data() + kBytes;
  void *managed = nullptr, *allocated = nullptr, *to_free = nullptr;
  size_t bytes = kBytes, zero = 0;
  const void* symbol = &variable;
  void* kernel = reinterpret_cast<void*>(nothing);
  hipFunction_t function = nullptr;
  hipMemPool_t pool = nullptr;
  hipArray_t arrays[2] = {};
  hipMemLocation location = {hipMemLocationTypeDevice, 0};
  hipLaunchConfig_t config = {1, 1};
  HIP_LAUNCH_CONFIG driver_config = {1, 1, 1, 1, 1, 1};
  hipLaunchParams launch = {kernel, 1, 1};
  hipLaunchAttributeValue policy = {.syncPolicy = hipSyncPolicyAuto};
  hipStreamBatchMemOpParams word = {};
  hipMemcpy3DParms box = {.srcPtr = {from, kBytes, kBytes, 1},
                          .dstPtr = {to, kBytes, kBytes, 1},
                          .extent = {kBytes, 1, 1},
                          .kind = hipMemcpyDefault};
  hipMemcpy3DPeerParms peer_box = {.srcPtr = box.srcPtr, .dstPtr = box.dstPtr, .extent = box.extent};
  hip_Memcpy2D flat = {.srcMemoryType = hipMemoryTypeDevice,
                       .srcDevice = from,
                       .dstMemoryType = hipMemoryTypeDevice,
                       .dstDevice = to,
                       .WidthInBytes = kBytes,
                       .Height = 1};
  HIP_MEMCPY3D driver_box = {.srcMemoryType = hipMemoryTypeDevice,
                             .srcDevice = from,
                             .dstMemoryType = hipMemoryTypeDevice,
                             .dstDevice = to,
                             .WidthInBytes = kBytes,
                             .Height = 1,
                             .Depth = 1};
  hipMemcpy3DBatchOp batched = {.extent = box.extent, .srcAccessOrder = hipMemcpySrcAccessOrderStream};
};

// The call's result, and that of ending a capture of `stream` around it.
std::pair<hipError_t, hipError_t> during_capture(hipStream_t stream, const std::function<hipError_t()>& call) {
  OK(hipStreamSynchronize(nullptr));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  const hipError_t result = call();
  hipGraph_t graph = nullptr;
  const hipError_t ended = hipStreamEndCapture(stream, &graph);
  if (graph) OK(hipGraphDestroy(graph));
  return {result, ended};
}

}  // namespace

TEST_CASE("Every call that makes work on the null stream spoils a blocking stream's capture, and no other's") {
  const Fixture fixture;
  const OwnedStream non_blocking(hipStreamNonBlocking);
  std::set<std::string> known = kMakeNoWork;
  for (const auto& [name, call] : fixture.calls) {
    CAPTURE(name);
    known.insert(name);
    CHECK(during_capture(fixture.stream, call) ==
          std::pair(hipErrorStreamCaptureImplicit, hipErrorStreamCaptureInvalidated));
    CHECK(during_capture(non_blocking, call) == std::pair(hipSuccess, hipSuccess));
  }
  CHECK(known == kTakeAStream);
}
