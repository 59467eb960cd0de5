// Products of A and the transpose of B on the matrix instructions. A wave makes a tile of 2 by 2 fragments.
#pragma once

#include <hip/hip_runtime.h>

#include "kernels.h"

namespace bench {

template <class T, int kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));

// A target's fragments of 16 by 16: which items along k a lane holds of its row, and which rows of the result.
template <class T>
struct Fragments;

#if defined(__GFX9__)

struct MfmaFragments {
  static constexpr int kItems = 4, kSums = 4;
  __device__ static int first_item(int lane) { return lane / 16 * 4; }
  __device__ static int row(int lane, int sum) { return lane / 16 * 4 + sum; }
};

template <>
struct Fragments<float> : MfmaFragments {
  __device__ static Vector<float, 4> multiply(Vector<float, 4> a, Vector<float, 4> b, Vector<float, 4> sums) {
    for (int k = 0; k < 4; ++k) sums = __builtin_amdgcn_mfma_f32_16x16x4f32(a[k], b[k], sums, 0, 0, 0);
    return sums;
  }
};

template <>
struct Fragments<_Float16> : MfmaFragments {
  __device__ static Vector<float, 4> multiply(Vector<_Float16, 4> a, Vector<_Float16, 4> b, Vector<float, 4> sums) {
    return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sums, 0, 0, 0);
  }
};

#elif defined(__GFX11__)

template <>
struct Fragments<_Float16> {
  static constexpr int kItems = 16, kSums = 8;
  __device__ static int first_item(int) { return 0; }
  __device__ static int row(int lane, int sum) { return 2 * sum + lane / 16; }
  __device__ static Vector<float, 8> multiply(Vector<_Float16, 16> a, Vector<_Float16, 16> b, Vector<float, 8> sums) {
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sums);
  }
};

#elif defined(__GFX12__)

template <>
struct Fragments<_Float16> {
  static constexpr int kItems = 8, kSums = 8;
  __device__ static int first_item(int lane) { return lane / 16 * 8; }
  __device__ static int row(int lane, int sum) { return lane / 16 * 8 + sum; }
  __device__ static Vector<float, 8> multiply(Vector<_Float16, 8> a, Vector<_Float16, 8> b, Vector<float, 8> sums) {
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sums);
  }
};

#endif

template <class T>
constexpr bool kHasFragments = requires { Fragments<T>::kSums; };

// A block makes kRowsPerBlock tiles side by side.
template <class T>
__device__ void multiply_tiles(float* out, const T* a, const T* b, int n) {
  if constexpr (kHasFragments<T>) {
    using F = Fragments<T>;
    using Items = Vector<T, F::kItems>;
    const int lane = threadIdx.x % warpSize;
    const int top = blockIdx.y * kMatrixTile;
    for (int tile = threadIdx.x / warpSize; tile < kRowsPerBlock; tile += blockDim.x / warpSize) {
      const int left = (blockIdx.x * kRowsPerBlock + tile) * kMatrixTile;
      Vector<float, F::kSums> sums[2][2] = {};
      for (int k = 0; k < n; k += 16) {
        const auto items = [&](const T* matrix, int first_row) {
          return *reinterpret_cast<const Items*>(matrix + (first_row + lane % 16) * n + k + F::first_item(lane));
        };
        for (int i = 0; i < 2; ++i)
          for (int j = 0; j < 2; ++j)
            sums[i][j] = F::multiply(items(a, top + 16 * i), items(b, left + 16 * j), sums[i][j]);
      }
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 2; ++j)
          for (int sum = 0; sum < F::kSums; ++sum)
            out[(top + 16 * i + F::row(lane, sum)) * n + left + 16 * j + lane % 16] = sums[i][j][sum];
    }
  }
}

template <class T>
constexpr int kMatrixBlock = kHasFragments<T> ? kBlock : 1;

static __global__ __launch_bounds__(kMatrixBlock<float>) void matrix_f32(float* out, const float* a, const float* b,
                                                                         int n) {
  multiply_tiles(out, a, b, n);
}

static __global__ __launch_bounds__(kMatrixBlock<_Float16>) void matrix_f16(float* out, const _Float16* a,
                                                                            const _Float16* b, int n) {
  multiply_tiles(out, a, b, n);
}

}  // namespace bench
