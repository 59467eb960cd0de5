#include "api/entry.h"

#include "base/host_tools.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/trace.h"
#include "graph/capture_gate.h"
#include "observe/observe.h"

namespace coxa::api {

namespace {

bool follow_calls(bool logged) {
  const bool is_followed = logged || observe::is_tracing() || observe::has_tracer() || under_thread_sanitizer();
  tracing = is_followed ? Tracing::on : Tracing::off;
  return logged;
}

// The first call comes before main(), and so must not fix settings() while the program may still change them.
std::atomic<bool>& logs_calls() {
  static std::atomic<bool> logs = follow_calls(Settings::from_environment().log_api);
  return logs;
}

}  // namespace

void log_calls(bool on) {
  logs_calls() = on;
  follow_calls(on);
}

void review_tracing() { follow_calls(logs_calls()); }

struct Entry::TracedCall {
  InsideRuntime inside;
  std::optional<observe::TracerCall> for_tracer;
  std::string arguments;
  uint64_t start = 0;
  hipError_t result = hipSuccess;
};

void Entry::trace(std::initializer_list<TracedArgument> arguments) {
  traced_ = new TracedCall;
  if (logs_calls() || observe::is_tracing()) {
    std::vector<std::string> printed;
    for (const auto& [name, value, type] : arguments)
      printed.push_back(coxa::format("{}={}", name, type->print(value)));
    traced_->arguments = join(printed, ", ");
    if (logs_calls()) report("{}({})", exports()[index_].name, traced_->arguments);
    traced_->start = trace::now();
  }
  if (!observe::has_tracer()) return;
  std::vector<observe::TracerArgument> laid_out;
  for (const auto& [name, value, type] : arguments) laid_out.push_back({value, type->shape, type->pointee});
  traced_->for_tracer.emplace(exports()[index_].number, laid_out);
}

void Entry::finish_trace() {
  const std::unique_ptr<TracedCall> finished(traced_);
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
