#include "softgpu/nvidia/card.h"

#include <cerrno>
#include <cstring>

#include "base/bits.h"
#include "softgpu/nvidia/ptx/translate.h"

namespace coxa::nvidia {
namespace {

// The driver's own staging would take the pages of a pin that has gone stale for those that now lie at its address.
constexpr size_t kStagingBytes = kMiB;

}  // namespace

Status Card::open(int ordinal) {
  TRY(check(cuda.cuDeviceGet(&device, ordinal), "find a card"));
  std::array<char, 128> text{};
  TRY(check(cuda.cuDeviceGetName(text.data(), text.size() - 1, device), "name a card"));
  name = text.data();
  const auto attribute = [&](cu::DeviceAttribute which) {
    int value = 0;
    cuda.cuDeviceGetAttribute(&value, which, device);
    return value;
  };
  capability = 10 * attribute(cu::kMajor) + attribute(cu::kMinor);
  multiprocessors = attribute(cu::kMultiprocessors);
  if (capability < ptx::kOldestCard)
    return fail(ENODEV, "the {} is too old: its compute capability is {}.{}, and {}.0 is the least that will do", name,
                capability / 10, capability % 10, ptx::kOldestCard / 10);
  if (attribute(cu::kHasVirtualMemory) == 0) return fail(ENODEV, "the driver offers no virtual memory on the {}", name);

  TRY(check(cuda.cuDevicePrimaryCtxRetain(&primary, device), "make a context"));
  contexts.emplace_back(primary);
  const InContext current(primary);
  size_t total = 0;
  TRY(check(cuda.cuMemGetInfo_v2(&free_bytes, &total), "measure a card's memory"));
  TRY(check(cuda.cuMemHostAlloc(&staging_, kStagingBytes, cu::kPortable), "allocate host memory"));
  return check(cuda.cuStreamCreate(&stream_, cu::kNonBlockingStream), "make a stream");
}

bool Card::read(uint64_t address, std::span<std::byte> bytes) {
  const std::scoped_lock lock(mutex_);
  const InContext current(primary);
  for (size_t part = 0; !bytes.empty(); address += part, bytes = bytes.subspan(part)) {
    part = std::min(bytes.size(), kStagingBytes);
    if (cuda.cuMemcpyDtoHAsync_v2(address_of(staging_), address, part, stream_) || cuda.cuStreamSynchronize(stream_))
      return false;
    std::memcpy(bytes.data(), staging_, part);
  }
  return true;
}

bool Card::write(uint64_t address, std::span<const std::byte> bytes, Handle context, Handle stream) {
  const std::scoped_lock lock(mutex_);
  const InContext current(context);
  for (size_t part = 0; !bytes.empty(); address += part, bytes = bytes.subspan(part)) {
    part = std::min(bytes.size(), kStagingBytes);
    std::memcpy(staging_, bytes.data(), part);
    if (cuda.cuMemcpyHtoDAsync_v2(address, address_of(staging_), part, stream) || cuda.cuStreamSynchronize(stream))
      return false;
  }
  return true;
}

}  // namespace coxa::nvidia
