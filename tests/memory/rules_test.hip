// What the memory calls take and refuse.
#include <algorithm>
#include <bit>
#include <catch2/generators/catch_generators.hpp>
#include <cstdlib>
#include <functional>

#include "memory/bytes.h"
#include "support/gate.h"

TEST_CASE("hipHostAlloc takes CUDA's flags, and not those of hipHostMalloc alone") {
  void* memory = nullptr;
  for (const unsigned flag :
       std::initializer_list<unsigned>{hipHostMallocCoherent, hipHostMallocNonCoherent, hipHostMallocNumaUser})
    CHECK(hipHostAlloc(&memory, 1, flag) == hipErrorInvalidValue);
  CHECK(memory == nullptr);
  OK(hipHostAlloc(&memory, 1, hipHostAllocPortable | hipHostAllocMapped | hipHostAllocWriteCombined));
  OK(hipFreeHost(memory));
}

TEST_CASE("pinning and pinned allocation spoil a capture, unless it is relaxed") {
  const hipStreamCaptureMode mode = GENERATE(hipStreamCaptureModeGlobal, hipStreamCaptureModeRelaxed);
  const OwnedStream stream;
  static char first[64], second[64];
  void *made = nullptr, *pinned = nullptr;
  OK(hipHostRegister(first, sizeof(first), 0));
  OK(hipHostMalloc(&pinned, 1, 0));
  const std::function<hipError_t()> calls[] = {[&] { return hipHostRegister(second, sizeof(second), 0); },
                                               [&] { return hipHostUnregister(first); },
                                               [&] { return hipHostAlloc(&made, 1, 0); },
                                               [&] { return hipMallocHost(&made, 1); },
                                               [&] { return hipMemAllocHost(&made, 1); },
                                               [&] { return hipFreeHost(pinned); }};
  const bool relaxed = mode == hipStreamCaptureModeRelaxed;
  for (const auto& call : calls) {
    OK(hipStreamBeginCapture(stream, mode));
    CHECK(call() == (relaxed ? hipSuccess : hipErrorStreamCaptureUnsupported));
    hipGraph_t graph = nullptr;
    CHECK(hipStreamEndCapture(stream, &graph) == (relaxed ? hipSuccess : hipErrorStreamCaptureInvalidated));
    if (graph) OK(hipGraphDestroy(graph));
  }
  OK(hipHostUnregister(relaxed ? second : first));
}

TEST_CASE("a two-dimensional fill of words counts its width in bytes") {
  const DeviceArray<uint16_t> words(8);
  OK(hipMemsetD2D16(words.data(), 8, 7, 4, 2));
  CHECK(words.read() == std::vector<uint16_t>{7, 7, 0, 0, 7, 7, 0, 0});
  OK(hipMemsetD2D32Async(words.data(), 8, 0x20001, 4, 2));
  CHECK(words.read() == std::vector<uint16_t>{1, 2, 0, 0, 1, 2, 0, 0});
  CHECK(hipMemsetD2D32(words.data(), 8, 0, 6, 1) == hipErrorInvalidValue);
}

TEST_CASE("a box too wide for its pitch blames the pitch only if the pointer's rows are too") {
  const DeviceArray<char> memory(64);
  const auto copied = [&](size_t row_bytes) {
    const hipMemcpy3DParms copy = {.srcPtr = {memory.data(), 8, row_bytes, 1},
                                   .dstPtr = {memory.data() + 32, 16, 16, 1},
                                   .extent = {9, 1, 1},
                                   .kind = hipMemcpyDeviceToDevice};
    return hipMemcpy3D(&copy);
  };
  CHECK(copied(9) == hipErrorInvalidPitchValue);
  CHECK(copied(8) == hipErrorInvalidValue);
}

TEST_CASE("registered memory keeps advice, and never loses its contents to a hint") {
  Bytes bytes = pattern(32 * kKiB);
  OK(hipHostRegister(bytes.data(), bytes.size(), 0));
  OK(hipMemAdvise(bytes.data(), bytes.size(), hipMemAdviseSetPreferredLocation, 0));
  int preferred = -9;
  OK(hipMemRangeGetAttribute(&preferred, sizeof(preferred), hipMemRangeAttributePreferredLocation, bytes.data(), 1));
  CHECK(preferred == 0);
  CHECK(hipMemAdvise(bytes.data(), bytes.size() + 1, hipMemAdviseSetReadMostly, 0) == hipErrorInvalidValue);
  OK(hipMemPrefetchAsync(bytes.data(), bytes.size(), 0));
  OK(hipHostUnregister(bytes.data()));
  SAME(bytes, pattern(32 * kKiB));
}

