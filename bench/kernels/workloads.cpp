// Each problem's data and launches.
#include "workloads.h"

#include <algorithm>

#include "kernels.h"
#include "peers.h"

namespace bench {
namespace {

using enum Workload::Number;

constexpr uint32_t kStridingBlocks = 256;

uint32_t next_random() {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 32;
}

double random_fraction() { return 0x1p-32 * next_random(); }

template <class T>
Bytes zeros(size_t count) {
  return Bytes(count * sizeof(T));
}

template <class T, class Generate>
Bytes generated(size_t count, Generate generate) {
  Bytes bytes = zeros<T>(count);
  std::generate_n(reinterpret_cast<T*>(bytes.data()), count, generate);
  return bytes;
}

// In [least, beyond).
template <class T>
Bytes random_array(size_t count, double least = 0, double beyond = 1) {
  return generated<T>(count, [=] { return static_cast<T>(least + (beyond - least) * random_fraction()); });
}

Launch in_blocks(const char* kernel, uint32_t blocks, int n) { return {kernel, {blocks, 1}, {kBlock, 1}, n}; }
Launch by_item(const char* kernel, int n) { return in_blocks(kernel, (n + kBlock - 1) / kBlock, n); }

Workload triad() {
  constexpr int kCount = 1 << 22;
  return {{by_item("triad", kCount)},
          f32,
          {zeros<float>(kCount), random_array<float>(kCount), random_array<float>(kCount)},
          peer::triad};
}

Workload stencil() {
  constexpr int kSide = 2048;
  return {{{"stencil", {kSide / 32, kSide / 8}, {32, 8}, kSide}},
          f32,
          {zeros<float>(kSide * kSide), random_array<float>(kSide * kSide)},
          peer::stencil};
}

constexpr int kMatrixSide = 512;

template <class T>
std::vector<Bytes> matrices() {
  constexpr int kArea = kMatrixSide * kMatrixSide;
  return {zeros<float>(kArea), random_array<T>(kArea), random_array<T>(kArea)};
}

Workload product() {
  return {{{"product", {kMatrixSide / kTile, kMatrixSide / kTile}, {kTile, kTile}, kMatrixSide}},
          f32,
          matrices<float>(),
          peer::product};
}

Launch by_matrix_tile(const char* kernel) {
  return {kernel, {kMatrixSide / kMatrixTile / kRowsPerBlock, kMatrixSide / kMatrixTile}, {kBlock, 1}, kMatrixSide};
}

Workload matrix_f32() { return {{by_matrix_tile("matrix_f32")}, f32, matrices<float>(), peer::matrix_f32}; }
Workload matrix_f16() { return {{by_matrix_tile("matrix_f16")}, f32, matrices<_Float16>(), peer::matrix_f16}; }

Workload reduction() {
  constexpr int kCount = 1 << 23;
  return {{in_blocks("reduction", kStridingBlocks, kCount)},
          u32,
          {zeros<uint32_t>(1), random_array<uint32_t>(kCount, 0, 1000)},
          peer::reduction};
}

Workload scan() {
  constexpr int kCount = 1 << 22;
  return {{in_blocks("scan", kCount / kBlock / kScanItems, kCount)},
          u32,
          {zeros<uint32_t>(kCount), random_array<uint32_t>(kCount, 0, 1000)},
          peer::scan};
}

Workload histogram() {
  constexpr int kCount = 1 << 23;
  return {{in_blocks("histogram", kStridingBlocks, kCount)},
          u32,
          {zeros<uint32_t>(kBins), random_array<uint8_t>(kCount, 0, kBins)},
          peer::histogram};
}

Workload all_pairs() {
  constexpr int kBodies = 4096;
  return {{by_item("all_pairs", kBodies)},
          f32,
          {zeros<float>(4 * kBodies), random_array<float>(4 * kBodies, 0, 10)},
          peer::all_pairs};
}

Workload mandelbrot() {
  constexpr int kSide = 512;
  return {{{"mandelbrot", {kSide / kTile, kSide / kTile}, {kTile, kTile}, kSide}},
          u32,
          {zeros<uint32_t>(kSide * kSide)},
          peer::mandelbrot};
}

// Rows have 8 to 23 entries, in columns drawn at random.
Workload sparse() {
  constexpr int kRows = 1 << 17;
  int entries = 0;
  const Bytes starts = generated<int>(kRows + 1, [&] { return entries += 8 + next_random() % 16; });
  return {{by_item("sparse", kRows)},
          f32,
          {zeros<float>(kRows), starts, random_array<int>(entries, 0, kRows), random_array<float>(entries),
           random_array<float>(kRows)},
          peer::sparse};
}

Workload black_scholes() {
  constexpr int kOptions = 1 << 17;
  return {{by_item("black_scholes", kOptions)},
          f64,
          {zeros<double>(kOptions), random_array<double>(kOptions, 5, 30), random_array<double>(kOptions, 1, 100),
           random_array<double>(kOptions, 0.25, 10)},
          peer::black_scholes};
}

// Rows are no multiple of a wave, so some waves lie in two.
Workload solver() {
  constexpr int kSide = 1000;
  constexpr int kCells = (kSide + 2 * kHalo) * (kSide + 2 * kHalo);
  return {
      {in_blocks("solver", (kSide * kSide + kBlock - 1) / kBlock, kSide)},
      f64,
      {zeros<double>(kCells), random_array<double>(kCells), random_array<double>(kCells), random_array<double>(kCells)},
      peer::solver};
}

Workload launches() {
  constexpr int kCount = 1 << 14;
  return {std::vector(peer::kLaunches, by_item("relax", kCount)),
          f64,
          {zeros<double>(kCount), random_array<double>(kCount)},
          peer::launches};
}

Workload tree() {
  constexpr int kCount = 1 << 21;
  return {{by_item("tree", kCount)},
          f64,
          {zeros<double>(kCount / kBlock), random_array<double>(kCount), random_array<double>(kCount)},
          peer::tree};
}

Workload softmax() {
  constexpr int kRows = 4096, kColumns = 512;
  return {{in_blocks("softmax", kRows / kRowsPerBlock, kColumns)},
          f32,
          {zeros<float>(kRows * kColumns), random_array<float>(kRows * kColumns, -5, 5)},
          peer::softmax};
}

Workload particles() {
  constexpr int kCount = 1 << 19;
  return {{by_item("particles", kCount)},
          f32,
          {zeros<Particle>(kCount), random_array<float>(kCount * sizeof(Particle) / sizeof(float))},
          peer::particles};
}

// Materials have 4 to 34 nuclides. Each nuclide's energies rise unevenly from 0 to 1.
Workload lookup() {
  constexpr int kLookups = 1 << 14;
  int point = 0;
  const Bytes grids = generated<GridPoint>(kNuclides * kGridPoints, [&] {
    const int place = point++ % kGridPoints;
    const double jitter = place % (kGridPoints - 1) != 0 ? random_fraction() / 2 : 0;
    GridPoint made = {.energy = (place + jitter) / (kGridPoints - 1)};
    std::ranges::generate(made.sections, random_fraction);
    return made;
  });
  return {{by_item("lookup", kLookups)},
          f64,
          {zeros<double>(kLookups), random_array<int>(kMaterials, 4, kMostNuclides + 1),
           random_array<int>(kMaterials * kMostNuclides, 0, kNuclides), grids},
          peer::lookup};
}

Workload sort() {
  constexpr uint32_t kBlocks = kSortTiles / kRowsPerBlock;
  std::vector<Launch> passes;
  for (int shift = 0; shift < 32; shift += 8) {
    passes.insert(passes.end(), {in_blocks("sort_count", kBlocks, shift), in_blocks("sort_place", 1, shift),
                                 in_blocks("sort_move", kBlocks, shift)});
  }
  return {passes,
          u32,
          {zeros<uint32_t>(kSortKeys), generated<uint32_t>(kSortKeys, next_random), zeros<uint32_t>(kSortKeys),
           zeros<uint32_t>(kSortTiles * kBins)},
          peer::sort};
}

#define PROBLEM(name) {#name, name}
constexpr Problem kProblems[] = {PROBLEM(triad),  PROBLEM(stencil),       PROBLEM(product),   PROBLEM(reduction),
                                 PROBLEM(scan),   PROBLEM(histogram),     PROBLEM(all_pairs), PROBLEM(mandelbrot),
                                 PROBLEM(sparse), PROBLEM(black_scholes), PROBLEM(solver),    PROBLEM(launches),
                                 PROBLEM(tree),   PROBLEM(softmax),       PROBLEM(particles), PROBLEM(lookup),
                                 PROBLEM(sort),   PROBLEM(matrix_f32),    PROBLEM(matrix_f16)};
#undef PROBLEM

}  // namespace

std::span<const Problem> problems() { return kProblems; }

}  // namespace bench
