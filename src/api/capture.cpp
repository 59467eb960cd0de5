// Beginning, ending and asking about stream captures.
#include "graph/capture.h"

#include "api/graph_nodes.h"
#include "graph/capture_gate.h"

namespace coxa::api {
namespace {

using graph::Capture;
using graph::CapturedStream;

Status check_mode(hipStreamCaptureMode mode) {
  if (std::bit_cast<unsigned>(mode) <= hipStreamCaptureModeRelaxed) return {};
  return invalid("unknown capture mode {}", std::bit_cast<int>(mode));
}

Result<Ref<Stream>> origin_of(Call call, hipStream_t stream, hipStreamCaptureMode mode) {
  Ref<Stream> origin = TRY(call.stream(stream));
  if (origin->kind() == Stream::Kind::null)
    return fail(hipErrorStreamCaptureUnsupported, "the null stream cannot be captured");
  TRY(check_mode(mode));
  return origin;
}

// For a recapture's callback. A node of memory words has no place in the structure, and gives its type alone.
hipGraphNodeParams describe(const Work& work, std::vector<void*>& arguments) {
  using namespace graph;
  hipGraphNodeParams params = {.type = work.type};
  if (const auto* kernel = work.as<KernelWork>()) {
    const Launch& launch = kernel->launch;
    for (const auto [offset, size] : launch.function->info.parameters)
      arguments.push_back(const_cast<std::byte*>(launch.packed_arguments.data()) + offset);
    params.kernel = params_of(*kernel);
    params.kernel.kernelParams = arguments.data();
  }
  if (const auto* copy = work.as<CopyWork>()) params.memcpy.copyParams = params_of(*copy);
  if (const auto* fill = work.as<FillWork>()) params.memset = params_of(*fill);
  if (const auto* host = work.as<HostWork>()) params.host = {host->call.function, host->call.data};
  if (const auto* record = work.as<RecordWork>()) params.eventRecord = {record->event->handle};
  if (const auto* wait = work.as<WaitWork>()) params.eventWait = {wait->event->handle};
  if (const auto* allocation = work.as<AllocationWork>()) params.alloc = allocation->params;
  if (const auto* free = work.as<FreeWork>()) params.free = {free->block()->address()};
  return params;
}

Result<Ref<CapturedStream>> captured(const Stream& stream) {
  if (Ref<CapturedStream> part = CapturedStream::of(stream)) return part;
  return fail(hipErrorIllegalState, "the stream is not being captured");
}

}  // namespace

Status hipStreamBeginCapture(Call call, hipStream_t stream, hipStreamCaptureMode mode) {
  return Capture::begin(*TRY(origin_of(call, stream, mode)), mode, nullptr, {});
}

Status hipStreamBeginCaptureToGraph(Call call, hipStream_t stream, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                    const hipGraphEdgeData* edgeData, size_t dependencyCount,
                                    hipStreamCaptureMode mode) {
  const graph::Nodes nodes = TRY(node_list(dependencies, dependencyCount));
  for (const hipGraphEdgeData& edge : std::span(edgeData, edgeData ? dependencyCount : 0)) {
    if (std::bit_cast<uint64_t>(edge) != 0) return fail(hipErrorNotSupported, "only ordinary edges are supported");
  }
  Ref<graph::Graph> target = TRY(graph_of(graph));
  return Capture::begin(*TRY(origin_of(call, stream, mode)), mode, std::move(target), nodes);
}

Status hipStreamBeginRecaptureToGraph(Call call, hipStream_t stream, hipStreamCaptureMode mode, hipGraph_t graph,
                                      hipGraphRecaptureCallbackData* callback) {
  const Ref<graph::Graph> target = TRY(graph_of(graph));
  return Capture::begin_again(*TRY(origin_of(call, stream, mode)), mode, target,
                              callback ? *callback : hipGraphRecaptureCallbackData(), describe);
}

Status hipStreamEndCapture(Call call, hipStream_t stream, hipGraph_t* graph) {
  const Ref<Stream> origin = TRY(call.stream(stream));
  const Ref<Capture> capture = TRY(captured(*origin))->capture;
  // The caller has the graph already if it was captured into, and then keeps it whatever happens.
  // A spoilt capture has none to give, and ends even so.
  if (capture->owns_graph && (graph || capture->status() == hipStreamCaptureStatusActive)) TRY(give(graph, nullptr));
  const hipGraph_t built = TRY(capture->end(*origin));
  if (graph) *graph = built;
  return {};
}

Status hipThreadExchangeStreamCaptureMode(Call call, hipStreamCaptureMode* mode) {
  TRY(require(mode));
  TRY(check_mode(*mode));
  std::swap(call.thread.capture_mode, *mode);
  return {};
}

Status hipStreamGetCaptureInfo_v2(Call call, hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id,
                                  hipGraph_t* graph, const hipGraphNode_t** dependencies, size_t* dependencyCount) {
  TRY(require(status));
  const Ref<Stream> asked = TRY(call.any_stream(stream));
  TRY(graph::check_may_ask(*asked));
  const Ref<CapturedStream> part = CapturedStream::of(*asked);
  *status = part ? part->capture->status() : hipStreamCaptureStatusNone;
  if (*status != hipStreamCaptureStatusActive) return {};
  const graph::Nodes nodes = part->dependencies();
  if (id) *id = part->capture->id;
  if (graph) *graph = part->capture->graph->handle();
  if (dependencies) *dependencies = nodes.data();
  if (dependencyCount) *dependencyCount = nodes.size();
  return {};
}

Status hipStreamUpdateCaptureDependencies(Call call, hipStream_t stream, hipGraphNode_t* dependencies,
                                          size_t dependencyCount, unsigned int flags) {
  const Ref<CapturedStream> part = TRY(captured(*TRY(call.stream(stream))));
  TRY(check_flags(flags, hipStreamSetCaptureDependencies));
  return part->update_dependencies(TRY(node_list(dependencies, dependencyCount)),
                                   flags == hipStreamSetCaptureDependencies);
}

}  // namespace coxa::api
