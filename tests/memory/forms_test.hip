// The many spellings of one copy, fill or allocation. Each is checked against the bytes that it should move.
#include <array>
#include <cstring>

#include "memory/bytes.h"
#include "support/gate.h"

namespace {

constexpr size_t kPitch = 64, kRows = 4, kSlices = 2, kSlice = kPitch * kRows, kSize = kSlice * kSlices;
constexpr size_t kWidth = 24, kHeight = 3;  // of the part that is copied or filled
constexpr hipExtent kRun = {kWidth, 1, 1}, kRectangle = {kWidth, kHeight, 1}, kBox = {kWidth, kHeight, kSlices};
constexpr hipMemcpyKind kAny = hipMemcpyDefault;

__device__ uint8_t variable[kWidth];

hipPitchedPtr pitched(void* start) { return make_hipPitchedPtr(start, kPitch, kPitch, kRows); }

// A source with a pattern on the host and on the device, and a target and an array that start as zeros.
class Forms {
 protected:
  Forms() {
    upload(from, host);
    const HIP_ARRAY_DESCRIPTOR description = {kPitch, kRows, HIP_AD_FORMAT_UNSIGNED_INT8, 1};
    for (hipArray_t* each : {&array, &other_array}) OK(hipArrayCreate(each, &description));
  }
  ~Forms() {
    for (hipArray_t each : {array, other_array}) CHECK(hipArrayDestroy(each) == hipSuccess);
  }

  // Whether the target has `source` within `extent` and zeros elsewhere. It is then cleared for the next call.
  bool holds(hipError_t error, hipExtent extent, const Bytes& source) {
    OK(error);
    OK(hipStreamSynchronize(stream));
    Bytes expected(kSize), found(kSize);
    for (size_t slice = 0; slice < extent.depth; ++slice)
      for (size_t row = slice * kRows; row < slice * kRows + extent.height; ++row)
        std::memcpy(&expected[row * kPitch], &source[row * kPitch], extent.width);
    OK(hipMemcpyWithStream(found.data(), to, kSize, kAny, stream));
    OK(hipMemsetAsync(to, 0, kSize, stream));
    OK(hipStreamSynchronize(stream));
    return found == expected;
  }
  bool copied(hipError_t error, hipExtent extent) { return holds(error, extent, host); }
  bool filled(hipError_t error, hipExtent extent) { return holds(error, extent, Bytes(kSize, 7)); }

  Bytes host = pattern(kSize);
  const DeviceArray<uint8_t> source{kSize}, target{kSize};
  uint8_t *const from = source.data(), *const to = target.data();
  hipArray_t array = nullptr, other_array = nullptr;
  hipStream_t stream = hipStreamPerThread;
  hipMemcpy3DParms box = {.srcPtr = pitched(from), .dstPtr = pitched(to), .extent = kBox, .kind = kAny};
};

}  // namespace

TEST_CASE_METHOD(Forms, "every form of linear copy") {
  CHECK(copied(hipMemcpyHtoD(to, host.data(), kWidth), kRun));
  CHECK(copied(hipMemcpyHtoDAsync(to, host.data(), kWidth, stream), kRun));
  CHECK(copied(hipMemcpyDtoD(to, from, kWidth), kRun));
  CHECK(copied(hipMemcpyDtoDAsync(to, from, kWidth, stream), kRun));
  CHECK(copied(hipMemcpyPeerAsync(to, 0, from, 0, kWidth, stream), kRun));
  OK(hipMemcpyToSymbolAsync(variable, host.data(), kWidth, 0, kAny, stream));
  CHECK(copied(hipMemcpyFromSymbolAsync(to, variable, kWidth, 0, kAny, stream), kRun));

  Bytes back(kSize);
  OK(hipMemcpyDtoHAsync(back.data(), from, kSize, stream));
  OK(hipStreamSynchronize(stream));
  SAME(back, host);
}

