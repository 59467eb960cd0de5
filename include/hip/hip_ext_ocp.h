// OCP's microscaling formats: packs of 8-bit, 6-bit and 4-bit floats that share a power of two as their scale. They
// convert on the host and on every target, and by instruction on gfx950.
#pragma once
#define HIP_INCLUDE_HIP_HIP_EXT_OCP_H

#include <hip/device/ocp_types.h>

#ifdef __gfx950__
#define HIP_ENABLE_GFX950_OCP_BUILTINS 1
#define HIP_ENABLE_HOST_OCP_CONVERSIONS 0
#else
#define HIP_ENABLE_GFX950_OCP_BUILTINS 0
#define HIP_ENABLE_HOST_OCP_CONVERSIONS 1
#endif
#define HIP_ENABLE_GFX1250_OCP_BUILTINS 0

#ifdef __COXA_HAS_OCP_TYPES
// How wide vectors are passed does not matter to functions that are always inlined.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpsabi"
#include <hip/device/ocp_classes.h>
#include <hip/device/ocp_functions.h>
#pragma GCC diagnostic pop
#endif
