#include "library/occupancy.h"

#include <algorithm>

#include "library/target_id.h"

namespace coxa {
namespace {

// The step in which blocks take shared memory.
uint64_t shared_granule(const Device& device) {
  if (device.major == 9) return device.minor >= 5 ? 1280 : 512;
  if (device.major == 10 && device.minor < 3) return 512;
  return device.major == 12 && device.minor >= 5 ? 2048 : 1024;
}

// One SIMD's vector registers for each lane of a 64-wide wave, and the step in which waves take them.
struct RegisterFile {
  uint32_t size;
  uint32_t granule;
};

RegisterFile register_file(const Device& device) {
  const std::string_view processor = processor_of(device.target);
  if (device.major == 9)
    return device.minor >= 4 || processor == "gfx90a" ? RegisterFile{512, 8} : RegisterFile{256, 4};
  if (device.major == 12 && device.minor >= 5) return {512, 8};
  if (processor == "gfx1100" || processor == "gfx1101" || processor == "gfx1151" || device.major >= 12)
    return {768, 12};
  return {512, device.major == 10 && device.minor < 3 ? 4U : 8U};
}

uint32_t waves_per_simd(const Device& device, const KernelInfo& kernel) {
  constexpr uint64_t kScalarFile = 800, kScalarGranule = 16;  // from RDNA on, these limit nothing
  const auto [size, granule] = register_file(device);
  const uint32_t halves = 64 / kernel.wave_size;
  uint64_t waves = device.waves_per_unit / device.simds_per_unit;
  // A kernel that limits its own occupancy asks for more registers than it uses, which only its descriptor says.
  const uint32_t unit = device.major == 9 ? granule : 4 * halves;
  const uint32_t registers = std::max(kernel.vector_registers, kernel.descriptor.vector_register_units() * unit);
  waves = std::min(waves, size * halves / align_up(registers, granule * halves));
  if (device.major < 10)
    waves =
        std::min(waves, kScalarFile / align_up(std::max(kernel.scalar_registers, kernel.descriptor.scalar_registers()),
                                               kScalarGranule));
  return waves;
}

}  // namespace

uint32_t registers_per_unit(const Device& device) { return register_file(device).size * 64 * device.simds_per_unit; }

uint32_t registers_per_thread(const Device& device) { return device.major == 9 ? register_file(device).size : 256; }

uint32_t resident_blocks(const Device& device, const KernelInfo& kernel, uint64_t block_threads,
                         uint64_t dynamic_shared) {
  if (block_threads > kernel.max_threads || !fits(kernel.shared_bytes, dynamic_shared, device.shared_memory_bytes))
    return 0;
  const uint64_t by_waves =
      waves_per_simd(device, kernel) * device.simds_per_unit / divide_up(block_threads, kernel.wave_size);
  const uint64_t shared = align_up(kernel.shared_bytes + dynamic_shared, shared_granule(device));
  return shared == 0 ? by_waves : std::min(by_waves, device.shared_memory_bytes / shared);
}

uint32_t best_block_size(const Device& device, const KernelInfo& kernel, uint64_t dynamic_shared, uint32_t limit) {
  uint32_t best = 0, most_threads = 0;
  for (uint32_t size = std::min(limit, kernel.max_threads); size > 0; size = align_down(size - 1, kernel.wave_size)) {
    const uint32_t threads = size * resident_blocks(device, kernel, size, dynamic_shared);
    if (threads > most_threads) std::tie(best, most_threads) = std::pair(size, threads);
  }
  return best;
}

uint64_t spare_shared_memory(const Device& device, const KernelInfo& kernel, uint32_t blocks) {
  const uint64_t share = align_down(device.shared_memory_bytes / blocks, shared_granule(device));
  return share - std::min<uint64_t>(share, kernel.shared_bytes);
}

}  // namespace coxa
