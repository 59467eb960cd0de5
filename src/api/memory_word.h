// Checks HIP's wait-value and write-value parameters, for streams and for graph nodes.
#pragma once

#include "api/call.h"

namespace coxa::api {

// All or nothing. Barriers and flushes yield no word, since each word is ordered and visible system-wide anyway.
Result<std::vector<MemoryWord>> memory_words(const hipStreamBatchMemOpParams* operations, unsigned count,
                                             unsigned flags);

}  // namespace coxa::api
