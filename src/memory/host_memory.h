// Memory made of the host's ordinary pages: managed memory, and the program's own once registered.
#pragma once

#include "base/result.h"
#include "memory/allocation.h"

namespace coxa {

// Without SVM in the driver, it is fine-grained pinned memory, which never moves.
Result<Ref<Allocation>> allocate_managed(const Device& device, size_t size, unsigned flags);
// Whether the driver keeps advice on an allocation's pages, and can move them.
inline bool migrates(const Allocation& allocation) {
  return allocation.managed && allocation.device->svm && allocation.kind != MemoryKind::pooled;
}

// Any range of bytes. Neighbours may share a page.
Status register_host_memory(const Device& device, void* start, size_t size, unsigned flags);

// Whether a whole range is mapped in this process, and whether the host can read a byte.
bool is_mapped(const void* start, size_t size);
bool is_readable(const void* byte);

}  // namespace coxa
