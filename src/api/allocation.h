// What the entry points that hand out and take back memory share.
#pragma once

#include "api/call.h"
#include "memory/allocation.h"

namespace coxa::api {

// The allocation that holds the byte, or that starts at it.
Result<Ref<Allocation>> allocation_around(const void* pointer, hipError_t otherwise = hipErrorInvalidValue);
Result<Ref<Allocation>> allocation_at(const void* pointer, hipError_t otherwise = hipErrorInvalidValue);

// Fails with hipErrorInvalidValue for a location of another type, and with `otherwise` for an unknown ordinal.
Result<const Device*> device_at(hipMemLocation location, hipError_t otherwise);
bool is_on_host(hipMemLocation location);
// For a location on the host: whether its node exists, and that node, which for the host at large is near `current`.
Status check_host_node(hipMemLocation location);
uint32_t host_node_at(const Device& current, hipMemLocation location);
Status check_access_flags(hipMemAccessFlags flags);

// Gives null for no bytes, and after a failure.
template <class Allocate>
Status give_memory(void** pointer, size_t bytes, Allocate allocate) {
  TRY(give(pointer, nullptr));
  if (bytes != 0) *pointer = pointer_to(TRY(allocate())->address);
  return {};
}

}  // namespace coxa::api
