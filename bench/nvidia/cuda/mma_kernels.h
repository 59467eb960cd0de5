// What matrix_kernels.h does, with the same tiles and the same loop, on NVIDIA's mma.sync.
#pragma once

#include <cuda_fp16.h>

#include "kernels.h"

namespace bench {

// Adds the product of 16 rows of A, in two eights, and 8 rows of B. A lane holds four adjacent items of each of its
// rows, as for MFMA. The instruction takes them for another four along k, but the same four in A and B.
__device__ inline void multiply_fragments(float (&sums)[4], uint2 upper, uint2 lower, uint2 b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b.x), "r"(b.y));
}

static __global__ __launch_bounds__(kBlock) void matrix_f16(float* out, const __half* a, const __half* b, int n) {
  const int group = threadIdx.x % warpSize / 4;
  const int member = threadIdx.x % 4;
  const int top = blockIdx.y * kMatrixTile;
  for (int tile = threadIdx.x / warpSize; tile < kRowsPerBlock; tile += blockDim.x / warpSize) {
    const int left = (blockIdx.x * kRowsPerBlock + tile) * kMatrixTile;
    float sums[2][4][4] = {};
    for (int k = 0; k < n; k += 16) {
      const auto items = [&](const __half* matrix, int first_row) {
        return *reinterpret_cast<const uint2*>(matrix + (first_row + group) * n + k + 4 * member);
      };
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 4; ++j)
          multiply_fragments(sums[i][j], items(a, top + 16 * i), items(a, top + 16 * i + 8), items(b, left + 8 * j));
    }
    for (int i = 0; i < 2; ++i)
      for (int j = 0; j < 4; ++j)
        for (int sum = 0; sum < 4; ++sum)
          out[(top + 16 * i + sum / 2 * 8 + group) * n + left + 8 * j + 2 * member + sum % 2] = sums[i][j][sum];
  }
}

// No tensor instruction multiplies floats exactly.
static __global__ __launch_bounds__(1) void matrix_f32(float*, const float*, const float*, int) {}

}  // namespace bench