TEST_CASE_METHOD(Forms, "every form of pitched copy") {
  CHECK(copied(hipMemcpy2DAsync(to, kPitch, from, kPitch, kWidth, kHeight, kAny, stream), kRectangle));
  const hip_Memcpy2D rectangle = {.srcMemoryType = hipMemoryTypeHost,
                                  .srcHost = host.data(),
                                  .srcPitch = kPitch,
                                  .dstMemoryType = hipMemoryTypeDevice,
                                  .dstDevice = to,
                                  .dstPitch = kPitch,
                                  .WidthInBytes = kWidth,
                                  .Height = kHeight};
  CHECK(copied(hipDrvMemcpy2DUnaligned(&rectangle), kRectangle));
  CHECK(copied(hipMemcpyParam2DAsync(&rectangle, stream), kRectangle));
  // HIP 5 numbers the host 0 and the device 1.
  hip_Memcpy2D of_hip_5 = rectangle;
  of_hip_5.srcMemoryType = static_cast<hipMemoryType>(0);
  of_hip_5.dstMemoryType = static_cast<hipMemoryType>(1);
  CHECK(copied(hipMemcpyParam2D(&of_hip_5), kRectangle));
  of_hip_5.srcMemoryType = static_cast<hipMemoryType>(1);
  of_hip_5.srcHost = nullptr;
  of_hip_5.srcDevice = from;
  CHECK(copied(hipMemcpyParam2D(&of_hip_5), kRectangle));

  CHECK(copied(hipMemcpy3DAsync(&box, stream), kBox));
  hipMemcpy3DPeerParms peer = {.srcPtr = pitched(from), .dstPtr = pitched(to), .extent = kBox};
  CHECK(copied(hipMemcpy3DPeer(&peer), kBox));
  CHECK(copied(hipMemcpy3DPeerAsync(&peer, stream), kBox));
  const HIP_MEMCPY3D driver_box = {.srcMemoryType = hipMemoryTypeDevice,
                                   .srcDevice = from,
                                   .srcPitch = kPitch,
                                   .srcHeight = kRows,
                                   .dstMemoryType = hipMemoryTypeDevice,
                                   .dstDevice = to,
                                   .dstPitch = kPitch,
                                   .dstHeight = kRows,
                                   .WidthInBytes = kWidth,
                                   .Height = kHeight,
                                   .Depth = kSlices};
  CHECK(copied(hipDrvMemcpy3D(&driver_box), kBox));
  CHECK(copied(hipDrvMemcpy3DAsync(&driver_box, stream), kBox));
}

TEST_CASE_METHOD(Forms, "every form of array copy") {
  OK(hipMemcpyDtoA(array, 4, from, kWidth));
  OK(hipMemcpyAtoA(other_array, 8, array, 4, kWidth));
  CHECK(copied(hipMemcpyAtoD(to, other_array, 8, kWidth), kRun));

  Bytes back(kPitch);
  OK(hipMemcpyHtoAAsync(array, 0, &host[kPitch], kPitch, stream));
  OK(hipMemcpyAtoHAsync(back.data(), array, 0, kPitch, stream));
  OK(hipStreamSynchronize(stream));
  CHECK(std::memcmp(back.data(), &host[kPitch], kPitch) == 0);

  OK(hipMemcpy2DToArrayAsync(array, 5, 1, from, kPitch, kWidth, kHeight, kAny, stream));
  CHECK(copied(hipMemcpy2DFromArrayAsync(to, kPitch, array, 5, 1, kWidth, kHeight, kAny, stream), kRectangle));
}

TEST_CASE_METHOD(Forms, "every form of fill") {
  CHECK(filled(hipMemsetD8(to, 7, kWidth), kRun));
  CHECK(filled(hipMemsetD8Async(to, 7, kWidth, stream), kRun));
  CHECK(filled(hipMemsetD16(to, 0x707, kWidth / 2), kRun));
  CHECK(filled(hipMemset2DAsync(to, kPitch, 7, kWidth, kHeight, stream), kRectangle));
  CHECK(filled(hipMemsetD2D8(to, kPitch, 7, kWidth, kHeight), kRectangle));
  CHECK(filled(hipMemsetD2D8Async(to, kPitch, 7, kWidth, kHeight, stream), kRectangle));
  CHECK(filled(hipMemsetD2D16Async(to, kPitch, 0x707, kWidth, kHeight, stream), kRectangle));
  CHECK(filled(hipMemsetD2D32Async(to, kPitch, 0x7070707, kWidth, kHeight, stream), kRectangle));
  CHECK(filled(hipMemset3DAsync(pitched(to), 7, kBox, stream), kBox));
}

