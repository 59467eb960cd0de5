#include "hsa/rocr.h"

#include <array>

#include <cstdlib>
#include "base/imports.h"

namespace coxa::hsa {
namespace {

hipError_t to_hip(hsa_status_t status) {
  switch (static_cast<int>(status)) {
    case HSA_STATUS_ERROR_OUT_OF_RESOURCES:
    case HSA_STATUS_ERROR_INVALID_ALLOCATION:
      return hipErrorOutOfMemory;
    case HSA_STATUS_ERROR_INVALID_ARGUMENT:
      return hipErrorInvalidValue;
    case HSA_STATUS_ERROR_INVALID_AGENT:
      return hipErrorInvalidDevice;
    case HSA_STATUS_ERROR_INVALID_CODE_OBJECT:
    case HSA_STATUS_ERROR_INVALID_ISA:
    case HSA_STATUS_ERROR_INVALID_ISA_NAME:
      return hipErrorInvalidImage;
    case HSA_STATUS_ERROR_VARIABLE_UNDEFINED:
      return hipErrorSharedObjectSymbolNotFound;
    case HSA_STATUS_ERROR_INVALID_SYMBOL_NAME:
      return hipErrorNotFound;
    case HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION:
    case HSA_STATUS_ERROR_MEMORY_FAULT:
      return hipErrorIllegalAddress;
    case HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION:
    case HSA_STATUS_ERROR_EXCEPTION:
      return hipErrorLaunchFailure;
    case HSA_STATUS_ERROR_OUT_OF_REGISTERS:
      return hipErrorLaunchOutOfResources;
    default:
      return hipErrorUnknown;
  }
}

Status take_functions(const RocmLibrary& library) {
  const char* missing = nullptr;
#define COXA_TAKE(name) \
  if (name = library.find<decltype(::name)>(#name); !name && !missing) missing = #name;
  COXA_ROCR_FUNCTIONS(COXA_TAKE)
#undef COXA_TAKE
  if (!missing) return {};
  return fail(hipErrorNoDevice, "{} is too old, or is not ROCR: it has no {}, as ROCm 6.3 and later do",
              in_quotes(library.path), missing);
}

int skip_at_exit(void (*)(void*), void*, void*) { return 0; }
void skip_delete(void*) {}

}  // namespace

Result<RocmLibrary> open_rocr() {
  RocmLibrary library = TRY(open_rocm_library(std::array{"libhsa-runtime64.so.1"}, take_functions));
  // ROCR makes its allocators and tables as it needs them, later than the program made its own static objects. So they
  // would be destroyed first, and be gone when those objects' destructors call HIP.
  const Redirection keep_statics = {"__cxa_atexit", skip_at_exit};
  TRY(redirect_imports_at(reinterpret_cast<const void*>(hsa_init), {&keep_statics, 1}));
  // The few tables that it made as it loaded cannot be spared that, but stay usable if their memory is not freed.
  std::atexit([] {
    const Redirection keep_memory[] = {{"_ZdlPv", skip_delete}, {"_ZdlPvm", skip_delete}};
    (void)redirect_imports_at(reinterpret_cast<const void*>(hsa_init), keep_memory);
  });
  return library;
}

Status check(hsa_status_t status, const char* action) {
  if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK) return {};
  const char* reason = "an unknown status";
  hsa_status_string(status, &reason);
  return fail(to_hip(status), "could not {}: {}", action, reason);
}

}  // namespace coxa::hsa
