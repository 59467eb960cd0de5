// Device, pinned, registered and managed memory, and the questions that a program can ask of an address.
#include <algorithm>
#include <array>

#include "memory/bytes.h"

namespace {

int32_t range_attribute(hipMemRangeAttribute attribute, const void* pointer, size_t size) {
  int32_t value = 99;
  OK(hipMemRangeGetAttribute(&value, sizeof(value), attribute, pointer, size));
  return value;
}

}  // namespace

TEST_CASE("every byte of an allocation leads to it, and no byte beyond") {
  std::vector<std::pair<char*, size_t>> blocks;
  for (size_t size = 1; size < 9 * kMiB; size += size / 2 + 1) {
    OK(hipMalloc(&blocks.emplace_back(nullptr, size).first, size));
    OK(hipHostMalloc(&blocks.emplace_back(nullptr, size).first, size));
    OK(hipMallocManaged(&blocks.emplace_back(nullptr, size).first, size));
  }
  for (const auto [start, size] : blocks) {
    REQUIRE(reinterpret_cast<uintptr_t>(start) % 256 == 0);
    void* base = nullptr;
    size_t bytes = 0;
    for (const size_t offset : {size_t{0}, size / 2, size - 1}) {
      OK(hipMemGetAddressRange(&base, &bytes, start + offset));
      REQUIRE((base == start && bytes == size));
      REQUIRE(type_of(start + offset) == type_of(start));
    }
    const bool has_neighbour = hipMemGetAddressRange(&base, &bytes, start + size) == hipSuccess;
    REQUIRE((has_neighbour ? base == start + size : type_of(start + size) == hipMemoryTypeUnregistered));
  }
  for (const auto [start, size] : blocks) {
    OK(hipFree(start));
    REQUIRE(type_of(start) == hipMemoryTypeUnregistered);
  }
}

TEST_CASE("pointer attributes name the kind, the device and both addresses") {
  char *device = nullptr, *pinned = nullptr, *managed = nullptr;
  OK(hipSetDevice(1));
  OK(hipMalloc(&device, 100));
  OK(hipHostMalloc(&pinned, 100, hipHostMallocMapped | hipHostMallocNonCoherent));
  OK(hipMallocManaged(&managed, 100));
  OK(hipSetDevice(0));

  hipPointerAttribute_t is = {};
  OK(hipPointerGetAttributes(&is, device + 7));
  REQUIRE((is.type == hipMemoryTypeDevice && is.device == 1 && is.devicePointer == device + 7 && !is.hostPointer));
  OK(hipPointerGetAttributes(&is, pinned + 7));
  REQUIRE((is.type == hipMemoryTypeHost && is.hostPointer == pinned + 7 && is.devicePointer == pinned + 7));
  REQUIRE(is.allocationFlags == (hipHostMallocMapped | hipHostMallocNonCoherent));
  OK(hipPointerGetAttributes(&is, managed + 7));
  REQUIRE((is.type == hipMemoryTypeManaged && is.isManaged));
  REQUIRE(range_attribute(hipMemRangeAttributeCoherencyMode, pinned, 100) == hipMemRangeCoherencyModeCoarseGrain);

  std::array<uint32_t, 2> size = {0, 77};
  OK(hipPointerGetAttribute(size.data(), HIP_POINTER_ATTRIBUTE_RANGE_SIZE, device + 99));
  REQUIRE((size[0] == 100 && size[1] == 77));
  uint64_t first_id = 0, second_id = 0;
  OK(hipPointerGetAttribute(&first_id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, device));
  OK(hipFree(device));
  OK(hipMalloc(&device, 100));
  OK(hipPointerGetAttribute(&second_id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, device));
  REQUIRE(first_id != second_id);
}

