// Copies and fills, against the same done by the host.
#include <array>
#include <cstring>

#include "memory/bytes.h"
#include "support/gate.h"
#include "support/machine.h"

namespace {

__device__ int variable[4];

enum class Kind { pageable, pinned, managed, device, peer };
constexpr std::array kKinds = {Kind::pageable, Kind::pinned, Kind::managed, Kind::device, Kind::peer};

class Memory {
 public:
  Memory(Kind kind, const Bytes& contents) : kind_(kind), size_(contents.size()) {
    int devices = 0;
    OK(hipGetDeviceCount(&devices));
    OK(hipSetDevice(kind == Kind::peer ? devices - 1 : 0));
    if (kind == Kind::pageable) data_ = new uint8_t[size_];
    if (kind == Kind::pinned) OK(hipHostMalloc(&data_, size_));
    if (kind == Kind::managed) OK(hipMallocManaged(&data_, size_));
    if (kind >= Kind::device) OK(hipMalloc(&data_, size_));
    OK(hipSetDevice(0));
    upload(data_, contents);
  }
  Memory(const Memory&) = delete;
  ~Memory() { kind_ == Kind::pageable ? delete[] data_ : (void)hipFree(data_); }

  uint8_t* at(size_t offset = 0) const { return data_ + offset; }
  Bytes read() const { return download(data_, size_); }

 private:
  Kind kind_;
  size_t size_;
  uint8_t* data_ = nullptr;
};

size_t offset_of(const hipPitchedPtr& memory, hipPos at, size_t y, size_t z) {
  return ((at.z + z) * memory.ysize + at.y + y) * memory.pitch + at.x;
}

}  // namespace

TEST_CASE("linear copies go between all kinds of memory, at any alignment", "[ordering]") {
  // The sizes lie about the limits between the inline, kernel, engine and pipelined paths.
  for (const size_t size :
       {size_t{1}, size_t{19}, size_t{4099}, 32 * kKiB + 1, 64 * kKiB + 5, 3 * kMiB + kMiB / 2 + 3}) {
    const Bytes source = pattern(size + 32, 2), blank = pattern(size + 32, 3);
    const size_t to_offset = size % 13, from_offset = size % 7;
    Bytes expected = blank;
    std::memcpy(&expected[to_offset], &source[from_offset], size);
    for (const Kind from_kind : kKinds) {
      const Memory from(from_kind, source);
      for (const Kind to_kind : kKinds) {
        if (size > kMiB && (from_kind == Kind::managed || to_kind == Kind::managed)) continue;
        CAPTURE(size, from_kind, to_kind);
        const Memory to(to_kind, blank);
        OK(hipMemcpyAsync(to.at(to_offset), from.at(from_offset), size, hipMemcpyDefault));
        SAME(to.read(), expected);
      }
    }
  }
}

TEST_CASE("boxes go between all kinds of memory", "[ordering]") {
  for (const hipExtent extent : {hipExtent{1, 9, 3}, hipExtent{77, 1, 4}, hipExtent{5003, 70, 4}}) {
    hipMemcpy3DParms copy = {.srcPos = {3, 1, 1},
                             .srcPtr = {nullptr, extent.width + 9, 0, extent.height + 2},
                             .dstPos = {2, 0, 2},
                             .dstPtr = {nullptr, extent.width + 2, 0, extent.height},
                             .extent = extent,
                             .kind = hipMemcpyDefault};
    const Bytes source = pattern(offset_of(copy.srcPtr, {}, 0, extent.depth + 1), 2);
    const Bytes blank = pattern(offset_of(copy.dstPtr, {}, 0, extent.depth + 2), 3);
    Bytes expected = blank;
    for (size_t z = 0; z < extent.depth; ++z) {
      for (size_t y = 0; y < extent.height; ++y) {
        std::memcpy(&expected[offset_of(copy.dstPtr, copy.dstPos, y, z)],
                    &source[offset_of(copy.srcPtr, copy.srcPos, y, z)], extent.width);
      }
    }
    for (const Kind from_kind : {Kind::pageable, Kind::pinned, Kind::device}) {
      for (const Kind to_kind : {Kind::pageable, Kind::peer}) {
        CAPTURE(extent.width, from_kind, to_kind);
        const Memory from(from_kind, source), to(to_kind, blank);
        copy.srcPtr.ptr = from.at();
        copy.dstPtr.ptr = to.at();
        OK(hipMemcpy3D(&copy));
        SAME(to.read(), expected);
        hipMemcpy3DParms too_deep = copy;
        ++too_deep.dstPos.z;
        if (to_kind != Kind::pageable) REQUIRE(hipMemcpy3D(&too_deep) == hipErrorInvalidValue);
      }
    }
  }
}

