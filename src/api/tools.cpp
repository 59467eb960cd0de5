// What tracers and debuggers ask of the runtime.
#include "api/entry.h"
#include "observe/records.h"

namespace coxa::api {

const char* hipApiName(Call, uint32_t id) {
  const auto found = std::ranges::find(exports(), id, &Export::number);
  return id != 0 && found != exports().end() ? found->name : "unknown";
}

const char* hipGetCmdName(Call, uint32_t id) { return observe::activity_name(id); }

void hipRegisterTracerCallback(Call, hipTracerCallback callback) {
  observe::set_tracer(callback);
  review_tracing();
}

Status hipProfilerStart(Call) { return {}; }
Status hipProfilerStop(Call) { return {}; }

Status hipProfilerEnableExt(Call, uint64_t* firstRecord, uint64_t) {
  const size_t count = observe::records().count;
  observe::start_recording();
  review_tracing();
  return firstRecord ? give(firstRecord, count) : Status();
}

Status hipProfilerDisableExt(Call, uint64_t* endRecord) {
  observe::stop_recording();
  review_tracing();
  if (!observe::is_recording()) {
    for (const Device& device : hsa::devices()) TRY(synchronize_device(device));
  }
  const size_t count = observe::records().count;
  return endRecord ? give(endRecord, count) : Status();
}

Status hipProfilerGetRecordsExt(Call, const hipApiRecordExt* const** chunks, size_t* chunkCount, size_t* chunkSize,
                                size_t* recordCount) {
  TRY(require(chunks, chunkCount, chunkSize, recordCount));
  const observe::Records records = observe::records();
  *chunks = records.chunks.data();
  *chunkCount = records.chunks.size();
  *chunkSize = observe::kRecordsInChunk;
  return give(recordCount, records.count);
}

Status hipProfilerRegisterChunkCallbackExt(Call, hipProfilerChunkCallback callback, void* userData) {
  observe::set_chunk_callback(callback, userData);
  return {};
}

const char* hipKernelNameRef(Call, hipFunction_t function) {
  const Ref<Function> found = Handles<Function>::find(function);
  return found ? found->info.name.c_str() : nullptr;
}

const char* hipKernelNameRefByPtr(Call call, const void* kernel, hipStream_t) {
  if (!start_runtime().ok()) return nullptr;
  const Result<Ref<Function>> found = call.function(kernel, call.device());
  return found.ok() ? (*found)->info.name.c_str() : nullptr;
}

int hipGetStreamDeviceId(Call call, hipStream_t stream) {
  int device = -1;
  return start_runtime().ok() && hipStreamGetDevice(call, stream, &device).ok() ? device : -1;
}

Status hipExtEnableLogging(Call) {
  log_calls(true);
  return {};
}

Status hipExtDisableLogging(Call) {
  log_calls(false);
  return {};
}

// The trace has one level of detail, and no buffer to size.
Status hipExtSetLoggingParams(Call, size_t, size_t, size_t) { return {}; }

const char* amd_dbgapi_get_build_name(Call) { return HIP_VERSION_BUILD_NAME; }
const char* amd_dbgapi_get_git_hash(Call) { return HIP_VERSION_GITHASH; }
size_t amd_dbgapi_get_build_id(Call) { return HIP_VERSION_BUILD_ID; }

// A place for a debugger's breakpoint, which the optimiser must keep.
[[gnu::noinline]] void __hipOnError(Call, const void* info) { asm volatile("" : : "r"(info)); }

}  // namespace coxa::api
