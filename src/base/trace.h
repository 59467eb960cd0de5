// What `coxa trace` and the runtime agree on. The log has one JSON object on each line, appended as things happen.
#pragma once

#include <cstdint>

#include "base/time.h"

namespace coxa::trace {

// Names the file to append to. Setting it turns tracing on.
constexpr const char* kLogVariable = "COXA_TRACE_LOG";

// Nanoseconds on the clock that all of a trace's processes share.
inline uint64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace coxa::trace
