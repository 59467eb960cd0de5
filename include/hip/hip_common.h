// The platform macros and declaration helpers that every other header builds on.
#pragma once
#define HIP_INCLUDE_HIP_HIP_COMMON_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COMMON_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HOST_DEFINES_H

#include <hip/device/features.h>
#include <hip/device/qualifiers.h>

#ifdef __HIP_PLATFORM_NVIDIA__
#error "Coxa implements HIP for AMD GPUs only: do not define __HIP_PLATFORM_NVIDIA__"
#endif
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif

#define HIP_PUBLIC_API __attribute__((visibility("default")))
#define HIP_INTERNAL_EXPORTED_API HIP_PUBLIC_API
#define HIP_DEPRECATED(message) __attribute__((deprecated(message)))
#define HIP_DEPRECATED_MSG "HIP has deprecated this, and a later version may drop it"

// The version of the API that a source file is written for, as 100 * major + minor. See hip_runtime_api.h.
#ifndef HIP_TARGET_API_VERSION
#define HIP_TARGET_API_VERSION 700
#endif

// Left over from HIP's first compiler. Old programs test it.
#ifndef GENERIC_GRID_LAUNCH
#define GENERIC_GRID_LAUNCH 1
#endif

// __COXA_DEFAULT(value) is a default argument, which C does without.
#ifdef __cplusplus
#define __COXA_BEGIN_DECLS extern "C" {
#define __COXA_END_DECLS }
#define __COXA_DEFAULT(value) = value
#else
#define __COXA_BEGIN_DECLS
#define __COXA_END_DECLS
#define __COXA_DEFAULT(value)
#endif

// The same for programs, unless they have their own.
#ifndef HIP_BEGIN_DECLS
#define HIP_BEGIN_DECLS __COXA_BEGIN_DECLS
#endif
#ifndef HIP_END_DECLS
#define HIP_END_DECLS __COXA_END_DECLS
#endif
#ifndef HIP_DEFAULT
#define HIP_DEFAULT(value) __COXA_DEFAULT(value)
#endif

#if defined(__clang__) && defined(__HIP__)
#define __HIP_CLANG_ONLY__ 1
#else
#define __HIP_CLANG_ONLY__ 0
#endif
