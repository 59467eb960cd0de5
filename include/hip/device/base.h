// What every header of device functions builds on: HIP's basic types, from the host API or, under HIPRTC, without it.
#pragma once

#include <hip/device/number_limits.h>
#include <hip/hip_vector_types.h>

#ifdef __HIPCC_RTC__
#include <hip/device/freestanding.h>
#else
#include <hip/hip_runtime_api.h>
#include <stddef.h>
#endif

#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__) || \
    defined(__gfx9_4_generic__)
#define __COXA_CDNA3 1
#endif

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long long ullong;
