// Enters the variables of loaded code in the address map.
#pragma once

#include "base/result.h"
#include "memory/allocation.h"

namespace coxa {

// `owner` keeps the variable's memory.
Ref<Allocation> adopt_variable(const Device& device, uint64_t address, size_t size, Ref<RefCounted> owner);
// Page-aligned anonymous host pages become managed memory, which every device reaches at that same address.
Result<Ref<Allocation>> adopt_managed(void* pages, size_t size, Ref<RefCounted> owner);
// Takes either out of the map. Devices reach it for as long as it has a reference.
void forget(Allocation& allocation);

}  // namespace coxa
