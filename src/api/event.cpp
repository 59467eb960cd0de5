// Events.
#include <bit>

#include "api/call.h"
#include "graph/capture_gate.h"
#include "stream/pooled_memory.h"
#include "stream/shared_event.h"

namespace coxa::api {

Status hipEventCreateWithFlags(Call call, hipEvent_t* event, unsigned int flags) {
  constexpr unsigned kScopes = hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
  TRY(require(event));
  TRY(check_flags(flags, hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess | kScopes));
  if (std::popcount(flags & kScopes) > 1) return invalid("the flags name several release scopes");
  if (flags & hipEventInterprocess && !(flags & hipEventDisableTiming)) {
    return invalid("hipEventInterprocess needs hipEventDisableTiming");
  }
  const Ref<Event> made = flags & hipEventInterprocess ? TRY(SharedEvent::create(call.device(), flags))
                                                       : make_ref<Event>(call.device(), flags);
  *event = made->handle = Handles<Event>::insert(made);
  return {};
}

Status hipEventDestroy(Call, hipEvent_t event) {
  if (Handles<Event>::erase(event)) return {};
  if (kind_of(event) == HandleKind::event) return fail(hipErrorContextIsDestroyed, "this event was destroyed");
  return fail(hipErrorInvalidHandle, "this is not an event");
}

Status hipEventRecordWithFlags(Call call, hipEvent_t event, hipStream_t stream, unsigned int flags) {
  const Ref<Event> recorded = TRY(event_of(event));
  const Ref<Stream> target = TRY(call.stream(stream));
  TRY(check_flags(flags, hipEventRecordExternal));
  if (&recorded->device != &target->device()) return fail(hipErrorInvalidHandle, "the event belongs to another device");
  return graph::record_event(*recorded, *target, flags);
}

Status hipStreamWaitEvent(Call call, hipStream_t stream, hipEvent_t event, unsigned int flags) {
  const Ref<Event> awaited = TRY(event_of(event));
  TRY(check_flags(flags, hipEventWaitExternal));
  return graph::wait_for_event(*TRY(call.stream_or_invalid(stream)), *awaited, flags);
}

Status hipEventQuery(Call call, hipEvent_t event) {
  const Ref<Event> asked = TRY(event_of(event));
  TRY(graph::check_may_wait(*asked, call.thread.capture_mode));
  return TRY(asked->query()) ? hipSuccess : hipErrorNotReady;
}

Status hipEventSynchronize(Call call, hipEvent_t event) {
  const Ref<Event> awaited = TRY(event_of(event));
  TRY(graph::check_may_wait(*awaited, call.thread.capture_mode));
  return shrinking_pools(awaited->synchronize());
}

Status hipEventElapsedTime(Call, float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  TRY(require(milliseconds));
  const Ref<Event> first = TRY(event_of(start)), last = TRY(event_of(stop));
  return give(milliseconds, TRY(Event::elapsed_milliseconds(*first, *last)));
}

}  // namespace coxa::api
