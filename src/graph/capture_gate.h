// The rules of stream capture: what the other calls do, or may not do, while a stream is being captured.
// Any thread may call. A refusal spoils the captures that caused it.
#pragma once

#include "stream/event.h"

namespace coxa::graph {

// This is Stream::gate while there is a capture. Work that comes to it cannot be recorded.
Status check_uncapturable_work(Stream& stream);

// In a capture, events are edges, or nodes if they are `external`.
Status record_event(Event& event, Stream& stream, bool external = false);
Status wait_for_event(Stream& stream, Event& event, bool external);

// Before the program waits for or queries either. `mode` is the calling thread's.
Status check_may_wait(const Event& event, hipStreamCaptureMode mode);
Status check_may_wait(const Device& device);
// For the calls that functions.tsv marks unsafe.
Status check_unsafe_call(hipStreamCaptureMode mode);
// Before a question about a stream's capture. Only this refusal spoils nothing.
Status check_may_ask(const Stream& stream);

}  // namespace coxa::graph
