#include "api/entry.h"

#include "base/checker.h"
#include "base/host_tools.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/trace.h"
#include "graph/capture_gate.h"
#include "observe/observe.h"
#include "observe/records.h"

namespace coxa::api {

namespace {

bool follow_calls(bool logged) {
  const bool is_followed = logged || observe::is_tracing() || observe::has_tracer() || observe::is_recording() ||
                           checker_is_asked_for() || under_thread_sanitizer();
  tracing = is_followed ? Tracing::on : Tracing::off;
  return logged;
}

// The first call comes before main(), and so must not fix settings() while the program may still change them.
std::atomic<bool>& logs_calls() {
  static std::atomic<bool> logs = follow_calls(Settings::from_environment().log_api);
  return logs;
}

// Our headers give these parameters one name throughout. The result is where the call will store a pointer, if any.
void* const* note_arguments(hipApiRecordExt& record, std::initializer_list<TracedArgument> arguments) {
  void* const* output = nullptr;
  for (const auto& [given_name, value, type] : arguments) {
    const std::string_view name = given_name;
    if (type->shape.size != sizeof(void*)) continue;
    void* const word = *static_cast<void* const*>(value);
    const bool is_output = type->pointee.size != 0;
    if (name == "stream" && !is_output) record.stream = static_cast<hipStream_t>(word);
    if (name == "bytes" && !is_output) record.size = address_of(word);
    if (name == "pointer" && !is_output) record.memory1 = word;
    if (name == "pointer" && type->pointee.size == sizeof(void*)) output = static_cast<void* const*>(word);
  }
  return output;
}

}  // namespace

void log_calls(bool on) {
  logs_calls() = on;
  follow_calls(on);
}

void review_tracing() { follow_calls(logs_calls()); }

struct Entry::TracedCall {
  InsideRuntime inside;
  observe::WatchedCall watched;
  std::optional<observe::TracerCall> for_tracer;
  std::optional<observe::RecordedCall> for_profiler;
  void* const* allocated = nullptr;
  std::string arguments;
  uint64_t start = 0;
  hipError_t result = hipSuccess;
};

void Entry::trace(std::initializer_list<TracedArgument> arguments) {
  traced_ = new TracedCall;
  if (logs_calls() || observe::is_tracing()) {
    constexpr size_t kUsualLength = 200;
    std::string& printed = traced_->arguments;
    printed.reserve(kUsualLength);
    for (const auto& [name, value, type] : arguments)
      (printed.append(printed.empty() ? "" : ", ").append(name) += '=') += type->print(value);
    if (logs_calls()) report("{}({})", exports()[index_].name, traced_->arguments);
    traced_->start = trace::now();
  }
  if (observe::is_recording() && !std::string_view(exports()[index_].name).starts_with("hipProfiler")) {
    if (hipApiRecordExt* record = traced_->for_profiler.emplace(exports()[index_].name).record)
      traced_->allocated = note_arguments(*record, arguments);
  }
  if (!observe::has_tracer()) return;
  std::vector<observe::TracerArgument> laid_out;
  for (const auto& [name, value, type] : arguments) laid_out.push_back({value, type->shape, type->pointee});
  traced_->for_tracer.emplace(exports()[index_].number, laid_out);
}

void Entry::finish_trace() {
  const std::unique_ptr<TracedCall> finished(traced_);
  if (finished->allocated && finished->result == hipSuccess)
    finished->for_profiler->record->memory1 = *finished->allocated;
  if (!observe::is_tracing()) return;
  observe::trace_call(exports()[index_].name, finished->arguments, hipGetErrorName(call(), finished->result),
                      finished->start);
}

bool Entry::admit_slowly() {
  if (!runtime_is_usable()) refusal_ = start_runtime();
  if (refusal_.ok() && flags_ & kUnsafe) refusal_ = graph::check_unsafe_call(thread_.capture_mode);
  return refusal_.ok();
}

hipError_t Entry::leave_failing(const Status& status) {
  const auto code = static_cast<hipError_t>(status.code());
  if (traced_) traced_->result = code;
  if (flags_ & kQuiet) return code;
  thread_.last_result = code;
  if (code == hipErrorNotReady) return code;
  thread_.last_error = code;

  const hipErrorInfo info = {1, static_cast<uint32_t>(code), hipGetErrorName(call(), code),
                             hipGetErrorString(call(), code)};
  if (status.is_loud() || settings().log_errors || logs_calls()) {
    report("{} failed with {}: {}", exports()[index_].name, info.name,
           status.message().empty() ? info.text : status.message());
  }
  __hipOnError(call(), &info);
  return code;
}

hipError_t Entry::leave_by_exception() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return leave(hipErrorOutOfMemory);
  } catch (const std::length_error&) {
    return leave(hipErrorOutOfMemory);
  } catch (const std::exception& error) {
    return leave(fail(hipErrorUnknown, "{}", error.what()).loud());
  }
}

}  // namespace coxa::api
