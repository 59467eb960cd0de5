// The device functions of HIP that the benchmark's kernels call and CUDA lacks, for nvcc.
#pragma once

#include <cuda_fp16.h>  // which declares functions with the names of the macros

#include "hip_runtime_api.h"

#define __ballot(predicate) __ballot_sync(~0U, predicate)
#define __shfl_xor(value, mask) __shfl_xor_sync(~0U, value, mask)
