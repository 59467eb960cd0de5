// ROCR's headers and its errors, for this folder's sources alone.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "base/result.h"

namespace coxa::hsa {

// Turns ROCR's status into HIP's. `action` completes "could not ...".
Status check(hsa_status_t status, const char* action);

}  // namespace coxa::hsa
