// What the kernels and their native versions agree on.
#pragma once

#include <cstdint>

namespace bench {

constexpr int kBlock = 256;
constexpr int kTile = 16;
constexpr int kScanItems = 8;  // of each thread
constexpr int kBins = 256;
constexpr int kEscapeLimit = 256;
constexpr float kSoftening = 0.01F;
constexpr double kRate = 0.02;
constexpr double kVolatility = 0.3;
constexpr int kHalo = 2;          // cells around a solver's grid
constexpr int kRowsPerBlock = 8;  // of softmax, or tiles of the sort: at least one for each wave
constexpr float kTimeStep = 0.01F;
constexpr int kMaterials = 12;
constexpr int kNuclides = 68;
constexpr int kMostNuclides = 34;  // in one material
constexpr int kGridPoints = 1024;  // of one nuclide
constexpr int kMatrixTile = 32;    // of one wave
constexpr int kSortKeys = 1 << 20;
constexpr int kSortTile = 2048;  // keys
constexpr int kSortTiles = kSortKeys / kSortTile;

struct Particle {
  float position[3];
  float velocity[3];
  float mass;
};

// A nuclide's cross sections at one energy.
struct GridPoint {
  double energy;
  double sections[5];
};

// The host stub of the kernel with this name.
const void* hip_kernel(const char* name);

}  // namespace bench