TEST_CASE("fills write their elements and nothing else", "[ordering]") {
  constexpr size_t kPitch = 9001, kRows = 5;
  constexpr uint32_t kValue = 0x11223344;
  for (const Kind kind : {Kind::pinned, Kind::device, Kind::peer}) {
    Bytes expected = pattern(kPitch * kRows + 8);
    const Memory memory(kind, expected);
    const auto model = [&](size_t offset, size_t element, size_t count, size_t rows) {
      for (size_t each = 0; each < count * rows; ++each) {
        std::memcpy(&expected[offset + each / count * kPitch + each % count * element], &kValue, element);
      }
      SAME(memory.read(), expected);
    };
    OK(hipMemsetD32(memory.at(4), kValue, 5001));
    model(4, 4, 5001, 1);
    OK(hipMemsetD16Async(memory.at(2), kValue & 0xffff, 4099));
    model(2, 2, 4099, 1);
    OK(hipMemset(memory.at(3), kValue, 4097));
    model(3, 1, 4097, 1);
    OK(hipMemsetD2D32(memory.at(1), kPitch, kValue, 4 * 2001, kRows));
    model(1, 4, 2001, kRows);
    OK(hipMemsetD2D16(memory.at(7), kPitch, kValue & 0xffff, 2 * 3, kRows));
    model(7, 2, 3, kRows);
    OK(hipMemset3D({memory.at(5), kPitch, 0, 2}, kValue, {33, 2, 2}));
    model(5, 1, 33, 4);
  }
}

TEST_CASE("calls return early exactly when only the device can see the result") {
  const DeviceArray<int> first(4), second(4);
  const HostArray<int> pinned(4);
  std::array<int, 4> pageable = {1, 2, 3, 4};
  const Gate gate;
  gate.hold(nullptr);
  OK(hipMemset(first.data(), 0xff, sizeof(pageable)));
  OK(hipMemcpyAsync(first.data(), pageable.data(), 3 * sizeof(int), hipMemcpyHostToDevice));
  pageable = {};  // it is the program's again
  OK(hipMemcpy(second.data(), first.data(), sizeof(pageable), hipMemcpyDeviceToDevice));
  OK(hipMemcpyAsync(pinned.data(), second.data(), sizeof(pageable), hipMemcpyDeviceToHost));
  REQUIRE(hipStreamQuery(nullptr) == hipErrorNotReady);
  REQUIRE(pinned[0] == 0);
  gate.open();
  OK(hipMemset(pinned.data(), 0, sizeof(int)));
  REQUIRE((pinned[0] == 0 && pinned[2] == 3 && pinned[3] == -1));
}

TEST_CASE("a copy reads pageable memory after the host function that writes it") {
  const OwnedStream stream;
  const DeviceArray<int> device(1);
  int value = 0;
  OK(hipLaunchHostFunc(stream, [](void* target) { *static_cast<int*>(target) = 5; }, &value));
  OK(hipMemcpyAsync(device.data(), &value, sizeof(value), hipMemcpyHostToDevice, stream));
  REQUIRE(device.read()[0] == 5);
}

TEST_CASE("a copy for an engine waits for its stream, and holds up no other") {
  constexpr size_t kSize = 256 * kKiB;
  const Memory pinned(Kind::pinned, pattern(kSize)), first(Kind::device, Bytes(kSize)),
      second(Kind::device, Bytes(kSize));
  const OwnedStream held(hipStreamNonBlocking), running(hipStreamNonBlocking);
  const Gate gate;
  gate.hold(held);
  OK(hipMemcpyAsync(first.at(), pinned.at(), kSize, hipMemcpyHostToDevice, held));
  OK(hipMemcpyWithStream(second.at(), pinned.at(), kSize, hipMemcpyHostToDevice, running));
  SAME(first.read(), Bytes(kSize));
  gate.open();
  OK(hipStreamSynchronize(held));
  SAME(first.read(), pattern(kSize));
}

TEST_CASE("copies to and from a variable stay within it") {
  const std::array<int, 2> values = {7, 8};
  std::array<int, 4> seen = {};
  OK(hipMemcpyToSymbol(variable, values.data(), sizeof(values), sizeof(int)));
  OK(hipMemcpyFromSymbolAsync(seen.data(), variable, sizeof(seen), 0, hipMemcpyDeviceToHost));
  REQUIRE(seen == std::array{0, 7, 8, 0});
  REQUIRE(hipMemcpyToSymbol(variable, values.data(), sizeof(values), 3 * sizeof(int)) == hipErrorInvalidValue);
  REQUIRE(hipMemcpyToSymbol(variable, values.data(), 4, SIZE_MAX) == hipErrorInvalidValue);
  REQUIRE(hipMemcpyToSymbol(variable, values.data(), 4, 0, hipMemcpyDeviceToHost) == hipErrorInvalidMemcpyDirection);
  REQUIRE(hipMemcpyToSymbol(seen, values.data(), 4) == hipErrorInvalidSymbol);
}

