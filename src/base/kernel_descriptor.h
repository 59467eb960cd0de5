// The 64 bytes that describe a kernel to the hardware, as LLVM's guide to AMDGPU lays them out.
#pragma once

#include <cstddef>
#include <cstdint>

namespace coxa {

struct KernelDescriptor {
  uint32_t lds_bytes;
  uint32_t private_bytes;  // of each work-item
  uint32_t argument_bytes;
  uint32_t reserved0;
  int64_t entry_offset;  // from the descriptor
  uint32_t reserved1[5];
  uint32_t resources3;  // COMPUTE_PGM_RSRC3, and so on
  uint32_t resources1;
  uint32_t resources2;
  uint16_t properties;
  uint16_t preload;  // how many words of the arguments go into registers, and from which
  uint32_t reserved2;

  // In units that depend on the target.
  constexpr uint32_t vector_register_units() const { return (resources1 & 0x3f) + 1; }

  // Before gfx10.
  constexpr uint32_t scalar_registers() const { return ((resources1 >> 6 & 0xf) + 1) * 8; }

  // From gfx10 on.
  constexpr bool asks_for_wave32() const { return properties >> 10 & 1; }
  constexpr bool spans_workgroup_processor() const { return resources1 >> 29 & 1; }
};
static_assert(sizeof(KernelDescriptor) == 64 && offsetof(KernelDescriptor, resources1) == 48);

}  // namespace coxa
