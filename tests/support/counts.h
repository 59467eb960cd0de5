// The software GPU's counts, beneath any runtime: `const GpuCounts before = gpu_counts(); ...; gpu_counts() - before`.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstring>

#include "../../src/base/gpu_counts.h"

using coxa::GpuCounts;

// All zero until the software GPU is loaded, and so on hardware.
inline GpuCounts gpu_counts() {
  GpuCounts counts = {};
  if (void* library = dlopen("libcoxa-gpu.so", RTLD_LAZY | RTLD_NOLOAD)) {
    reinterpret_cast<void (*)(GpuCounts*)>(dlsym(library, "coxa_gpu_counts"))(&counts);
    dlclose(library);
  }
  return counts;
}

namespace coxa {

inline GpuCounts operator-(GpuCounts later, const GpuCounts& earlier) {
  constexpr size_t kCounts = sizeof(GpuCounts) / sizeof(uint64_t);
  uint64_t ends[kCounts], starts[kCounts];
  std::memcpy(ends, &later, sizeof ends);
  std::memcpy(starts, &earlier, sizeof starts);
  for (size_t index = 0; index < kCounts; ++index) ends[index] -= starts[index];
  std::memcpy(&later, ends, sizeof ends);
  return later;
}

}  // namespace coxa
