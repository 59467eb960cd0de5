#include "softgpu/isa/dispatch.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/isa/family.h"

namespace coxa::isa {

std::array<uint32_t, 3> workgroup_counts(const hsa_kernel_dispatch_packet_t& packet) {
  const auto count = [](uint32_t grid, uint32_t size) {
    return static_cast<uint32_t>(divide_up(grid, std::max(size, 1u)));
  };
  return {count(packet.grid_size_x, packet.workgroup_size_x), count(packet.grid_size_y, packet.workgroup_size_y),
          count(packet.grid_size_z, packet.workgroup_size_z)};
}

uint64_t workgroup_count(const hsa_kernel_dispatch_packet_t& packet) {
  const auto [x, y, z] = workgroup_counts(packet);
  return checked_product(uint64_t{x} * y, z).value_or(UINT64_MAX);
}

Location entry_of(Target target, const KernelDescriptor& kernel, uint64_t address) {
  constexpr uint32_t kPreloadPrologueBytes = 256;  // which loads the arguments where the hardware does not
  const auto flag = [&](int bit, uint32_t value) { return kernel.resources1 >> bit & 1 ? value : 0; };
  const uint32_t nans =
      family_of(target).ieee_mode_bits ? flag(21, Mode::kClampNan) | flag(23, Mode::kIeee) : Mode::kClampNan;
  return {address + kernel.entry_offset + (preloaded_words(kernel) != 0 ? kPreloadPrologueBytes : 0),
          {(kernel.resources1 >> 12 & 0xff) | nans | flag(26, Mode::kSaturateHalves) |
           (wave_size(target, kernel) == 32 ? Mode::kWave32 : 0)}};
}

}  // namespace coxa::isa
