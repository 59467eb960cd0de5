// A private name in AMD's headers, which programs include all the same.
#pragma once

#include <hip/hip_common.h>

#ifdef __cplusplus
#include <hip/device/number_limits.h>
#endif
