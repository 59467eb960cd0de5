// The functions that kernels call. Outside a HIP compilation this declares nothing.
#pragma once
#define HIP_INCLUDE_HIP_DEVICE_FUNCTIONS_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_DEVICE_FUNCTIONS_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_DEVICE_LIBRARY_DECLS_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_LDG_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_SURFACE_FUNCTIONS_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_WARP_FUNCTIONS_H

#include <hip/device/qualifiers.h>

#ifdef __COXA_KERNEL_LANGUAGE
#include <hip/device/atomics.h>
#include <hip/device/conversions.h>
#include <hip/device/coordinates.h>
#include <hip/device/integer.h>
#include <hip/device/library.h>
#include <hip/device/surfaces.h>
#include <hip/device/synchronization.h>
#include <hip/device/textures.h>
#include <hip/device/warp.h>
#endif
