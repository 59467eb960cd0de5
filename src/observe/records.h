// The records that hipProfilerGetRecordsExt gives.
#pragma once

#include <hip/api/records.h>

#include <span>

namespace coxa::observe {

constexpr size_t kRecordsInChunk = 10'000;

// Any thread may call all of these. The first two nest.
void start_recording();
void stop_recording();
bool is_recording();

struct Records {
  std::span<const hipApiRecordExt* const> chunks;  // null where the callback has had one
  size_t count;
};
Records records();
void set_chunk_callback(hipProfilerChunkCallback callback, void* data);

// The work that this thread submits while one lasts goes in its record.
class RecordedCall {
 public:
  explicit RecordedCall(const char* name);
  RecordedCall(const RecordedCall&) = delete;
  ~RecordedCall();

  hipApiRecordExt* const record;  // null once there is no room for more

 private:
  hipApiRecordExt* const outer_;
};

}  // namespace coxa::observe
