// What a queue needs to know about a kernel, read from its descriptor and code object in GPU memory.
#pragma once

#include <string>

#include "softgpu/driver/gpu.h"

namespace coxa::softgpu {

// Each takes the address of the kernel's descriptor. All but the last may throw MemoryFault.

struct SegmentSizes {
  uint32_t group, per_work_item;
};
SegmentSizes fixed_segment_sizes(const Gpu& gpu, uint64_t descriptor);

bool uses_wave32(const Gpu& gpu, uint64_t descriptor);

// Whether its first instruction ends the program, so that running it would do nothing.
bool ends_at_once(const Gpu& gpu, uint64_t descriptor);

// Its demangled name in quotes, or its address if it is not part of a code object.
std::string describe_kernel(const Gpu& gpu, uint64_t descriptor);

}  // namespace coxa::softgpu