TEST_CASE("arrays are copied by runs, rows, rectangles and boxes") {
  constexpr size_t kWidth = 10, kRow = kWidth * sizeof(float), kRows = 6;
  const hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  hipArray_t first = nullptr, second = nullptr;
  OK(hipMallocArray(&first, &format, kWidth, kRows));
  OK(hipMallocArray(&second, &format, kWidth, kRows));
  Bytes expected = pattern(kRow * kRows), seen(expected.size());
  OK(hipMemcpy2DToArray(first, 0, 0, expected.data(), kRow, kRow, kRows, hipMemcpyHostToDevice));

  const Bytes run = pattern(3 * kRow + 4, 2);
  OK(hipMemcpyToArray(first, 12, 1, run.data(), run.size(), hipMemcpyHostToDevice));
  std::memcpy(&expected[kRow + 12], run.data(), run.size());
  OK(hipMemcpyHtoA(first, 8, run.data(), 16));
  std::memcpy(&expected[8], run.data(), 16);
  OK(hipMemcpy2DArrayToArray(second, 0, 0, first, 0, 0, kRow, kRows, hipMemcpyDeviceToDevice));
  OK(hipMemcpyFromArray(seen.data(), second, 0, 0, seen.size(), hipMemcpyDeviceToHost));
  SAME(seen, expected);

  // Positions and widths count elements here.
  const hipMemcpy3DParms box = {.srcArray = second,
                                .srcPos = {2, 3, 0},
                                .dstPtr = {seen.data(), 8, 8, 2},
                                .extent = {2, 2, 1},
                                .kind = hipMemcpyDeviceToHost};
  OK(hipMemcpy3D(&box));
  REQUIRE(std::memcmp(&seen[8], &expected[4 * kRow + 8], 8) == 0);
  const hip_Memcpy2D rectangle = {.srcXInBytes = 4,
                                  .srcY = 5,
                                  .srcMemoryType = hipMemoryTypeArray,
                                  .srcArray = second,
                                  .dstMemoryType = hipMemoryTypeHost,
                                  .dstHost = seen.data(),
                                  .WidthInBytes = 12,
                                  .Height = 1};
  OK(hipMemcpyParam2D(&rectangle));
  REQUIRE(std::memcmp(seen.data(), &expected[5 * kRow + 4], 12) == 0);

  REQUIRE(hipMemcpyAtoH(seen.data(), first, 4, kRow) == hipErrorInvalidValue);
  REQUIRE(hipMemcpyToArray(first, 4, 3, run.data(), 3 * kRow, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  REQUIRE(hipMemcpy2DFromArray(seen.data(), kRow, first, 0, 1, kRow, kRows, hipMemcpyDefault) == hipErrorInvalidValue);
}

TEST_CASE("a batch is queued whole or not at all") {
  needs_machine("atomics");
  const Bytes source = pattern(300);
  const Memory from(Kind::pinned, source), to(Kind::device, Bytes(300));
  const HostArray<uint64_t> words(2);
  const OwnedStream stream;
  std::array<void*, 3> targets = {to.at(200), to.at(), to.at(100)}, sources = {from.at(200), from.at(), from.at(100)};
  std::array<size_t, 3> sizes = {100, 100, 201};
  hipMemcpyAttributes attributes = {hipMemcpySrcAccessOrderDuringApiCall};
  size_t first = 0, failed = 0;
  REQUIRE(hipMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), 3, &attributes, &first, 1, &failed,
                              stream) == hipErrorInvalidValue);
  REQUIRE(failed == 2);
  SAME(to.read(), Bytes(300));
  sizes[2] = 100;
  OK(hipMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), 3, &attributes, &first, 1, &failed, stream));
  OK(hipStreamQuery(stream));
  SAME(to.read(), source);

  hipMemcpy3DBatchOp column = {.extent = {1, 3, 1}, .srcAccessOrder = hipMemcpySrcAccessOrderStream};
  column.src = {hipMemcpyOperandTypePointer, {{from.at(), 100}}};
  column.dst = {hipMemcpyOperandTypePointer, {{to.at()}}};
  OK(hipMemcpy3DBatchAsync(1, &column, &failed, 0, stream));
  SAME(download(to.at(), 4), (Bytes{source[0], source[100], source[200], source[3]}));

  words[0] = 9;
  hipExtMemcpyWait wait = {.addr = words.data(), .value = 9, .compareOp = hipExtMemcpyWaitLt};
  hipExtMemcpySignal signal = {.addr = words.data() + 1, .data = 4, .signalOp = hipExtMemcpySignalAdd};
  OK(hipExtMemcpyBatchAsync(&targets[1], &sources[1], sizes.data(), nullptr, &wait, &signal, 1, nullptr, nullptr, 0,
                            stream));
  REQUIRE(hipStreamQuery(stream) == hipErrorNotReady);
  words[0] = 8;
  SAME(to.read(), source);
  REQUIRE(words[1] == 4);
}
