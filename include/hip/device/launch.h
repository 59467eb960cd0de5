// The macros that host code launches kernels and names device variables with.
#pragma once

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(variable) variable

// Two steps, so that the commas which HIP_KERNEL_NAME hides are inside parentheses before they are counted.
#define hipLaunchKernelGGL(kernel, ...) hipLaunchKernelGGLInternal((kernel), __VA_ARGS__)
#define hipLaunchKernelGGLInternal(kernel, grid, block, shared_bytes, stream, ...) \
  do {                                                                             \
    kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__);            \
  } while (0)

// Left over in sources ported from CUDA.
#if defined(__HIP__) && !defined(CUDA_SUCCESS)
#define CUDA_SUCCESS hipSuccess
#endif

// The first parameter of kernels written for the earliest HIP.
typedef int hipLaunchParm;