// On the null stream any of these would wait for ever, behind the held stream.
TEST_CASE_METHOD(Forms, "the per-thread copies and fills do not wait for other streams") {
  const OwnedStream held;
  const Gate gate;
  gate.hold(held);
  CHECK(copied(hipMemcpy_spt(to, from, kWidth, kAny), kRun));
  CHECK(copied(hipMemcpyAsync_spt(to, from, kWidth, kAny, nullptr), kRun));
  CHECK(copied(hipMemcpy2D_spt(to, kPitch, from, kPitch, kWidth, kHeight, kAny), kRectangle));
  CHECK(copied(hipMemcpy2DAsync_spt(to, kPitch, from, kPitch, kWidth, kHeight, kAny, nullptr), kRectangle));
  CHECK(copied(hipMemcpy3D_spt(&box), kBox));
  CHECK(copied(hipMemcpy3DAsync_spt(&box, nullptr), kBox));

  OK(hipMemcpyToSymbol_spt(variable, from, kWidth / 2, 0, kAny));
  OK(hipMemcpyToSymbolAsync_spt(variable, from + kWidth / 2, kWidth / 2, kWidth / 2, kAny, nullptr));
  CHECK(copied(hipMemcpyFromSymbol_spt(to, variable, kWidth, 0, kAny), kRun));
  CHECK(copied(hipMemcpyFromSymbolAsync_spt(to, variable, kWidth, 0, kAny, nullptr), kRun));

  OK(hipMemcpy2DToArray_spt(array, 0, 0, from, kPitch, kWidth, kHeight, kAny));
  CHECK(copied(hipMemcpyFromArray_spt(to, array, 0, 0, kWidth, kAny), kRun));
  CHECK(copied(hipMemcpy2DFromArray_spt(to, kPitch, array, 0, 0, kWidth, kHeight, kAny), kRectangle));
  OK(hipMemcpy2DToArrayAsync_spt(array, 1, 1, from, kPitch, kWidth, kHeight, kAny, nullptr));
  CHECK(copied(hipMemcpy2DFromArrayAsync_spt(to, kPitch, array, 1, 1, kWidth, kHeight, kAny, nullptr), kRectangle));

  CHECK(filled(hipMemset_spt(to, 7, kWidth), kRun));
  CHECK(filled(hipMemsetAsync_spt(to, 7, kWidth, nullptr), kRun));
  CHECK(filled(hipMemset2D_spt(to, kPitch, 7, kWidth, kHeight), kRectangle));
  CHECK(filled(hipMemset2DAsync_spt(to, kPitch, 7, kWidth, kHeight, nullptr), kRectangle));
  CHECK(filled(hipMemset3D_spt(pitched(to), 7, kBox), kBox));
  CHECK(filled(hipMemset3DAsync_spt(pitched(to), 7, kBox, nullptr), kBox));
}

TEST_CASE_METHOD(Forms, "every way to describe an array agrees") {
  HIP_ARRAY_DESCRIPTOR description = {};
  OK(hipArrayGetDescriptor(&description, array));
  CHECK((description.Width == kPitch && description.Height == kRows && description.NumChannels == 1));
  hipChannelFormatDesc format = {}, again = {};
  hipExtent extent = {};
  OK(hipArrayGetInfo(&format, &extent, nullptr, array));
  CHECK((format.x == 8 && format.y == 0 && format.f == hipChannelFormatKindUnsigned));
  CHECK((extent.width == kPitch && extent.height == kRows));
  OK(hipGetChannelDesc(&again, array));
  CHECK((again.x == 8 && again.f == format.f));
}

