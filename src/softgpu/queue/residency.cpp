#include "softgpu/queue/residency.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/isa/family.h"

namespace coxa::softgpu {
namespace {

constexpr uint32_t kScalarGranule = 16;

// Of one wave. A wave of 32 has twice the registers, in steps and units that are twice as large.
uint32_t vector_registers(Target target, const KernelDescriptor& kernel) {
  return align_up(kernel.vector_register_units() * isa::family_of(target).register_unit,
                  info(target).unit.vector_granule);
}

// Likewise; none if each wave slot has its own.
uint32_t scalar_registers(Target target, const KernelDescriptor& kernel) {
  return info(target).unit.scalar_registers == 0 ? 0 : align_up(kernel.scalar_registers(), kScalarGranule);
}

uint32_t waves_per_simd(Target target, const KernelDescriptor& kernel) {
  const TargetInfo::ComputeUnit& unit = info(target).unit;
  const uint32_t waves = std::min(unit.waves_per_simd, unit.vector_registers / vector_registers(target, kernel));
  const uint32_t scalars = scalar_registers(target, kernel);
  return scalars == 0 ? waves : std::min(waves, unit.scalar_registers / scalars);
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

isa::Room gpu_room(Target target, uint32_t compute_units) {
  const TargetInfo::ComputeUnit& unit = info(target).unit;
  const uint64_t simds = uint64_t{compute_units} * unit.simds;
  return {simds * unit.waves_per_simd, simds * unit.vector_registers, simds * unit.scalar_registers,
          uint64_t{compute_units} * unit.lds_bytes};
}

isa::Room workgroup_room(Target target, const KernelDescriptor& kernel, const hsa_kernel_dispatch_packet_t& packet) {
  const uint64_t waves = divide_up(isa::workgroup_size(packet), isa::wave_size(target, kernel));
  return {waves, waves * vector_registers(target, kernel), waves * scalar_registers(target, kernel),
          align_up(packet.group_segment_size, info(target).unit.lds_granule)};
}

}  // namespace coxa::softgpu
