#include "graph/capture_gate.h"

#include "base/quirks.h"
#include "graph/capture.h"

namespace coxa::graph {
namespace {

// Invalidates the captures that `conflicts` picks, and fails if there were any.
template <class Conflicts>
Status refuse_if(Conflicts conflicts, hipError_t code, const char* why) {
  bool any = false;
  for (const Ref<Capture>& capture : Capture::all_in_progress()) {
    if (!conflicts(*capture)) continue;
    capture->invalidate();
    any = true;
  }
  return any ? fail(code, "{}", why) : Status();
}

// The null stream would wait for the device's blocking streams, and the work of a captured one never runs.
bool holds_up(const Capture& capture, const Stream& stream) {
  return stream.kind() == Stream::Kind::null && capture.includes([&](const Stream& each) {
    return each.kind() == Stream::Kind::blocking && &each.device() == &stream.device();
  });
}

// A graph cannot depend on what one of its streams did before the capture began.
Status check_isolation(Capture& capture, const Event& event) {
  const Ref<Marker> marker = event.marker();
  const auto recorded_it = [&](const Stream& each) { return each.timeline().id() == marker->timeline; };
  if (!marker || (quirk::kCaptureWaitsOutsideGraph && !capture.includes(recorded_it))) return {};
  capture.invalidate();
  return fail(hipErrorStreamCaptureIsolation, "the event was recorded before the capture began");
}

}  // namespace

Status check_uncapturable_work(Stream& stream) {
  if (const Ref<CapturedStream> part = CapturedStream::of(stream)) {
    part->capture->invalidate();
    return fail(hipErrorStreamCaptureUnsupported, "this call cannot be captured");
  }
  if (stream.kind() != Stream::Kind::null) return {};
  return refuse_if([&](const Capture& capture) { return holds_up(capture, stream); }, hipErrorStreamCaptureImplicit,
                   "the null stream cannot be used while a blocking stream is captured");
}

Status record_event(Event& event, Stream& stream, bool external) {
  const Ref<CapturedStream> part = CapturedStream::of(stream);
  if (!part) [[likely]]
    return event.record(stream);
  return external ? part->add(make_ref<RecordWork>(Ref(&event))) : part->record_event(event);
}

Status wait_for_event(Stream& stream, Event& event, bool external) {
  const Ref<CapturedStream> part = CapturedStream::of(stream);
  if (part && external) return part->add(make_ref<WaitWork>(Ref(&event)));
  if (const Ref<Capture> source = Capture::of(event)) {
    if (!part) return source->fork(stream, event);
    if (part->capture == source) return part->update_dependencies(source->nodes_before(event), false);
    part->capture->invalidate();
    source->invalidate();
    return fail(hipErrorStreamCaptureMerge, "the event was recorded in another capture");
  }
  TRY(part ? check_isolation(*part->capture, event) : stream.pass_gate());
  return event.make_wait(stream);
}

Status check_may_wait(const Event& event, hipStreamCaptureMode mode) {
  const Ref<Capture> source = Capture::of(event);
  if (!source) return event.was_recorded() ? check_unsafe_call(mode) : Status();
  source->invalidate();
  return fail(hipErrorCapturedEvent, "the event was recorded in a capture, so it will never complete");
}

Status check_may_wait(const Device& device) {
  const auto is_on_device = [&](const Stream& stream) { return &stream.device() == &device; };
  return refuse_if([&](const Capture& capture) { return capture.includes(is_on_device); },
                   hipErrorStreamCaptureUnsupported, "one of the device's streams is being captured");
}

Status check_unsafe_call(hipStreamCaptureMode mode) {
  const auto forbids = [&](const Capture& capture) {
    if (capture.mode == hipStreamCaptureModeRelaxed || mode == hipStreamCaptureModeRelaxed) return false;
    return capture.thread == std::this_thread::get_id() ||
           (capture.mode == hipStreamCaptureModeGlobal && mode == hipStreamCaptureModeGlobal);
  };
  if (!Capture::any_in_progress()) [[likely]]
    return {};
  return refuse_if(forbids, hipErrorStreamCaptureUnsupported, "the capture mode forbids this call during a capture");
}

Status check_may_ask(const Stream& stream) {
  for (const Ref<Capture>& capture : Capture::all_in_progress()) {
    if (holds_up(*capture, stream)) return hipErrorStreamCaptureImplicit;
  }
  return {};
}

}  // namespace coxa::graph
