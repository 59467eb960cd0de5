// How many of a dispatch's workgroups the hardware holds at once, and how much of it each takes up.
#pragma once

#include <cstdint>

#include "softgpu/isa/dispatch.h"
#include "softgpu/isa/engine.h"

namespace coxa::softgpu {

struct Capacity {
  Target target;
  uint32_t compute_units;
  uint32_t scratch_waves;  // that the queue's scratch has room for
};

// The fewest that wave slots, registers, LDS and scratch allow, and at least one. The packet must be valid.
uint64_t resident_workgroups(const Capacity& gpu, const KernelDescriptor& kernel,
                             const hsa_kernel_dispatch_packet_t& packet);

// Of all the compute units together, and of one workgroup.
isa::Room gpu_room(Target target, uint32_t compute_units);
isa::Room workgroup_room(Target target, const KernelDescriptor& kernel, const hsa_kernel_dispatch_packet_t& packet);

}  // namespace coxa::softgpu
