// For calls that HIP gives another code than their kin for the same failure.
#pragma once

#include <hip/hip_runtime_api.h>

#include <utility>

#include "base/result.h"

namespace coxa::api {

inline Status recode(Status status, hipError_t usual, hipError_t here) {
  if (status.code() == usual) [[unlikely]]
    return fail(here, "{}", status.message());
  return status;
}

template <class T>
Result<T> recode(Result<T> result, hipError_t usual, hipError_t here) {
  if (result.ok()) return result;
  return recode(std::move(result).status(), usual, here);
}

}  // namespace coxa::api
