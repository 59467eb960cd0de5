// The kernel language's qualifiers and attributes. Outside a HIP compilation they mean nothing, so that shared
// headers still compile as plain C or C++.
#pragma once

#if defined(__clang__) && defined(__HIP__)
#define __COXA_KERNEL_LANGUAGE 1

// Clang's wrapper header defines these, unless -nogpuinc turned it off.
#ifndef __device__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#endif

#ifndef __forceinline__
#define __forceinline__ inline __attribute__((always_inline))
#endif

// __launch_bounds__(most threads in a block[, fewest waves on each SIMD[, most blocks in a cluster]])
#define __launch_bounds__(...) \
  __COXA_FOURTH(__VA_ARGS__, __COXA_BOUNDS_3, __COXA_BOUNDS_2, __COXA_BOUNDS_1, )(__VA_ARGS__)
#define __COXA_FOURTH(a, b, c, fourth, ...) fourth
#define __COXA_BOUNDS_1(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __COXA_BOUNDS_2(threads, waves) __COXA_BOUNDS_1(threads) __attribute__((amdgpu_waves_per_eu(waves)))
#define __COXA_BOUNDS_3(threads, waves, blocks) __COXA_BOUNDS_2(threads, waves)

#else

#ifndef __device__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#endif
// __noinline__ is left alone here: the C++ library spells GCC's attribute that way.
#ifndef __forceinline__
#define __forceinline__ inline
#endif

#endif

#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif

// How these headers declare their own functions.
#define __COXA_DEVICE __device__ __forceinline__
#define __COXA_ANYWHERE __host__ __device__ __forceinline__
// Goes before a function that AMD's headers lack. A program's own version of it is then no redefinition, and wins.
#define __COXA_YIELDS template <class = void>