TEST_CASE("a batch of hints refuses the null stream and an unknown device") {
  void* page = nullptr;
  size_t size = 4 * kKiB, first = 0;
  OK(hipMallocManaged(&page, size));
  hipMemLocation location = {hipMemLocationTypeDevice, 0};
  CHECK(hipMemPrefetchBatchAsync(&page, &size, 1, &location, &first, 1, 0, nullptr) == hipErrorInvalidValue);
  CHECK(hipMemDiscardBatchAsync(&page, &size, 1, 0, nullptr) == hipErrorInvalidValue);
  location.id = -5;
  CHECK(hipMemPrefetchBatchAsync(&page, &size, 1, &location, &first, 1, 0, OwnedStream()) == hipErrorInvalidValue);
}

TEST_CASE("a batch refuses an empty copy, and only the extended call refuses unknown or contrary flags") {
  const DeviceArray<int> words(2);
  const OwnedStream stream;
  void *to[] = {words.data(), words.data()}, *from[] = {words.data() + 1, words.data() + 1};
  size_t sizes[] = {sizeof(int), 0}, first = 0, failed = 9;
  CHECK(hipMemcpyBatchAsync(to, from, sizes, 2, nullptr, nullptr, 0, &failed, stream) == hipErrorInvalidValue);
  CHECK(failed == 1);
  hipMemcpyAttributes plain = {.srcAccessOrder = hipMemcpySrcAccessOrderStream, .flags = 0x2};
  OK(hipMemcpyBatchAsync(to, from, sizes, 1, &plain, &first, 1, &failed, stream));

  const auto with = [&](unsigned flags, size_t* swapped = nullptr, uint32_t reserved = 0) {
    hipExtMemcpyAttributes attributes = {hipMemcpySrcAccessOrderStream, {}, {}, flags, {reserved}};
    return hipExtMemcpyBatchAsync(to, from, sizes, swapped, nullptr, nullptr, 1, &attributes, &first, 1, stream);
  };
  OK(with(hipMemcpyFlagExtPreferComputeEngine | hipMemcpyFlagExtPreferLinear));
  CHECK(with(0x2) == hipErrorInvalidValue);
  CHECK(with(0, nullptr, 1) == hipErrorInvalidValue);
  CHECK(with(hipMemcpyFlagExtPreferComputeEngine | hipMemcpyFlagExtPreferCE) == hipErrorInvalidValue);
  CHECK(with(hipMemcpyFlagExtPreferBroadcast | hipMemcpyFlagExtOpSwap) == hipErrorInvalidValue);
  CHECK(with(hipMemcpyFlagExtOpSwap | hipMemcpyFlagExtOpIndirectSrc) == hipErrorInvalidValue);
  CHECK(with(hipMemcpyFlagExtOpIndirectDst) == hipErrorNotSupported);
  size_t too_many = sizeof(int) + 1;
  CHECK(with(0, &sizes[0]) == hipErrorInvalidValue);
  for (size_t* swapped : {&sizes[1], &too_many}) CHECK(with(hipMemcpyFlagExtOpSwap, swapped) == hipErrorInvalidValue);
}

TEST_CASE("a batch that must read its source during the call does not wait for a busy stream", "[ordering]") {
  size_t size = 100 * kKiB, first = 0;
  const HostArray<uint8_t> pinned(size);
  Bytes pageable(size);
  const DeviceArray<uint8_t> target(2 * size);
  const Bytes expected = pattern(2 * size);
  const OwnedStream stream;
  hipMemcpyAttributes attributes = {hipMemcpySrcAccessOrderDuringApiCall};
  const Gate gate;
  gate.hold(stream);
  for (size_t done = 0; uint8_t* source : {pinned.data(), pageable.data()}) {
    std::copy_n(&expected[done], size, source);
    void *to = target.data() + done, *from = source;
    OK(hipMemcpyBatchAsync(&to, &from, &size, 1, &attributes, &first, 1, nullptr, stream));
    std::fill_n(source, size, 0);
    done += size;
  }
  CHECK(hipStreamQuery(stream) == hipErrorNotReady);
  gate.open();
  SAME(download(target.data(), 2 * size), expected);
}

