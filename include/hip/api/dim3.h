// The size of a grid or a block. It needs no standard header, so that run-time compiled code can use it too.
#pragma once

#include <hip/hip_common.h>

typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  constexpr __host__ __device__ dim3(unsigned int width = 1, unsigned int height = 1, unsigned int depth = 1)
      : x(width), y(height), z(depth) {}
#endif
} dim3;