TEST_CASE("a bad free or size is an error that changes nothing") {
  const size_t before = warm_up();
  char *kept = nullptr, *freed = nullptr;
  OK(hipMalloc(&kept, 1000));
  OK(hipMalloc(&freed, 1000));
  upload(kept, pattern(1000));
  OK(hipFree(freed));

  REQUIRE(hipFree(freed) == hipErrorInvalidValue);
  REQUIRE(hipFree(kept + 256) == hipErrorInvalidValue);
  REQUIRE(hipFreeAsync(kept + 256, nullptr) == hipErrorInvalidValue);
  OK(hipFreeAsync(nullptr, nullptr));
  REQUIRE(type_of(nullptr) == hipMemoryTypeUnregistered);
  REQUIRE(hipFree(&freed) == hipErrorInvalidValue);
  REQUIRE(hipHostUnregister(kept) == hipErrorHostMemoryNotRegistered);
  Bytes host(2000);
  REQUIRE(hipMemcpy(kept + 1, host.data(), 1000, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  REQUIRE(hipMemcpy(host.data(), kept, 1001, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
  REQUIRE(hipMemcpy(freed, host.data(), 8, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  REQUIRE(hipMemcpy(host.data(), reinterpret_cast<void*>(64), 8, hipMemcpyDefault) == hipErrorInvalidValue);
  REQUIRE(hipMemcpy(kept, host.data(), SIZE_MAX, hipMemcpyDefault) == hipErrorInvalidValue);
  REQUIRE(hipMemset(kept, 0, 1001) == hipErrorInvalidValue);
  REQUIRE(hipMemsetD32(kept, 0, SIZE_MAX / 4 + 2) == hipErrorInvalidValue);
  REQUIRE(hipMemset2D(kept, SIZE_MAX / 2 + 1, 0, 1, 3) == hipErrorInvalidValue);

  void* none = &host;
  size_t pitch = 0;
  for (const size_t size : {SIZE_MAX, SIZE_MAX - 4095, SIZE_MAX / 2 + 1, size_t{1} << 48}) {
    REQUIRE(hipMalloc(&none, size) == hipErrorOutOfMemory);
    REQUIRE(hipHostMalloc(&none, size) == hipErrorOutOfMemory);
    REQUIRE(hipMallocManaged(&none, size) == hipErrorOutOfMemory);
    REQUIRE(hipMallocAsync(&none, size, nullptr) == hipErrorOutOfMemory);
    REQUIRE(hipMallocPitch(&none, &pitch, 512, size) == hipErrorOutOfMemory);
    REQUIRE(none == nullptr);
  }
  SAME(download(kept, 1000), pattern(1000));
  OK(hipFree(kept));
  REQUIRE(free_bytes() == before);
}

TEST_CASE("cached memory counts as free, and is given up before memory runs out") {
  const size_t before = warm_up();
  std::vector<void*> blocks;
  for (size_t size = 300; size < 12 * kMiB; size *= 2) OK(hipMalloc(&blocks.emplace_back(), size));
  REQUIRE(free_bytes() <= before - 18 * kMiB);
  for (void* block : blocks) OK(hipFree(block));
  REQUIRE(free_bytes() == before);

  void *all = nullptr, *more = nullptr;
  OK(hipMalloc(&all, before - 4 * kMiB));
  REQUIRE(hipMalloc(&more, 8 * kMiB) == hipErrorOutOfMemory);
  OK(hipFree(all));
  REQUIRE(free_bytes() == before);
}

TEST_CASE("a reset frees what the program allocated on that device alone") {
  const size_t before = warm_up();
  void *plain = nullptr, *pooled = nullptr, *elsewhere = nullptr;
  OK(hipMalloc(&plain, 5 * kMiB));
  OK(hipMallocAsync(&pooled, 5 * kMiB, nullptr));
  OK(hipSetDevice(1));
  OK(hipMalloc(&elsewhere, 64));
  OK(hipSetDevice(0));
  OK(hipDeviceReset());
  REQUIRE(hipFree(plain) == hipErrorInvalidValue);
  REQUIRE(type_of(pooled) == hipMemoryTypeUnregistered);
  REQUIRE(type_of(elsewhere) == hipMemoryTypeDevice);
  REQUIRE(free_bytes() >= before);
}

TEST_CASE("unaligned ranges that share a page are registered apart", "[host pages]") {
  Bytes memory = pattern(20000);
  uint8_t *first = &memory[3], *second = &memory[5003];
  OK(hipHostRegister(first, 5000, hipHostRegisterMapped));
  OK(hipHostRegister(second, 9000, hipHostRegisterDefault));
  REQUIRE(hipHostRegister(second - 1, 2, 0) == hipErrorHostMemoryAlreadyRegistered);
  REQUIRE(hipHostUnregister(first + 1) == hipErrorHostMemoryNotRegistered);
  REQUIRE(hipFree(first) == hipErrorInvalidValue);
  REQUIRE(type_of(first - 1) == hipMemoryTypeUnregistered);
  OK(hipHostUnregister(first));

  void* for_device = nullptr;
  OK(hipHostGetDevicePointer(&for_device, second + 1, 0));
  Bytes expected = memory;
  std::fill_n(&expected[5004], 8999, 0x5a);
  OK(hipMemset(for_device, 0x5a, 8999));
  SAME(memory, expected);
  OK(hipHostUnregister(second));
  REQUIRE(hipMemset(for_device, 0, 1) == hipErrorInvalidValue);
}

TEST_CASE("managed memory serves the host and both devices, whatever the hints", "[host pages]") {
  uint8_t* managed = nullptr;
  OK(hipMallocManaged(&managed, 10000, hipMemAttachHost));
  for (const int device : {0, 1}) {
    OK(hipSetDevice(device));
    const OwnedStream stream;
    OK(hipStreamAttachMemAsync(stream, managed));
    OK(hipMemAdvise(managed, 10000, hipMemAdviseSetPreferredLocation, device));
    OK(hipMemPrefetchAsync(managed, 10000, device, stream));
    OK(hipMemsetAsync(managed, device + 1, 10000, stream));
    OK(hipMemPrefetchAsync(managed, 10000, hipCpuDeviceId, stream));
    OK(hipStreamSynchronize(stream));
    REQUIRE(std::count(managed, managed + 10000, device + 1) == 10000);
  }
  REQUIRE(hipMemPrefetchAsync(managed, 10001, 0) == hipErrorInvalidValue);
  REQUIRE(hipMemPrefetchAsync(managed, 10000, 2) == hipErrorInvalidDevice);
  OK(hipFree(managed));
}

TEST_CASE("advice, prefetches and discards apply to whole pages") {
  constexpr size_t kPage = 4096;
  uint8_t* pages = nullptr;
  OK(hipMallocManaged(&pages, 4 * kPage));
  OK(hipMemAdvise(pages + 100, kPage, hipMemAdviseSetReadMostly, 0));
  REQUIRE(range_attribute(hipMemRangeAttributeReadMostly, pages, 2 * kPage) == 1);
  REQUIRE(range_attribute(hipMemRangeAttributeReadMostly, pages, 3 * kPage) == 0);
  OK(hipMemAdvise_v2(pages, kPage, hipMemAdviseSetPreferredLocation, {hipMemLocationTypeHost, 0}));
  REQUIRE(range_attribute(hipMemRangeAttributePreferredLocation, pages, kPage) == hipCpuDeviceId);
  OK(hipMemAdvise(pages, kPage, hipMemAdviseSetAccessedBy, 1));
  REQUIRE(range_attribute(hipMemRangeAttributeAccessedBy, pages, kPage) == 1);
  OK(hipMemAdvise(pages, kPage, hipMemAdviseUnsetAccessedBy, 1));
  REQUIRE(range_attribute(hipMemRangeAttributeAccessedBy, pages, kPage) == hipInvalidDeviceId);
  OK(hipMemAdvise(pages, kPage, hipMemAdviseSetCoarseGrain, 0));
  REQUIRE(range_attribute(hipMemRangeAttributeCoherencyMode, pages, 2 * kPage) ==
          hipMemRangeCoherencyModeIndeterminate);

  std::array<void*, 3> starts = {pages, pages + kPage, pages + 2 * kPage};
  std::array<size_t, 3> sizes = {kPage, kPage, kPage};
  std::array<hipMemLocation, 2> places = {{{hipMemLocationTypeDevice, 1}, {hipMemLocationTypeHost, 0}}};
  std::array<size_t, 2> firsts = {0, 2};
  OK(hipMemPrefetchBatchAsync(starts.data(), sizes.data(), 3, places.data(), firsts.data(), 2, 0, hipStreamLegacy));
  OK(hipDeviceSynchronize());
  REQUIRE(range_attribute(hipMemRangeAttributeLastPrefetchLocation, pages, 2 * kPage) == 1);
  REQUIRE(range_attribute(hipMemRangeAttributeLastPrefetchLocation, starts[2], kPage) == hipCpuDeviceId);
  firsts = {0, 3};
  REQUIRE(hipMemPrefetchBatchAsync(starts.data(), sizes.data(), 3, places.data(), firsts.data(), 2, 0,
                                   hipStreamLegacy) == hipErrorInvalidValue);

  std::fill_n(pages, 4 * kPage, 7);
  starts[0] = pages + 1;
  sizes[0] = 2 * kPage;
  OK(hipMemDiscardBatchAsync(starts.data(), sizes.data(), 1, 0, hipStreamLegacy));
  OK(hipDeviceSynchronize());
  REQUIRE((pages[0] == 7 && pages[kPage] == 0 && pages[2 * kPage + 1] == 7));
}

TEST_CASE("an array keeps its description, and refuses an impossible one") {
  const hipChannelFormatDesc format = hipCreateChannelDesc(16, 16, 0, 0, hipChannelFormatKindSigned);
  hipArray_t array = nullptr, none = nullptr;
  OK(hipMalloc3DArray(&array, &format, {5, 6, 7}, hipArrayLayered));
  HIP_ARRAY3D_DESCRIPTOR is = {};
  OK(hipArray3DGetDescriptor(&is, array));
  REQUIRE((is.Width == 5 && is.Height == 6 && is.Depth == 7 && is.Flags == hipArrayLayered));
  REQUIRE((is.Format == HIP_AD_FORMAT_SIGNED_INT16 && is.NumChannels == 2));

  is.NumChannels = 3;
  REQUIRE(hipArray3DCreate(&none, &is) == hipErrorInvalidValue);
  REQUIRE(hipMalloc3DArray(&none, &format, {5, 6, 6}, hipArrayCubemap) == hipErrorInvalidValue);
  REQUIRE(hipMallocArray(&none, &format, 0, 1) == hipErrorInvalidValue);
  REQUIRE(hipMalloc3DArray(&none, &format, {INT32_MAX, INT32_MAX, INT32_MAX}, 0) == error_for_huge_array());
  OK(hipFreeArray(array));
  REQUIRE(hipFreeArray(array) == hipErrorContextIsDestroyed);
  REQUIRE(hipArray3DGetDescriptor(&is, array) == hipErrorInvalidHandle);
}
