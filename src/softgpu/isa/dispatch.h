// What follows from a dispatch packet and its kernel's descriptor, whichever engine runs it.
#pragma once

#include <hsa/hsa.h>

#include <array>
#include <cstdint>

#include "base/kernel_descriptor.h"
#include "base/targets.h"
#include "softgpu/isa/ir.h"

namespace coxa::isa {

constexpr uint32_t kMaxWorkgroupSize = 1024;
constexpr uint32_t kMaxPrivateBytes = 256 * 1024;

// Along x, y and z.
std::array<uint32_t, 3> workgroup_counts(const hsa_kernel_dispatch_packet_t& packet);

// Of all three; UINT64_MAX if there are more.
uint64_t workgroup_count(const hsa_kernel_dispatch_packet_t& packet);

inline uint64_t workgroup_size(const hsa_kernel_dispatch_packet_t& packet) {
  return uint64_t{packet.workgroup_size_x} * packet.workgroup_size_y * packet.workgroup_size_z;
}

inline uint32_t wave_size(Target target, const KernelDescriptor& kernel) {
  return info(target).has_wave32() && kernel.asks_for_wave32() ? 32 : 64;
}

// The words of the arguments that waves start with in registers.
inline uint32_t preloaded_words(const KernelDescriptor& kernel) { return kernel.preload & 0x7f; }

// Where, and in which mode, the waves of the kernel whose descriptor lies at `address` start.
Location entry_of(Target target, const KernelDescriptor& kernel, uint64_t address);

}  // namespace coxa::isa
