#include "softgpu/queue/residency.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/isa/family.h"

namespace coxa::softgpu {
namespace {

constexpr uint32_t kScalarGranule = 16;

uint32_t waves_per_simd(Target target, const KernelDescriptor& kernel) {
  const TargetInfo::ComputeUnit& unit = info(target).unit;
  // A wave of 32 has twice the registers, in steps and units that are twice as large.
  const uint32_t vectors = kernel.vector_register_units() * isa::family_of(target).register_unit;
  const uint32_t waves =
      std::min<uint32_t>(unit.waves_per_simd, unit.vector_registers / align_up(vectors, unit.vector_granule));
  if (unit.scalar_registers == 0) return waves;
  return std::min<uint32_t>(waves, unit.scalar_registers / align_up(kernel.scalar_registers(), kScalarGranule));
}

}  // namespace

uint64_t resident_workgroups(const Capacity& gpu, const KernelDescriptor& kernel,
                             const hsa_kernel_dispatch_packet_t& packet) {
  const TargetInfo::ComputeUnit& unit = info(gpu.target).unit;
  const uint32_t waves = divide_up(isa::workgroup_size(packet), isa::wave_size(gpu.target, kernel));
  // A workgroup lies wholly in one compute unit, or in one workgroup processor.
  const uint32_t units = kernel.spans_workgroup_processor() ? unit.per_processor : 1;
  uint32_t together = waves_per_simd(gpu.target, kernel) * unit.simds * units / waves;
  if (const uint32_t lds = align_up(packet.group_segment_size, unit.lds_granule))
    together = std::min(together, unit.lds_bytes * units / lds);

  uint32_t resident = together * (gpu.compute_units / units);
  if (packet.private_segment_size != 0) resident = std::min(resident, gpu.scratch_waves / waves);
  return std::max(resident, 1u);
}

}  // namespace coxa::softgpu
