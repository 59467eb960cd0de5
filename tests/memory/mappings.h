// Virtual memory in few words.
#pragma once

#include <hip/hip_runtime.h>

#include "memory/bytes.h"

using Handle = hipMemGenericAllocationHandle_t;

// Adds one to a word in every `stride` bytes.
static __global__ void increment(char* start, size_t stride) { ++*reinterpret_cast<int*>(start + blockIdx.x * stride); }

inline int word_at(const char* address) {
  int word = 0;
  OK(hipMemcpy(&word, address, sizeof(word), hipMemcpyDeviceToHost));
  return word;
}

inline hipMemAllocationProp shareable_memory(hipMemLocation location = {hipMemLocationTypeDevice, 0}) {
  hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned, .location = location};
  properties.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
  return properties;
}

inline size_t granule() {
  const hipMemAllocationProp properties = shareable_memory();
  size_t size = 0;
  OK(hipMemGetAllocationGranularity(&size, &properties, hipMemAllocationGranularityMinimum));
  return size;
}

inline Handle create(size_t size, hipMemLocation location = {hipMemLocationTypeDevice, 0}) {
  const hipMemAllocationProp properties = shareable_memory(location);
  Handle handle = nullptr;
  OK(hipMemCreate(&handle, size, &properties, 0));
  return handle;
}

inline char* reserve(size_t size) {
  void* start = nullptr;
  OK(hipMemAddressReserve(&start, size, 0, nullptr, 0));
  return static_cast<char*>(start);
}

inline void set_access(char* start, size_t size, hipMemAccessFlags flags = hipMemAccessFlagsProtReadWrite,
                       int device = 0) {
  const hipMemAccessDesc access = {{hipMemLocationTypeDevice, device}, flags};
  OK(hipMemSetAccess(start, size, &access, 1));
}

inline void map(char* start, size_t size, Handle handle) {
  OK(hipMemMap(start, size, 0, handle, 0));
  set_access(start, size);
}
