// Patterns of bytes, and the device's books, for the memory tests.
#pragma once

#include <cstdint>

#include "support/hip.h"

constexpr size_t kKiB = 1024, kMiB = 1024 * kKiB, kGiB = 1024 * kMiB;

// Compared as a whole, since Catch2 would print every byte.
struct Bytes : std::vector<uint8_t> {
  using vector::vector;
};
#define SAME(a, b) REQUIRE(static_cast<bool>((a) == (b)))

// It has no short period, so a piece in the wrong place shows.
inline Bytes pattern(size_t size, uint64_t seed = 1) {
  Bytes bytes(size);
  uint8_t* const data = bytes.data();
  for (size_t index = 0; index < size; index += sizeof(seed)) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    const uint64_t mixed = seed ^ seed >> 29;
    __builtin_memcpy(data + index, &mixed, size - index < sizeof(mixed) ? size - index : sizeof(mixed));
  }
  return bytes;
}

inline void upload(void* to, const Bytes& bytes) { OK(hipMemcpy(to, bytes.data(), bytes.size(), hipMemcpyDefault)); }

inline Bytes download(const void* from, size_t size) {
  Bytes bytes(size);
  OK(hipMemcpy(bytes.data(), from, size, hipMemcpyDefault));
  return bytes;
}

inline size_t free_bytes() {
  size_t free = 0, total = 0;
  OK(hipMemGetInfo(&free, &total));
  return free;
}

// The first queue and the built-in kernels take device memory for good. Gives what is free after that.
inline size_t warm_up() {
  (void)DeviceArray<int>(1).read();
  return free_bytes();
}

// A device with texture units has limits on an array's shape, which come before those of its memory.
inline hipError_t error_for_huge_array() {
  int has_images = 0;
  OK(hipDeviceGetAttribute(&has_images, hipDeviceAttributeImageSupport, 0));
  return has_images ? hipErrorInvalidValue : hipErrorOutOfMemory;
}

inline hipMemoryType type_of(const void* pointer) {
  hipPointerAttribute_t attributes = {};
  OK(hipPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

inline uint64_t pool_bytes(hipMemPool_t pool, hipMemPoolAttr attribute) {
  uint64_t bytes = 0;
  OK(hipMemPoolGetAttribute(pool, attribute, &bytes));
  return bytes;
}

inline hipMemPool_t default_pool() {
  hipMemPool_t pool = nullptr;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  return pool;
}
