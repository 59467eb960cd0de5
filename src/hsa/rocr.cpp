#include "hsa/rocr.h"

#include <array>

#include "hsa/rocr_lifetime.h"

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

}  // namespace

Result<RocmLibrary> open_rocr() {
  RocmLibrary library = TRY(open_rocm_library(std::array{"libhsa-runtime64.so.1"}, take_functions));
  TRY(keep_rocr_to_the_end());
  return library;
}

Status check(hsa_status_t status, const char* action) {
  if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK) return {};
  const char* reason = "an unknown status";
  hsa_status_string(status, &reason);
  return fail(to_hip(status), "could not {}: {}", action, reason);
}

}  // namespace coxa::hsa
