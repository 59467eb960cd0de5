// Each problem's data and launches.
#include "workloads.h"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>

#include "kernels.h"
#include "peers.h"

namespace bench {
namespace {

using enum Workload::Number;

constexpr int kStridingShare = 1 << 15;  // items of each block

uint32_t next_random() {
  thread_local uint64_t state = 1;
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

template <int kCount>
Workload triad() {
  return {{by_item("triad", kCount)},
          f32,
          {zeros<float>(kCount), random_array<float>(kCount), random_array<float>(kCount)},
          peer::triad};
}

template <int kSide>
Workload stencil() {
  return {{{"stencil", {kSide / 32, kSide / 8}, {32, 8}, kSide}},
          f32,
          {zeros<float>(kSide * kSide), random_array<float>(kSide * kSide)},
          peer::stencil};
}

template <class T>
std::vector<Bytes> matrices(int side) {
  const int area = side * side;
  return {zeros<float>(area), random_array<T>(area), random_array<T>(area)};
}

template <int kSide>
Workload product() {
  return {
      {{"product", {kSide / kTile, kSide / kTile}, {kTile, kTile}, kSide}}, f32, matrices<float>(kSide), peer::product};
}

Launch by_matrix_tile(const char* kernel, int side) {
  const uint32_t tiles = side / kMatrixTile;
  return {kernel, {tiles / kRowsPerBlock, tiles}, {kBlock, 1}, side};
}

Workload matrix_f32() {
  constexpr int kSide = 512;
  return {{by_matrix_tile("matrix_f32", kSide)}, f32, matrices<float>(kSide), peer::matrix_f32};
}

template <int kSide>
Workload matrix_f16() {
  return {{by_matrix_tile("matrix_f16", kSide)}, f32, matrices<_Float16>(kSide), peer::matrix_f16};
}

template <int kCount>
Workload reduction() {
  return {{in_blocks("reduction", kCount / kStridingShare, kCount)},
          u32,
          {zeros<uint32_t>(1), random_array<uint32_t>(kCount, 0, 1000)},
          peer::reduction};
}

template <int kCount>
Workload scan() {
  return {{in_blocks("scan", kCount / kBlock / kScanItems, kCount)},
          u32,
          {zeros<uint32_t>(kCount), random_array<uint32_t>(kCount, 0, 1000)},
          peer::scan};
}

template <int kCount>
Workload histogram() {
  return {{in_blocks("histogram", kCount / kStridingShare, kCount)},
          u32,
          {zeros<uint32_t>(kBins), random_array<uint8_t>(kCount, 0, kBins)},
          peer::histogram};
}

template <int kBodies>
Workload all_pairs() {
  return {{by_item("all_pairs", kBodies)},
          f32,
          {zeros<float>(4 * kBodies), random_array<float>(4 * kBodies, 0, 10)},
          peer::all_pairs};
}

template <int kSide>
Workload mandelbrot() {
  return {{{"mandelbrot", {kSide / kTile, kSide / kTile}, {kTile, kTile}, kSide}},
          u32,
          {zeros<uint32_t>(kSide * kSide)},
          peer::mandelbrot};
}

// Rows have 8 to 23 entries, in columns drawn at random.
template <int kRows>
Workload sparse() {
  int entries = 0;
  const Bytes starts = generated<int>(kRows + 1, [&] { return entries += 8 + next_random() % 16; });
  return {{by_item("sparse", kRows)},
          f32,
          {zeros<float>(kRows), starts, random_array<int>(entries, 0, kRows), random_array<float>(entries),
           random_array<float>(kRows)},
          peer::sparse};
}

template <int kOptions>
Workload black_scholes() {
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
#define SIZED(name, size, large) {#name, name<size>, name<large>}
constexpr Problem kProblems[] = {SIZED(triad, 1 << 22, 1 << 26),
                                 SIZED(stencil, 2048, 8192),
                                 SIZED(product, 512, 2048),
                                 SIZED(reduction, 1 << 23, 1 << 27),
                                 SIZED(scan, 1 << 22, 1 << 26),
                                 SIZED(histogram, 1 << 23, 1 << 27),
                                 SIZED(all_pairs, 4096, 65536),
                                 SIZED(mandelbrot, 512, 4096),
                                 SIZED(sparse, 1 << 17, 1 << 21),
                                 SIZED(black_scholes, 1 << 17, 1 << 24),
                                 PROBLEM(solver),
                                 PROBLEM(launches),
                                 PROBLEM(tree),
                                 PROBLEM(softmax),
                                 PROBLEM(particles),
                                 PROBLEM(lookup),
                                 PROBLEM(sort),
                                 PROBLEM(matrix_f32),
                                 SIZED(matrix_f16, 512, 4096)};
#undef SIZED
#undef PROBLEM

template <class T>
bool agree_within(const Bytes& expected_bytes, const Bytes& found_bytes, double tolerance) {
  const std::span expected(reinterpret_cast<const T*>(expected_bytes.data()), expected_bytes.size() / sizeof(T));
  const std::span found(reinterpret_cast<const T*>(found_bytes.data()), expected.size());
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  return std::ranges::equal(expected, found,
                            [&](double a, double b) { return std::abs(a - b) <= tolerance * largest; });
}

}  // namespace

// The large problems would spend most of their set-up in page faults.
void* allocate_aligned(size_t size, std::align_val_t alignment) {
  constexpr size_t kPage = 4096, kLarge = 64 << 20;
  auto* memory = static_cast<std::byte*>(operator new(size, alignment));
  if (size >= kLarge) madvise(memory - reinterpret_cast<uintptr_t>(memory) % kPage, size, MADV_HUGEPAGE);
  return memory;
}

std::span<const Problem> problems() { return kProblems; }

bool agree(Workload::Number number, const Bytes& expected, const Bytes& found, double slack) {
  if (number == f32) return agree_within<float>(expected, found, slack * 1e-5);
  return number == f64 ? agree_within<double>(expected, found, slack * 1e-13) : expected == found;
}

}  // namespace bench
