// Memory made of the host's ordinary pages: managed memory, and the program's own once registered. Also the
// variables of loaded code.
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
// It keeps advice on registered pages too, where it has locked them through SVM.
inline bool takes_advice(const Allocation& allocation) {
  return migrates(allocation) ||
         (allocation.kind == MemoryKind::registered && allocation.device->svm && !allocation.alias);
}

// Any range of bytes. Neighbours may share a page.
Status register_host_memory(const Device& device, void* start, size_t size, unsigned flags);

// Whether a whole range is mapped in this process, and whether the host can read a byte.
bool is_mapped(const void* start, size_t size);
bool is_readable(const void* byte);

// `owner` keeps the variable's memory.
Ref<Allocation> adopt_variable(const Device& device, uint64_t address, size_t size, Ref<RefCounted> owner);
// Page-aligned anonymous host pages become managed memory, which every device accesses at that same address.
Result<Ref<Allocation>> adopt_managed(void* pages, size_t size, Ref<RefCounted> owner);
// Takes either out of the map. Devices access it for as long as it has a reference.
void forget(Allocation& allocation);

}  // namespace coxa
