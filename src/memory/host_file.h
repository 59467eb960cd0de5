// Files that hold physical memory: the host's view of one, and pages of the host's for which ROCR has no handle.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/result.h"
#include "hsa/virtual_memory.h"

namespace coxa {

// A file of pages, which the handle names. Devices reach them through SVM, wherever the host has them mapped.
struct HostFile : Owned {
  // The pages come from that NUMA node for as long as it has any.
  static Result<HostFile> create(size_t size, uint32_t node, hipMemLocation location);
  // Nothing unless the descriptor, which stays the caller's, is of such a file.
  static Result<std::optional<HostFile>> import(int descriptor);

  Result<int> export_descriptor() const { return hsa::duplicate(static_cast<int>(handle())); }

  hipMemLocation location;  // as its creator named it
};

// The start of a HostFile or a dma-buf, over part of a reservation. That part is left reserved at the end.
struct HostView : Owned {
  // The host cannot access it yet.
  static Result<HostView> map(uint64_t address, size_t size, int descriptor);
  Status protect(hsa::Access access) const;
};

}  // namespace coxa
