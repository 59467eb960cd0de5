// What `coxa trace` and the runtime agree on. Lines are appended to the log as things happen, with tabs between their
// fields. They are not JSON, which would take longer to write and to read than a launch does.
//
//   call PROCESS THREAD START END NAME RESULT ARGUMENTS
//   work PROCESS NUMBER AFTER START END THREAD QUEUED DEVICE STREAM KIND SYMBOL DETAIL
//   link PROCESS NUMBER AFTER AFTER
#pragma once

#include <cstdint>

#include "base/time.h"

namespace coxa::trace {

// Names the file to append to. Setting it turns tracing on.
constexpr const char* kLogVariable = "COXA_TRACE_LOG";

// Nanoseconds on the clock that all of a trace's processes share.
inline uint64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace coxa::trace
