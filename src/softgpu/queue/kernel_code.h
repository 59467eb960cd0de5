// What a queue needs to know about a kernel, read from its descriptor and code object in GPU memory.
#pragma once

#include <string>

#include "base/kernel_descriptor.h"
#include "softgpu/device/gpu.h"

namespace coxa::softgpu {

// Whether its first instruction ends the program, so that running it would do nothing. May throw MemoryFault.
bool ends_at_once(const Gpu& gpu, const KernelDescriptor& kernel, uint64_t descriptor);

// Its demangled name in quotes, or its address if it is not part of a code object.
std::string describe_kernel(const Gpu& gpu, uint64_t descriptor);

}  // namespace coxa::softgpu
