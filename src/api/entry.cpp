#include "api/entry.h"

#include "api/capture_rules.h"
#include "base/log.h"
#include "base/settings.h"

namespace coxa::api {

void Entry::trace(std::initializer_list<TracedArgument> arguments) const {
  // The first call comes before main(), and so must not fix settings() while the program may still change them.
  if (tracing == Tracing::unknown) tracing = Settings::from_environment().log_api ? Tracing::on : Tracing::off;
  if (tracing == Tracing::off) return;
  std::vector<std::string> printed;
  for (const auto& [name, value, print] : arguments) printed.push_back(coxa::format("{}={}", name, print(value)));
  report("{}({})", exports()[index_].name, join(printed, ", "));
}

bool Entry::admit_slowly() {
  if (!runtime_is_usable()) refusal_ = start_runtime();
  if (refusal_.ok() && flags_ & kUnsafe) refusal_ = check_unsafe_call(thread_);
  return refusal_.ok();
}

hipError_t Entry::leave_failing(const Status& status) {
  const auto code = static_cast<hipError_t>(status.code());
  if (flags_ & kQuiet) return code;
  thread_.last_result = code;
  if (code == hipErrorNotReady) return code;
  thread_.last_error = code;

  const hipErrorInfo info = {1, static_cast<uint32_t>(code), hipGetErrorName(call(), code),
                             hipGetErrorString(call(), code)};
  if (status.is_loud() || settings().log_errors || tracing == Tracing::on) {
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
