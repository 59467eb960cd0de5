// The functions that kernels call. Outside a HIP compilation this declares nothing.
#pragma once

#include <hip/device/qualifiers.h>

#ifdef __COXA_KERNEL_LANGUAGE
#include <hip/device/atomics.h>
#include <hip/device/conversions.h>
#include <hip/device/coordinates.h>
#include <hip/device/images.h>
#include <hip/device/integer.h>
#include <hip/device/library.h>
#include <hip/device/synchronization.h>
#include <hip/device/warp.h>
#endif
