#include "api/capture_rules.h"

namespace coxa::api {

Status enqueue(Stream& stream, const Operation& operation) {
  if (const Ref<Recorder> recorder = stream.recorder()) [[unlikely]]
    return recorder->record(stream, operation);
  return stream.submit(operation);
}

Status record_event(Event& event, Stream& stream, unsigned) { return event.record(stream); }
Status wait_for_event(Stream& stream, Event& event, unsigned) { return event.make_wait(stream); }
Status check_not_captured(Stream&) { return {}; }
Status check_not_captured(Thread&, Event&) { return {}; }
Status check_unsafe_call(Thread&) { return {}; }
void abandon_capture(Stream&) {}

}  // namespace coxa::api