TEST_CASE("a swap exchanges its first bytes, and copies the rest", "[ordering]") {
  size_t size = 200 * kKiB, swapped = GENERATE(3, 200 * kKiB), first = 0;
  const Bytes one = pattern(size, 1), other = pattern(size, 2);
  const HostArray<uint8_t> source(size);
  const DeviceArray<uint8_t> target(size);
  upload(source.data(), one);
  upload(target.data(), other);
  void *to = target.data(), *from = source.data();
  hipExtMemcpyAttributes attributes = {.srcAccessOrder = hipMemcpySrcAccessOrderStream,
                                       .flags = hipMemcpyFlagExtOpSwap};
  OK(hipExtMemcpyBatchAsync(&to, &from, &size, &swapped, nullptr, nullptr, 1, &attributes, &first, 1, nullptr));
  SAME(download(to, size), one);
  Bytes expected = one;
  std::copy_n(other.begin(), swapped, expected.begin());
  SAME(download(from, size), expected);
  CHECK(pool_bytes(default_pool(), hipMemPoolAttrUsedMemCurrent) == 0);
}

TEST_CASE("a pointer tells its context, whether IPC can share it, and a pool's access to it") {
  const DeviceArray<int> on_device(1);
  const HostArray<int> pinned(1);
  void* pooled = nullptr;
  OK(hipMallocAsync(&pooled, 1, nullptr));
  for (void* pointer : std::initializer_list<void*>{on_device.data(), pinned.data(), pooled}) {
    int capable = -1;
    OK(hipPointerGetAttribute(&capable, HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE, pointer));
    CHECK(capable == (pointer == on_device.data()));
  }
  hipCtx_t context = nullptr, primary = nullptr;
  OK(hipPointerGetAttribute(&context, HIP_POINTER_ATTRIBUTE_CONTEXT, on_device.data()));
  OK(hipDevicePrimaryCtxRetain(&primary, 0));
  CHECK(context == primary);
  hipMemoryType type = hipMemoryTypeDevice;
  OK(hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, &type));
  CHECK(type == hipMemoryTypeUnregistered);
  const hipMemLocation device = {hipMemLocationTypeDevice, 0};
  unsigned long long access = 0;
  OK(hipMemGetAccess(&access, &device, pooled));
  CHECK(access == hipMemAccessFlagsProtReadWrite);
}

TEST_CASE("HIP_HIDDEN_FREE_MEM hides free memory, which can still be allocated") {
  setenv("HIP_HIDDEN_FREE_MEM", "1000000", 1);
  CHECK(free_bytes() == 0);
  CHECK(DeviceArray<int>(1).read() == std::vector{0});
}

TEST_CASE("an array tells how much memory it needs") {
  const hipChannelFormatDesc format = hipCreateChannelDesc(32, 0, 0, 0, hipChannelFormatKindFloat);
  hipArray_t array = nullptr;
  OK(hipMalloc3DArray(&array, &format, {100, 3, 2}, 0));
  hipArrayMemoryRequirements needs = {};
  OK(hipArrayGetMemoryRequirements(&needs, array, 0));
  CHECK((needs.size >= 100 * 3 * 2 * sizeof(float) && std::has_single_bit(needs.alignment)));
  CHECK(hipArrayGetMemoryRequirements(&needs, array, -1) == hipErrorInvalidDevice);
  OK(hipFreeArray(array));
  CHECK(hipArrayGetMemoryRequirements(&needs, array, 0) == hipErrorInvalidHandle);
}

TEST_CASE("pinned memory never holds what an earlier allocation left") {
  for (const size_t size : {size_t{100}, size_t{3} << 20}) {
    char* bytes = nullptr;
    for (int round = 0; round < 3; ++round) {
      const char* const before = bytes;
      OK(hipHostMalloc(&bytes, size));
      // Strict mode fills new pages with garbage.
      if (bytes == before) CHECK(std::all_of(bytes, bytes + size, std::logical_not()));
      std::fill_n(bytes, size, 7);
      OK(hipHostFree(bytes));
    }
  }
}

TEST_CASE("advice that needs no location still refuses one of an unknown type") {
  void* memory = nullptr;
  OK(hipMallocManaged(&memory, 64));
  hipMemLocation location = {std::bit_cast<hipMemLocationType>(-1), 0};
  CHECK(hipMemAdvise_v2(memory, 64, hipMemAdviseSetReadMostly, location) == hipErrorInvalidValue);
  location.type = hipMemLocationTypeInvalid;
  OK(hipMemAdvise_v2(memory, 64, hipMemAdviseSetReadMostly, location));
  OK(hipFree(memory));
}
