// The kernels of kernels.hip that need no waves, in OpenCL C. The constants of kernels.h arrive as build options.

kernel void triad(global float* out, global const float* a, global const float* b, int n) {
  const int i = get_global_id(0);
  if (i < n) out[i] = a[i] + 3.0f * b[i];
}

kernel void stencil(global float* out, global const float* in, int n) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  const int i = y * n + x;
  out[i] = 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

kernel void product(global float* out, global const float* a, global const float* b, int n) {
  local float a_tile[kTile][kTile];
  local float b_tile[kTile][kTile];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  float sum = 0;
  for (int first = 0; first < n; first += kTile) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = sum;
}

kernel void reduction(global uint* out, global const uint* in, int n) {
  local uint sums[kBlock];
  const int thread = get_local_id(0);
  uint sum = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += in[i];
  sums[thread] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int width = kBlock / 2; width > 0; width /= 2) {
    if (thread < width) sums[thread] += sums[thread + width];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (thread == 0) atomic_add(out, sums[0]);
}

kernel void scan(global uint* out, global const uint* in, int n) {
  local uint totals[kBlock];
  const int thread = get_local_id(0);
  const int first = get_global_id(0) * kScanItems;
  uint items[kScanItems];
  uint total = 0;
  for (int i = 0; i < kScanItems; ++i) items[i] = total += first < n ? in[first + i] : 0;
  totals[thread] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = 1; step < kBlock; step *= 2) {
    const uint earlier = thread >= step ? totals[thread - step] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    totals[thread] += earlier;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (first >= n) return;
  for (int i = 0; i < kScanItems; ++i) out[first + i] = totals[thread] - total + items[i];
}

kernel void histogram(global uint* out, global const uchar* in, int n) {
  local uint counts[kBins];
  const int thread = get_local_id(0);
  counts[thread] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(&counts[in[i]], 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&out[thread], counts[thread]);
}

kernel void all_pairs(global float4* out, global const float4* bodies, int n) {
  local float4 tile[kBlock];
  const int thread = get_local_id(0);
  const float4 own = bodies[get_global_id(0)];
  float x = 0, y = 0, z = 0;
  for (int first = 0; first < n; first += kBlock) {
    tile[thread] = bodies[first + thread];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < kBlock; ++j) {
      const float dx = tile[j].x - own.x;
      const float dy = tile[j].y - own.y;
      const float dz = tile[j].z - own.z;
      const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + (float)kSoftening);
      const float strength = tile[j].w * inverse * inverse * inverse;
      x += dx * strength;
      y += dy * strength;
      z += dz * strength;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = (float4)(x, y, z, 0);
}

kernel void mandelbrot(global uint* out, int n) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  const float cx = fma((float)x, 3.0f / n, -2.0f);
  const float cy = fma((float)y, 3.0f / n, -1.5f);
  float re = 0, im = 0;
  uint count = 0;
  for (; count < kEscapeLimit && fma(re, re, im * im) < 4; ++count) {
    const float next = fma(re, re, fma(-im, im, cx));
    im = fma(2 * re, im, cy);
    re = next;
  }
  out[y * n + x] = count;
}

kernel void sparse(global float* out, global const int* starts, global const int* columns, global const float* values,
                   global const float* x, int n) {
  const int row = get_global_id(0);
  if (row >= n) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  out[row] = sum;
}

kernel void black_scholes(global double* out, global const double* prices, global const double* strikes,
                          global const double* years, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const double spread = kVolatility * sqrt(years[i]);
  const double d = (log(prices[i] / strikes[i]) + kRate * years[i]) / spread + spread / 2;
  out[i] = (prices[i] * erfc(-d * M_SQRT1_2) - strikes[i] * exp(-kRate * years[i]) * erfc((spread - d) * M_SQRT1_2)) / 2;
}

kernel void solver(global double* out, global const double* kx, global const double* ky, global const double* p, int n) {
  const int flat = get_global_id(0);
  if (flat >= n * n) return;
  const int pitch = n + 2 * kHalo;
  const int i = (flat / n + kHalo) * pitch + flat % n + kHalo;
  out[i] = (1 + kx[i + 1] + kx[i] + ky[i + pitch] + ky[i]) * p[i] - (kx[i + 1] * p[i + 1] + kx[i] * p[i - 1]) -
           (ky[i + pitch] * p[i + pitch] + ky[i] * p[i - pitch]);
}

kernel void relax(global double* out, global const double* goal, int n) {
  const int i = get_global_id(0);
  if (i < n) out[i] += 0.001 * (goal[i] - out[i]);
}

kernel void tree(global double* out, global const double* a, global const double* b, int n) {
  local double sums[kBlock];
  const int i = get_global_id(0);
  const uint thread = get_local_id(0);
  sums[thread] = i < n ? a[i] * b[i] : 0;
  for (uint width = get_local_size(0) / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (thread < width) sums[thread] += sums[thread + width];
  }
  if (thread == 0) out[get_group_id(0)] = sums[0];
}

typedef struct {
  float position[3], velocity[3], mass;
} Particle;

kernel void particles(global Particle* out, global const Particle* in, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  Particle particle = in[i];
  for (int axis = 0; axis < 3; ++axis) {
    particle.velocity[axis] -= (float)kTimeStep * particle.mass * particle.position[axis];
    particle.position[axis] += (float)kTimeStep * particle.velocity[axis];
  }
  out[i] = particle;
}

typedef struct {
  double energy, sections[5];
} GridPoint;

kernel void lookup(global double* out, global const int* counts, global const int* nuclides,
                   global const GridPoint* grids, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const ulong random = (i * 0x9e3779b97f4a7c15UL ^ i >> 3) * 0xbf58476d1ce4e5b9UL;
  const double energy = (uint)(random >> 32) * 0x1p-32;
  const int material = (random >> 16 & 0xffff) % kMaterials;
  double total = 0;
  for (int k = 0; k < counts[material]; ++k) {
    global const GridPoint* grid = grids + nuclides[material * kMostNuclides + k] * kGridPoints;
    int low = 0;
    for (int high = kGridPoints - 1; high - low > 1;) {
      const int middle = (low + high) / 2;
      if (grid[middle].energy > energy) high = middle; else low = middle;
    }
    const double share = (energy - grid[low].energy) / (grid[low + 1].energy - grid[low].energy);
    for (int kind = 0; kind < 5; ++kind)
      total += grid[low].sections[kind] + share * (grid[low + 1].sections[kind] - grid[low].sections[kind]);
  }
  out[i] = total;
}
