#include "api/capture_rules.h"

#include "api/allocation.h"
#include "api/graph_nodes.h"
#include "memory/pool.h"

namespace coxa::api {
namespace {

using graph::Capture;
using graph::CapturedPlace;
using graph::CapturedStream;

// Invalidates the captures that `conflicts` picks, and says whether there were any.
template <class Conflicts>
bool spoil_captures(Conflicts conflicts) {
  if (!Capture::any_in_progress()) [[likely]]
    return false;
  bool any = false;
  for (const Ref<Capture>& capture : Capture::all_in_progress()) {
    if (!conflicts(*capture)) continue;
    capture->invalidate();
    any = true;
  }
  return any;
}

// The null stream would wait for the device's blocking streams, and the work of a captured one never runs.
Status check_null_stream(const Stream& stream) {
  if (stream.kind() != Stream::Kind::null) return {};
  if (!spoil_captures([&](const Capture& capture) { return capture.holds_up(stream); })) [[likely]]
    return {};
  return fail(hipErrorStreamCaptureImplicit, "the null stream cannot be used while a blocking stream is captured");
}

// A graph cannot depend on what one of its streams did before the capture began.
Status check_isolation(Capture& capture, const Event& event) {
  const Ref<Marker> marker = event.marker();
  if (!marker || !capture.includes([&](const Stream& each) { return each.timeline().id() == marker->timeline; })) {
    return {};
  }
  capture.invalidate();
  return fail(hipErrorStreamCaptureIsolation, "the event was recorded before the capture began");
}

}  // namespace

Status enqueue(Stream& stream, const Operation& operation) {
  if (Capture::any_in_progress()) [[unlikely]] {
    if (const Ref<Recorder> recorder = stream.recorder()) return recorder->record(stream, operation);
    TRY(check_null_stream(stream));
  }
  return stream.submit(operation);
}

Status record_event(Event& event, Stream& stream, unsigned flags) {
  if (Capture::any_in_progress()) [[unlikely]] {
    if (const Ref<CapturedStream> part = CapturedStream::of(stream)) {
      return flags & hipEventRecordExternal ? part->add(make_ref<graph::RecordWork>(Ref(&event)))
                                            : part->record_event(event);
    }
    TRY(check_null_stream(stream));
  }
  return event.record(stream);
}

Status wait_for_event(Stream& stream, Event& event, unsigned flags) {
  if (!Capture::any_in_progress()) [[likely]]
    return event.make_wait(stream);
  const Ref<CapturedStream> part = CapturedStream::of(stream);
  if (part && flags & hipEventWaitExternal) return part->add(make_ref<graph::WaitWork>(Ref(&event)));
  if (const Ref<CapturedPlace> place = CapturedPlace::of(event))
    return part ? part->wait_for(*place) : place->fork(stream);
  // As in HIP, any other wait for an uncaptured event is the stream's own, and no part of the graph.
  TRY(part ? check_isolation(*part->capture, event) : check_null_stream(stream));
  return event.make_wait(stream);
}

Result<Ref<Allocation>> capture_allocation(Stream& stream, const Pool& pool, size_t bytes) {
  if (!Pool::is_on_device(pool.properties)) return fail(hipErrorNotSupported, "a graph allocates only device memory");
  std::vector<hipMemAccessDesc> access;
  for (const Device& device : hsa::devices()) {
    const hipMemAccessFlags flags = pool.access(device);
    if (flags != hipMemAccessFlagsProtNone) access.push_back({{hipMemLocationTypeDevice, device.index}, flags});
  }
  hipMemAllocNodeParams params = {pool.properties, access.data(), access.size(), bytes};
  params.poolProps.handleTypes = hipMemHandleTypeNone;
  return allocation_at(TRY(TRY(captured(stream))->allocate(TRY(allocation_request(params)))));
}

Status capture_free(Stream& stream, void* address) { return TRY(captured(stream))->free(address); }

Status check_not_captured(Stream& stream) {
  if (!Capture::any_in_progress()) [[likely]]
    return {};
  const Ref<CapturedStream> part = CapturedStream::of(stream);
  if (!part) return check_null_stream(stream);
  part->capture->invalidate();
  return fail(hipErrorStreamCaptureUnsupported, "this call cannot be captured");
}

Status check_not_captured(Thread& thread, Event& event) {
  const Ref<CapturedPlace> place = CapturedPlace::of(event);
  if (!place) return check_unsafe_call(thread);
  place->capture->invalidate();
  return fail(hipErrorCapturedEvent, "the event was recorded in a capture, so it will never complete");
}

Status check_not_captured(const Device& device) {
  const auto is_on_device = [&](const Stream& stream) { return &stream.device() == &device; };
  if (!spoil_captures([&](const Capture& capture) { return capture.includes(is_on_device); })) return {};
  return fail(hipErrorStreamCaptureUnsupported, "a stream of device {} is being captured", device.index);
}

Status check_unsafe_call(Thread& thread) {
  if (!spoil_captures([&](const Capture& capture) { return capture.forbids_unsafe_calls(thread.capture_mode); }))
    return {};
  return fail(hipErrorStreamCaptureUnsupported, "the capture mode forbids this call while a stream is captured");
}

void abandon_capture(Stream& stream) {
  if (const Ref<CapturedStream> part = CapturedStream::of(stream)) part->abandon();
}

}  // namespace coxa::api
