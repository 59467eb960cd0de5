// Under HIPRTC: the few things that device code otherwise gets from the C++ library and the host API.
#ifndef COXA_HIP_DEVICE_FREESTANDING_H
#define COXA_HIP_DEVICE_FREESTANDING_H

#include <hip/api/dim3.h>
#include <hip/device/qualifiers.h>

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;

#ifndef NULL
#define NULL __null
#endif

typedef struct __hip_texture* hipTextureObject_t;
typedef struct __hip_surface* hipSurfaceObject_t;
typedef unsigned long long hipGraphConditionalHandle;
enum hipSurfaceBoundaryMode { hipBoundaryModeZero = 0, hipBoundaryModeTrap = 1, hipBoundaryModeClamp = 2 };

__device__ inline void* operator new(size_t size) { return malloc(size ? size : 1); }
__device__ inline void* operator new[](size_t size) { return operator new(size); }
__device__ inline void* operator new(size_t, void* place) noexcept { return place; }
__device__ inline void* operator new[](size_t, void* place) noexcept { return place; }
__device__ inline void operator delete(void* pointer) noexcept { free(pointer); }
__device__ inline void operator delete[](void* pointer) noexcept { free(pointer); }
__device__ inline void operator delete(void* pointer, size_t) noexcept { free(pointer); }
__device__ inline void operator delete[](void* pointer, size_t) noexcept { free(pointer); }

#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#else
#define assert(...) \
  ((__VA_ARGS__) ? static_cast<void>(0) : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif

#endif
