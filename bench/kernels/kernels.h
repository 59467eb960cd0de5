// What the kernels and their native versions agree on.
#pragma once

namespace bench {

constexpr int kBlock = 256;
constexpr int kTile = 16;
constexpr int kScanItems = 8;  // of each thread
constexpr int kBins = 256;
constexpr int kEscapeLimit = 256;
constexpr float kSoftening = 0.01F;
constexpr double kRate = 0.02;
constexpr double kVolatility = 0.3;

// The host stub of the kernel with this name.
const void* hip_kernel(const char* name);

}  // namespace bench
