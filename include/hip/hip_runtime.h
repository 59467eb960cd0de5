// All of HIP: the host API and, in a HIP compilation, the kernel language.
#pragma once
#define HIP_INCLUDE_HIP_HIP_RUNTIME_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_RUNTIME_H

// Programs rely on these standard headers coming with this one. Those written for HIP 6 get <chrono> from <thread>.
#ifndef __HIPCC_RTC__
#include <assert.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
#include <array>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#ifdef __HIP__
#include <functional>
#endif
#include <limits>
#include <thread>
#include <tuple>
#include <utility>
#else
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#endif

#include <hip/device/launch.h>
#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#endif

#include <hip/device_functions.h>
#include <hip/hip_common.h>
#include <hip/hip_vector_types.h>
#include <hip/hip_version.h>
