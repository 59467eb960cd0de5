// Starting the runtime, its version, and finding its functions by name.
#include <algorithm>

#include "api/entry.h"

namespace coxa::api {
namespace {

void* find_export(std::string_view name) {
  const auto found = std::ranges::find_if(exports(), [&](const Export& each) { return name == each.name; });
  return found == exports().end() ? nullptr : found->address;
}

}  // namespace

Status hipInit(Call, unsigned int flags) { return check_flags(flags, 0); }
Status hipDriverGetVersion(Call, int* version) { return give(version, HIP_VERSION); }
Status hipRuntimeGetVersion(Call, int* version) { return give(version, HIP_VERSION); }

Status hipGetProcAddress(Call call, const char* symbol, void** function, int version, uint64_t flags,
                         hipDriverProcAddressQueryResult* status) {
  constexpr int kNewPropertiesVersion = 600;
  TRY(require(symbol, function));
  if (flags > HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) return invalid("unknown flags {:#x}", flags);
  const bool per_thread = flags == HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ||
                          (flags == HIP_GET_PROC_ADDRESS_DEFAULT && call.per_thread_default);
  const std::string name = symbol;
  *function = find_export(name + (version >= kNewPropertiesVersion ? "R0600" : "R0000"));
  if (!*function && per_thread) *function = find_export(name + "_spt");
  if (!*function) *function = find_export(name);
  if (status) *status = *function ? HIP_GET_PROC_ADDRESS_SUCCESS : HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return *function ? Status() : invalid("there is no function {}", in_quotes(name));
}

Status hipGetDriverEntryPoint(Call call, const char* symbol, void** function, unsigned long long flags,
                              hipDriverEntryPointQueryResult* status) {
  auto found = HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  Status result = hipGetProcAddress(call, symbol, function, 100 * HIP_VERSION_MAJOR + HIP_VERSION_MINOR, flags, &found);
  if (status) *status = static_cast<hipDriverEntryPointQueryResult>(found);
  return result;
}

}  // namespace coxa::api
