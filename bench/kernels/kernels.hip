// The kernels, written as applications write them.
#include <hip/hip_runtime.h>

#include <cstring>

#include "kernels.h"

namespace bench {

__global__ void triad(float* out, const float* a, const float* b, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] + 3.0F * b[i];
}

__global__ void stencil(float* out, const float* in, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  const int i = y * n + x;
  out[i] = 0.5F * in[i] + 0.125F * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__global__ void product(float* out, const float* a, const float* b, int n) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int column = blockIdx.x * kTile + x;
  const int row = blockIdx.y * kTile + y;
  float sum = 0;
  for (int first = 0; first < n; first += kTile) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  out[row * n + column] = sum;
}

__global__ void reduction(unsigned* out, const unsigned* in, int n) {
  __shared__ unsigned sums[kBlock];
  const int thread = threadIdx.x;
  unsigned sum = 0;
  for (int i = blockIdx.x * blockDim.x + thread; i < n; i += gridDim.x * blockDim.x) sum += in[i];
  sums[thread] = sum;
  __syncthreads();
  for (int half = kBlock / 2; half > 0; half /= 2) {
    if (thread < half) sums[thread] += sums[thread + half];
    __syncthreads();
  }
  if (thread == 0) atomicAdd(out, sums[0]);
}

// Inclusive sums within each block's share.
__global__ void scan(unsigned* out, const unsigned* in, int n) {
  __shared__ unsigned totals[kBlock];
  const int thread = threadIdx.x;
  const int first = (blockIdx.x * kBlock + thread) * kScanItems;
  unsigned items[kScanItems];
  unsigned total = 0;
  for (int i = 0; i < kScanItems; ++i) items[i] = total += first < n ? in[first + i] : 0;
  totals[thread] = total;
  __syncthreads();
  for (int step = 1; step < kBlock; step *= 2) {
    const unsigned earlier = thread >= step ? totals[thread - step] : 0;
    __syncthreads();
    totals[thread] += earlier;
    __syncthreads();
  }
  if (first >= n) return;
  for (int i = 0; i < kScanItems; ++i) out[first + i] = totals[thread] - total + items[i];
}

__global__ void histogram(unsigned* out, const unsigned char* in, int n) {
  __shared__ unsigned counts[kBins];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[in[i]], 1);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], counts[threadIdx.x]);
}

// The pull of gravity on each body, whose w is its mass.
__global__ void all_pairs(float4* out, const float4* bodies, int n) {
  __shared__ float4 tile[kBlock];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = bodies[i];
  float4 pull = {0, 0, 0, 0};
  for (int first = 0; first < n; first += kBlock) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (const float4 other : tile) {
      const float dx = other.x - own.x;
      const float dy = other.y - own.y;
      const float dz = other.z - own.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + kSoftening);
      const float strength = other.w * inverse * inverse * inverse;
      pull.x += dx * strength;
      pull.y += dy * strength;
      pull.z += dz * strength;
    }
    __syncthreads();
  }
  out[i] = pull;
}

// The iteration is chaotic, so every version names the products that it fuses.
__global__ void mandelbrot(unsigned* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const float cx = fmaf(x, 3.0F / n, -2.0F);
  const float cy = fmaf(y, 3.0F / n, -1.5F);
  float re = 0;
  float im = 0;
  unsigned count = 0;
  for (; count < kEscapeLimit && fmaf(re, re, im * im) < 4; ++count) {
    const float next = fmaf(re, re, fmaf(-im, im, cx));
    im = fmaf(2 * re, im, cy);
    re = next;
  }
  out[y * n + x] = count;
}

// A matrix in compressed rows times a vector.
__global__ void sparse(float* out, const int* starts, const int* columns, const float* values, const float* x, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  out[row] = sum;
}

// The price of a call option.
__global__ void black_scholes(double* out, const double* prices, const double* strikes, const double* years, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const double spread = kVolatility * sqrt(years[i]);
  const double d = (log(prices[i] / strikes[i]) + kRate * years[i]) / spread + spread / 2;
  out[i] =
      (prices[i] * erfc(-d * M_SQRT1_2) - strikes[i] * exp(-kRate * years[i]) * erfc((spread - d) * M_SQRT1_2)) / 2;
}

const void* hip_kernel(const char* name) {
#define KERNEL(kernel) \
  if (std::strcmp(name, #kernel) == 0) return reinterpret_cast<const void*>(kernel)
  KERNEL(triad);
  KERNEL(stencil);
  KERNEL(product);
  KERNEL(reduction);
  KERNEL(scan);
  KERNEL(histogram);
  KERNEL(all_pairs);
  KERNEL(mandelbrot);
  KERNEL(sparse);
  KERNEL(black_scholes);
#undef KERNEL
  return nullptr;
}

}  // namespace bench
