// Dma-bufs of ranges, and their import as another API's memory.
#include <fcntl.h>

#include <string>

#include "memory/mappings.h"
#include "support/output.h"
#include "support/process.h"

namespace {

int dma_buf_of(void* start, size_t size) {
  int descriptor = -1;
  OK(hipMemGetHandleForAddressRange(&descriptor, start, size, hipMemRangeHandleTypeDmaBufFd, 0));
  return descriptor;
}

hipExternalMemoryHandleDesc description(int descriptor, size_t size) {
  return {.type = hipExternalMemoryHandleTypeOpaqueFd, .handle = {descriptor}, .size = size};
}

// Closes the descriptor.
hipExternalMemory_t import(int descriptor, size_t size) {
  const hipExternalMemoryHandleDesc desc = description(descriptor, size);
  hipExternalMemory_t memory = nullptr;
  OK(hipImportExternalMemory(&memory, &desc));
  REQUIRE(close(descriptor) == 0);
  return memory;
}

char* buffer_in(hipExternalMemory_t memory, size_t offset, size_t size) {
  const hipExternalMemoryBufferDesc desc = {.offset = offset, .size = size};
  void* buffer = nullptr;
  OK(hipExternalMemoryGetMappedBuffer(&buffer, memory, &desc));
  return static_cast<char*>(buffer);
}

}  // namespace

TEST_CASE("buffers of external memory may overlap, and outlive both it and its exporter", "[ordering]") {
  const size_t before = warm_up(), size = 2 * kMiB;
  const int descriptors = open_descriptors();
  const Handle handle = create(size);
  char* const own = reserve(size);
  map(own, size, handle);
  Bytes expected = pattern(size);
  expected[100] = 0;
  upload(own, expected);

  const hipExternalMemory_t memory = import(dma_buf_of(own, size), size);
  char *const part = buffer_in(memory, 100, 50), *const whole = buffer_in(memory, 0, size);
  CHECK(type_of(part) == hipMemoryTypeDevice);
  CHECK(hipMemset(part, 0, 51) == hipErrorInvalidValue);
  increment<<<1, 1>>>(part, 0);
  expected[100] = 1;
  SAME(download(own, size), expected);

  OK(hipDestroyExternalMemory(memory));
  CHECK(hipDestroyExternalMemory(memory) == hipErrorInvalidValue);
  OK(hipMemUnmap(own, size));
  OK(hipMemRelease(handle));
  SAME(download(whole, size), expected);
  int descriptor = -1;
  CHECK(hipMemGetHandleForAddressRange(&descriptor, whole, size, hipMemRangeHandleTypeDmaBufFd, 0) ==
        hipErrorInvalidValue);
  CHECK(hipIpcCloseMemHandle(whole) == hipErrorInvalidValue);
  OK(hipFree(part));
  OK(hipFreeAsync(whole, nullptr));
  CHECK(hipFree(part) == hipErrorInvalidValue);
  CHECK(before - free_bytes() < size);  // the kernel's code has taken a little
  CHECK(open_descriptors() == descriptors);
}

TEST_CASE("external memory is refused unless it is a dma-buf of that size, and goes when its device is reset") {
  const DeviceArray<char> own(2 * kMiB);
  const int descriptor = dma_buf_of(own.data(), 1), other = open("/dev/null", O_RDONLY);
  const int descriptors = open_descriptors();
  hipExternalMemory_t memory = nullptr;
  const auto imported = [&](hipExternalMemoryHandleDesc desc) { return hipImportExternalMemory(&memory, &desc); };
  for (const int wrong : {-1, other}) CHECK(imported(description(wrong, 1)) == hipErrorInvalidValue);
  for (const size_t size : {size_t{0}, kGiB}) CHECK(imported(description(descriptor, size)) == hipErrorInvalidValue);
  hipExternalMemoryHandleDesc desc = description(descriptor, 1);
  desc.flags = 2;
  CHECK(imported(desc) == hipErrorInvalidValue);
  CHECK(imported({.type = hipExternalMemoryHandleTypeOpaqueWin32, .size = 1}) == hipErrorNotSupported);
  CHECK(hipImportExternalMemory(&memory, nullptr) == hipErrorInvalidValue);
  CHECK((memory == nullptr && open_descriptors() == descriptors));

  memory = import(descriptor, 64);
  void* buffer = nullptr;
  for (const hipExternalMemoryBufferDesc& wrong : {hipExternalMemoryBufferDesc{1, 64}, {~0ULL, 2}, {0, 0}, {0, 1, 1}})
    CHECK(hipExternalMemoryGetMappedBuffer(&buffer, memory, &wrong) == hipErrorInvalidValue);
  buffer = buffer_in(memory, 0, 64);
  OK(hipDeviceReset());
  CHECK(type_of(buffer) == hipMemoryTypeUnregistered);
  CHECK(hipDestroyExternalMemory(memory) == hipErrorInvalidValue);
}

TEST_CASE("the dma-buf of any range starts with its mapping, its large allocation, or its 2 MiB of small ones") {
  const DeviceArray<char> first(256), small(256), large(kMiB + 1);
  char* const mapped = reserve(2 * granule());
  map(mapped, 2 * granule(), create(2 * granule()));
  const auto is_at = [](char* start, size_t offset) {
    const Bytes bytes = pattern(16, offset);
    upload(start, bytes);
    return download(buffer_in(import(dma_buf_of(start, 16), offset + 16), offset, 16), 16) == bytes;
  };
  const std::string quiet = output_of(stderr, [&] {
    CHECK(is_at(mapped + granule() + 4, granule() + 4));
    CHECK(is_at(large.data() + 12, 12));
  });
  CHECK(quiet.find("dma-buf") == std::string::npos);
  const size_t in_slab = reinterpret_cast<uintptr_t>(small.data()) % (2 * kMiB);
  const std::string warned = output_of(stderr, [&] { CHECK(is_at(small.data() + 8, in_slab + 8)); });
  CHECK(warned.find(std::to_string(in_slab) + " bytes into its dma-buf") != std::string::npos);
}
