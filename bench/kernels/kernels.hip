// The kernels, written as applications write them.
#include <hip/hip_runtime.h>

#include <map>
#include <string_view>

#include "kernels.h"
#ifdef __NVCC__
#include "mma_kernels.h"
#else
#include "matrix_kernels.h"
#endif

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

// A step of conjugate gradients on a grid of n by n with a halo, whose cells come from a flat index.
__global__ void solver(double* out, const double* kx, const double* ky, const double* p, int n) {
  const int flat = blockIdx.x * blockDim.x + threadIdx.x;
  if (flat >= n * n) return;
  const int pitch = n + 2 * kHalo;
  const int i = (flat / n + kHalo) * pitch + flat % n + kHalo;
  out[i] = (1 + kx[i + 1] + kx[i] + ky[i + pitch] + ky[i]) * p[i] - (kx[i + 1] * p[i + 1] + kx[i] * p[i - 1]) -
           (ky[i + pitch] * p[i + pitch] + ky[i] * p[i - pitch]);
}

// One of many short steps.
__global__ void relax(double* out, const double* goal, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] += 0.001 * (goal[i] - out[i]);
}

// Each block's share of a dot product, with one item to a thread.
__global__ void tree(double* out, const double* a, const double* b, int n) {
  __shared__ double sums[kBlock];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  sums[threadIdx.x] = i < n ? a[i] * b[i] : 0;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

// A wave takes a row of n.
__global__ void softmax(float* out, const float* in, int n) {
  const int lane = threadIdx.x % warpSize;
  for (int row = threadIdx.x / warpSize; row < kRowsPerBlock; row += blockDim.x / warpSize) {
    const size_t first = (size_t{blockIdx.x} * kRowsPerBlock + row) * n;
    float most = -INFINITY;
    for (int i = lane; i < n; i += warpSize) most = fmaxf(most, in[first + i]);
    for (int step = warpSize / 2; step > 0; step /= 2) most = fmaxf(most, __shfl_xor(most, step));
    float sum = 0;
    for (int i = lane; i < n; i += warpSize) sum += out[first + i] = expf(in[first + i] - most);
    for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_xor(sum, step);
    const float scale = 1 / sum;
    for (int i = lane; i < n; i += warpSize) out[first + i] *= scale;
  }
}

__global__ void particles(Particle* out, const Particle* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Particle particle = in[i];
  for (int axis = 0; axis < 3; ++axis) {
    particle.velocity[axis] -= kTimeStep * particle.mass * particle.position[axis];
    particle.position[axis] += kTimeStep * particle.velocity[axis];
  }
  out[i] = particle;
}

// The cross section of a random material at a random energy, as in Monte Carlo transport.
__global__ void lookup(double* out, const int* counts, const int* nuclides, const GridPoint* grids, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const uint64_t random = (i * 0x9e3779b97f4a7c15 ^ i >> 3) * 0xbf58476d1ce4e5b9;
  const double energy = static_cast<uint32_t>(random >> 32) * 0x1p-32;
  const int material = (random >> 16 & 0xffff) % kMaterials;
  double total = 0;
  for (int k = 0; k < counts[material]; ++k) {
    const GridPoint* grid = grids + nuclides[material * kMostNuclides + k] * kGridPoints;
    int low = 0;
    for (int high = kGridPoints - 1; high - low > 1;) {
      const int middle = (low + high) / 2;
      (grid[middle].energy > energy ? high : low) = middle;
    }
    const double share = (energy - grid[low].energy) / (grid[low + 1].energy - grid[low].energy);
    for (int kind = 0; kind < 5; ++kind)
      total += grid[low].sections[kind] + share * (grid[low + 1].sections[kind] - grid[low].sections[kind]);
  }
  out[i] = total;
}

// A radix sort takes a byte of the keys, n bits up, in each pass. A wave counts a tile's digits, one block turns the
// counts into places, and then the wave moves the tile's keys. They go back and forth between `spare` and `out`.
#define SORT_BUFFERS unsigned *out, unsigned *in, unsigned *spare, unsigned *places

__global__ void sort_count(SORT_BUFFERS, int n) {
  __shared__ unsigned counts[kRowsPerBlock][kBins];
  const unsigned* from = n == 0 ? in : n == 16 ? out : spare;
  const int lane = threadIdx.x % warpSize;
  for (int row = threadIdx.x / warpSize; row < kRowsPerBlock; row += blockDim.x / warpSize) {
    const int tile = blockIdx.x * kRowsPerBlock + row;
    for (int bin = lane; bin < kBins; bin += warpSize) counts[row][bin] = 0;
    __syncwarp();
    for (int i = lane; i < kSortTile; i += warpSize) atomicAdd(&counts[row][from[tile * kSortTile + i] >> n & 255], 1);
    __syncwarp();
    for (int bin = lane; bin < kBins; bin += warpSize) places[tile * kBins + bin] = counts[row][bin];
  }
}

__global__ void sort_place(unsigned*, unsigned*, unsigned*, unsigned* places, int) {
  __shared__ unsigned totals[kBins];
  const int bin = threadIdx.x;
  unsigned total = 0;
  for (int tile = 0; tile < kSortTiles; ++tile) total += places[tile * kBins + bin];
  totals[bin] = total;
  __syncthreads();
  unsigned place = 0;
  for (int lower = 0; lower < bin; ++lower) place += totals[lower];
  for (int tile = 0; tile < kSortTiles; ++tile) {
    const unsigned count = places[tile * kBins + bin];
    places[tile * kBins + bin] = place;
    place += count;
  }
}

// Lanes find those with the same digit by a ballot for each of its bits.
__global__ void sort_move(SORT_BUFFERS, int n) {
  __shared__ unsigned next[kRowsPerBlock][kBins];
  const unsigned* from = n == 0 ? in : n == 16 ? out : spare;
  unsigned* to = n % 16 == 0 ? spare : out;
  const int lane = threadIdx.x % warpSize;
  for (int row = threadIdx.x / warpSize; row < kRowsPerBlock; row += blockDim.x / warpSize) {
    const int tile = blockIdx.x * kRowsPerBlock + row;
    for (int bin = lane; bin < kBins; bin += warpSize) next[row][bin] = places[tile * kBins + bin];
    for (int first = 0; first < kSortTile; first += warpSize) {
      const unsigned key = from[tile * kSortTile + first + lane];
      const unsigned digit = key >> n & 255;
      uint64_t alike = __ballot(true);
      for (int bit = 0; bit < 8; ++bit) {
        const bool is_set = digit >> bit & 1;
        alike &= __ballot(is_set) ^ (is_set ? 0 : UINT64_MAX);
      }
      const int rank = __popcll(alike & ((uint64_t{1} << lane) - 1));
      __syncwarp();
      const unsigned place = next[row][digit];
      __syncwarp();
      if (rank == 0) next[row][digit] = place + __popcll(alike);
      to[place + rank] = key;
    }
  }
}

const void* hip_kernel(const char* name) {
#define KERNEL(kernel)                             \
  {                                                \
    #kernel, reinterpret_cast<const void*>(kernel) \
  }
  static const std::map<std::string_view, const void*> kKernels = {
      KERNEL(triad),     KERNEL(stencil),    KERNEL(product),    KERNEL(reduction), KERNEL(scan),
      KERNEL(histogram), KERNEL(all_pairs),  KERNEL(mandelbrot), KERNEL(sparse),    KERNEL(black_scholes),
      KERNEL(solver),    KERNEL(relax),      KERNEL(tree),       KERNEL(softmax),   KERNEL(particles),
      KERNEL(lookup),    KERNEL(sort_count), KERNEL(sort_place), KERNEL(sort_move), KERNEL(matrix_f32),
      KERNEL(matrix_f16)};
#undef KERNEL
  return kKernels.at(name);
}

}  // namespace bench
