// Memory to put in an address map.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <vector>

#include "base/bits.h"
#include "softgpu/device/model.h"
#include "softgpu/device/translation.h"

namespace coxa::softgpu {

constexpr uint64_t kPage = 4096;

inline GpuModel model_of(std::optional<uint64_t> strict_seed = std::nullopt) {
  return {.index = 0, .target = Target::gfx942, .compute_units = 4, .memory_bytes = kGiB, .strict_seed = strict_seed};
}

class HostPages {
 public:
  explicit HostPages(size_t count)
      : bytes(static_cast<uint8_t*>(
                  mmap(nullptr, count * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
              count * kPage) {}
  ~HostPages() { munmap(bytes.data(), bytes.size()); }
  HostPages(const HostPages&) = delete;
  HostPages& operator=(const HostPages&) = delete;

  uint64_t address() const { return address_of(bytes.data()); }

  Translation at(uint64_t begin) const {
    return {.begin = begin, .end = begin + bytes.size(), .offset = address() - begin, .writable = true};
  }

  const std::span<uint8_t> bytes;
};

// It keeps each byte inverted, so that nothing could use it through a pointer.
class RemoteMemory final : public Backing {
 public:
  explicit RemoteMemory(size_t size) : inverted_(size, std::byte{0xff}) {}

  Translation at(uint64_t begin) {
    return {.begin = begin,
            .end = begin + inverted_.size(),
            .backing = this,
            .offset = -begin,
            .writable = true,
            .on_host = false};
  }

  bool read(uint64_t offset, std::span<std::byte> bytes) override {
    for (std::byte& byte : bytes) byte = ~inverted_.at(offset++);
    return !lost;
  }

  bool write(uint64_t offset, std::span<const std::byte> bytes) override {
    for (const std::byte byte : bytes) inverted_.at(offset++) = ~byte;
    return !lost;
  }

  bool lost = false;

 private:
  std::vector<std::byte> inverted_;
};

}  // namespace coxa::softgpu