TEST_CASE("every form of pinned allocation") {
  std::array<void*, 3> blocks = {};
  OK(hipHostAlloc(&blocks[0], 100, hipHostMallocMapped));
  OK(hipMallocHost(&blocks[1], 100));
  OK(hipMemAllocHost(&blocks[2], 100));
  unsigned flags = 0;
  OK(hipHostGetFlags(&flags, blocks[0]));
  CHECK(flags == hipHostMallocMapped);
  for (void* block : blocks) {
    CHECK(type_of(block) == hipMemoryTypeHost);
    OK(hipFreeHost(block));
    CHECK(type_of(block) == hipMemoryTypeUnregistered);
  }
}

TEST_CASE("every form of device allocation has room for its shape") {
  const auto size_of_freed = [](void* block) {
    size_t size = 0;
    OK(hipMemPtrGetInfo(block, &size));
    CHECK(type_of(block) == hipMemoryTypeDevice);
    OK(hipFree(block));
    return size;
  };
  void* block = nullptr;
  OK(hipExtMallocWithFlags(&block, 100, hipDeviceMallocFinegrained));
  CHECK(size_of_freed(block) == 100);
  size_t pitch = 0;
  OK(hipMemAllocPitch(&block, &pitch, 100, 3, 4));
  CHECK((pitch >= 100 && size_of_freed(block) == 3 * pitch));
  hipPitchedPtr volume = {};
  OK(hipMalloc3D(&volume, {100, 3, 2}));
  CHECK((volume.pitch >= 100 && size_of_freed(volume.ptr) == 6 * volume.pitch));
}

TEST_CASE("a pointer's attributes are set, and read several at a time") {
  const DeviceArray<char> block(100);
  int synchronous = 1;
  OK(hipPointerSetAttribute(&synchronous, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, block.data()));
  synchronous = 0;
  void* start = nullptr;
  hipPointer_attribute asked[] = {HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR};
  void* answers[] = {&synchronous, &start};
  OK(hipDrvPointerGetAttributes(2, asked, answers, block.data() + 50));
  CHECK((synchronous == 1 && start == block.data()));
}

TEST_CASE("every form of prefetch and discard") {
  size_t size = 4096, first = 0;
  void* page = nullptr;
  OK(hipMallocManaged(&page, size));
  const auto last_prefetch = [&](hipError_t error) {
    OK(error);
    OK(hipDeviceSynchronize());
    int device = hipInvalidDeviceId;
    void* value = &device;
    size_t value_size = sizeof device;
    hipMemRangeAttribute attribute = hipMemRangeAttributeLastPrefetchLocation;
    OK(hipMemRangeGetAttributes(&value, &value_size, &attribute, 1, page, size));
    return device;
  };
  hipMemLocation devices[] = {{hipMemLocationTypeDevice, 0}, {hipMemLocationTypeDevice, 1}};
  CHECK(last_prefetch(hipMemPrefetchAsync_v2(page, size, devices[1], 0, nullptr)) == 1);
  CHECK(last_prefetch(hipMemDiscardAndPrefetchBatchAsync(&page, &size, 1, devices, &first, 1, 0, hipStreamLegacy)) ==
        0);
  CHECK(last_prefetch(
            hipDrvMemDiscardAndPrefetchBatchAsync(&page, &size, 1, devices + 1, &first, 1, 0, hipStreamLegacy)) == 1);
  CHECK(last_prefetch(hipDrvMemDiscardBatchAsync(&page, &size, 1, 0, hipStreamLegacy)) == 1);
  OK(hipFree(page));
}

TEST_CASE("a device's location leads to its default pool") {
  hipMemLocation location = {hipMemLocationTypeDevice, 0};
  hipMemPool_t pool = nullptr;
  OK(hipMemGetDefaultMemPool(&pool, &location, hipMemAllocationTypePinned));
  CHECK(pool == default_pool());
}
