// Where the other entry points meet stream capture.
#pragma once

#include "api/thread.h"
#include "stream/event.h"

namespace coxa {
class Pool;
}

namespace coxa::api {

// Records the operation if the stream is being captured, and otherwise submits it.
Status enqueue(Stream& stream, const Operation& operation);
Status record_event(Event& event, Stream& stream, unsigned flags);
Status wait_for_event(Stream& stream, Event& event, unsigned flags);

// Stream-ordered allocation on a captured stream adds memory nodes. The pool lends its device and its access.
inline bool is_captured(const Stream& stream) { return static_cast<bool>(stream.recorder()); }
Result<Ref<Allocation>> capture_allocation(Stream& stream, const Pool& pool, size_t bytes);
Status capture_free(Stream& stream, void* address);

// For what cannot be captured, such as waiting for a stream or an event. A failure spoils the capture.
Status check_not_captured(Stream& stream);
Status check_not_captured(Thread& thread, Event& event);
Status check_not_captured(const Device& device);
// For the calls that functions.tsv marks unsafe.
Status check_unsafe_call(Thread& thread);

// The stream is going away.
void abandon_capture(Stream& stream);

}  // namespace coxa::api
