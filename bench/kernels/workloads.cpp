// Each problem's data and its native version: plain loops, ordered so that the compiler can vectorise them.
#include "workloads.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kernels.h"

namespace bench {
namespace {

using Number = Workload::Number;

constexpr int kChunk = 1 << 16;  // items in one part of a long array
constexpr uint32_t kStridingBlocks = 256;

uint32_t next_random() {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 32;
}

template <class T, class Generate>
Bytes generated(size_t count, Generate generate) {
  Bytes bytes(count * sizeof(T));
  for (size_t i = 0; i < count; ++i) reinterpret_cast<T*>(bytes.data())[i] = generate();
  return bytes;
}

// In [least, beyond).
template <class T>
Bytes random_array(size_t count, double least, double beyond) {
  return generated<T>(count, [=] { return static_cast<T>(least + (beyond - least) * 0x1p-32 * next_random()); });
}

template <class T>
const T* input(const Workload& work, size_t index) {
  return reinterpret_cast<const T*>(work.inputs[index].data());
}

void native_triad(const Workload& work, void* output, int part) {
  const auto* a = input<float>(work, 0);
  const auto* b = input<float>(work, 1);
  auto* out = static_cast<float*>(output);
  for (int i = part * kChunk; i < (part + 1) * kChunk; ++i) out[i] = a[i] + 3.0F * b[i];
}

Workload triad() {
  constexpr int kCount = 1 << 22;
  return {.grid = {kCount / kBlock, 1},
          .block = {kBlock, 1},
          .n = kCount,
          .inputs = {random_array<float>(kCount, 0, 1), random_array<float>(kCount, 0, 1)},
          .output = Number::f32,
          .output_count = kCount,
          .parts = kCount / kChunk,
          .native = native_triad};
}

void native_stencil(const Workload& work, void* output, int part) {
  const int n = work.n;
  const auto* in = input<float>(work, 0);
  auto* out = static_cast<float*>(output);
  for (int y = std::max(part * kTile, 1); y < std::min((part + 1) * kTile, n - 1); ++y) {
    for (int i = y * n + 1; i < (y + 1) * n - 1; ++i)
      out[i] = 0.5F * in[i] + 0.125F * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
  }
}

Workload stencil() {
  constexpr int kSide = 2048;
  return {.grid = {kSide / 32, kSide / 8},
          .block = {32, 8},
          .n = kSide,
          .inputs = {random_array<float>(kSide * kSide, 0, 1)},
          .output = Number::f32,
          .output_count = kSide * kSide,
          .parts = kSide / kTile,
          .native = native_stencil};
}

void native_product(const Workload& work, void* output, int row) {
  const int n = work.n;
  const auto* a = input<float>(work, 0);
  const auto* b = input<float>(work, 1);
  float* __restrict out = static_cast<float*>(output) + row * n;
  for (int k = 0; k < n; ++k) {
    const float factor = a[row * n + k];
    for (int column = 0; column < n; ++column) out[column] += factor * b[k * n + column];
  }
}

Workload product() {
  constexpr int kSide = 512;
  return {.grid = {kSide / kTile, kSide / kTile},
          .block = {kTile, kTile},
          .n = kSide,
          .inputs = {random_array<float>(kSide * kSide, 0, 1), random_array<float>(kSide * kSide, 0, 1)},
          .output = Number::f32,
          .output_count = kSide * kSide,
          .parts = kSide,
          .native = native_product};
}

void native_reduction(const Workload& work, void* output, int part) {
  const auto* in = input<uint32_t>(work, 0);
  uint32_t sum = 0;
  for (int i = part * kChunk; i < (part + 1) * kChunk; ++i) sum += in[i];
  std::atomic_ref(*static_cast<uint32_t*>(output)) += sum;
}

Workload reduction() {
  constexpr int kCount = 1 << 23;
  return {.grid = {kStridingBlocks, 1},
          .block = {kBlock, 1},
          .n = kCount,
          .inputs = {random_array<uint32_t>(kCount, 0, 1000)},
          .output = Number::u32,
          .output_count = 1,
          .parts = kCount / kChunk,
          .native = native_reduction};
}

void native_scan(const Workload& work, void* output, int part) {
  constexpr int kShare = kBlock * kScanItems;
  const auto* in = input<uint32_t>(work, 0);
  auto* out = static_cast<uint32_t*>(output);
  for (int first = part * kChunk; first < (part + 1) * kChunk; first += kShare) {
    uint32_t total = 0;
    for (int i = first; i < first + kShare; ++i) out[i] = total += in[i];
  }
}

Workload scan() {
  constexpr int kCount = 1 << 22;
  return {.grid = {kCount / kBlock / kScanItems, 1},
          .block = {kBlock, 1},
          .n = kCount,
          .inputs = {random_array<uint32_t>(kCount, 0, 1000)},
          .output = Number::u32,
          .output_count = kCount,
          .parts = kCount / kChunk,
          .native = native_scan};
}

void native_histogram(const Workload& work, void* output, int part) {
  const auto* in = input<uint8_t>(work, 0);
  std::array<uint32_t, kBins> counts{};
  for (int i = part * kChunk; i < (part + 1) * kChunk; ++i) ++counts[in[i]];
  for (int bin = 0; bin < kBins; ++bin) std::atomic_ref(static_cast<uint32_t*>(output)[bin]) += counts[bin];
}

Workload histogram() {
  constexpr int kCount = 1 << 23;
  return {.grid = {kStridingBlocks, 1},
          .block = {kBins, 1},
          .n = kCount,
          .inputs = {random_array<uint8_t>(kCount, 0, kBins)},
          .output = Number::u32,
          .output_count = kBins,
          .parts = kCount / kChunk,
          .native = native_histogram};
}

// The inner loop runs over the part's own bodies, so that it is no reduction.
void native_all_pairs(const Workload& work, void* output, int part) {
  const auto* bodies = input<std::array<float, 4>>(work, 0);
  float own[3][kBlock];
  float pull[3][kBlock] = {};
  for (int i = 0; i < kBlock; ++i)
    for (int axis = 0; axis < 3; ++axis) own[axis][i] = bodies[part * kBlock + i][axis];
  for (const auto [x, y, z, mass] : std::span(bodies, work.n)) {
    for (int i = 0; i < kBlock; ++i) {
      const float dx = x - own[0][i];
      const float dy = y - own[1][i];
      const float dz = z - own[2][i];
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + kSoftening);
      const float strength = mass * inverse * inverse * inverse;
      pull[0][i] += dx * strength;
      pull[1][i] += dy * strength;
      pull[2][i] += dz * strength;
    }
  }
  for (int i = 0; i < kBlock; ++i)
    for (int axis = 0; axis < 3; ++axis) static_cast<float*>(output)[4 * (part * kBlock + i) + axis] = pull[axis][i];
}

Workload all_pairs() {
  constexpr int kBodies = 4096;
  return {.grid = {kBodies / kBlock, 1},
          .block = {kBlock, 1},
          .n = kBodies,
          .inputs = {random_array<float>(4 * kBodies, 0, 10)},
          .output = Number::f32,
          .output_count = 4 * kBodies,
          .parts = kBodies / kBlock,
          .native = native_all_pairs};
}

void native_mandelbrot(const Workload& work, void* output, int y) {
  const int n = work.n;
  const float cy = fmaf(y, 3.0F / n, -1.5F);
  for (int x = 0; x < n; ++x) {
    const float cx = fmaf(x, 3.0F / n, -2.0F);
    float re = 0;
    float im = 0;
    uint32_t count = 0;
    for (; count < kEscapeLimit && fmaf(re, re, im * im) < 4; ++count) {
      const float next = fmaf(re, re, fmaf(-im, im, cx));
      im = fmaf(2 * re, im, cy);
      re = next;
    }
    static_cast<uint32_t*>(output)[y * n + x] = count;
  }
}

Workload mandelbrot() {
  constexpr int kSide = 512;
  return {.grid = {kSide / kTile, kSide / kTile},
          .block = {kTile, kTile},
          .n = kSide,
          .output = Number::u32,
          .output_count = kSide * kSide,
          .parts = kSide,
          .native = native_mandelbrot};
}

void native_sparse(const Workload& work, void* output, int part) {
  const auto* starts = input<int>(work, 0);
  const auto* columns = input<int>(work, 1);
  const auto* values = input<float>(work, 2);
  const auto* x = input<float>(work, 3);
  for (int row = part * kBlock; row < (part + 1) * kBlock; ++row) {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    static_cast<float*>(output)[row] = sum;
  }
}

// Rows have 8 to 23 entries, in columns drawn at random.
Workload sparse() {
  constexpr int kRows = 1 << 17;
  int entries = 0;
  const Bytes starts = generated<int>(kRows + 1, [&] { return entries += 8 + next_random() % 16; });
  return {.grid = {kRows / kBlock, 1},
          .block = {kBlock, 1},
          .n = kRows,
          .inputs = {starts, random_array<int>(entries, 0, kRows), random_array<float>(entries, 0, 1),
                     random_array<float>(kRows, 0, 1)},
          .output = Number::f32,
          .output_count = kRows,
          .parts = kRows / kBlock,
          .native = native_sparse};
}

void native_black_scholes(const Workload& work, void* output, int part) {
  const auto* prices = input<double>(work, 0);
  const auto* strikes = input<double>(work, 1);
  const auto* years = input<double>(work, 2);
  for (int i = part * kBlock; i < (part + 1) * kBlock; ++i) {
    const double spread = kVolatility * std::sqrt(years[i]);
    const double d = (std::log(prices[i] / strikes[i]) + kRate * years[i]) / spread + spread / 2;
    const double cost = strikes[i] * std::exp(-kRate * years[i]) * std::erfc((spread - d) * M_SQRT1_2);
    static_cast<double*>(output)[i] = (prices[i] * std::erfc(-d * M_SQRT1_2) - cost) / 2;
  }
}

Workload black_scholes() {
  constexpr int kOptions = 1 << 17;
  return {.grid = {kOptions / kBlock, 1},
          .block = {kBlock, 1},
          .n = kOptions,
          .inputs = {random_array<double>(kOptions, 5, 30), random_array<double>(kOptions, 1, 100),
                     random_array<double>(kOptions, 0.25, 10)},
          .output = Number::f64,
          .output_count = kOptions,
          .parts = kOptions / kBlock,
          .native = native_black_scholes};
}

constexpr Problem kProblems[] = {
    {"triad", triad},         {"stencil", stencil},
    {"product", product},     {"reduction", reduction},
    {"scan", scan},           {"histogram", histogram},
    {"all_pairs", all_pairs}, {"mandelbrot", mandelbrot},
    {"sparse", sparse},       {"black_scholes", black_scholes},
};

}  // namespace

std::span<const Problem> problems() { return kProblems; }

}  // namespace bench
