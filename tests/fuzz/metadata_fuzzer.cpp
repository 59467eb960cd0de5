// Any bytes as a code object's metadata. What is accepted must be safe to lay a launch's arguments out by.
#include <cstdlib>

#include "library/metadata.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  const auto metadata = coxa::Metadata::parse({data, size});
  if (!metadata.ok()) return 0;
  for (const coxa::KernelInfo& kernel : metadata->kernels) {
    const auto expect_inside = [&](uint64_t offset, uint64_t bytes) {
      if (!coxa::fits(offset, bytes, kernel.argument_bytes)) std::abort();
    };
    if (kernel.argument_bytes > coxa::KernelInfo::kMaxArgumentBytes) std::abort();
    for (const auto& parameter : kernel.parameters) expect_inside(parameter.offset, parameter.size);
    for (const auto& parameter : kernel.hidden) expect_inside(parameter.offset, parameter.size);
    if (kernel.geometry_offset) expect_inside(*kernel.geometry_offset, coxa::kHiddenGeometryBytes);
  }
  return 0;
}
