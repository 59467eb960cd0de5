// For calls that HIP gives another code than their kin for the same failure.
#pragma once

#include <hip/hip_runtime_api.h>

#include "base/result.h"

namespace coxa::api {

inline Status recode(Status status, hipError_t usual, hipError_t here) {
  if (status.code() == usual) [[unlikely]]
    return fail(here, "{}", status.message());
  return status;
}

}  // namespace coxa::api
