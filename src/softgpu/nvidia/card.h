// One NVIDIA GPU, on which any number of software GPUs may run.
#pragma once

#include <mutex>
#include <string>

#include "softgpu/device/translation.h"
#include "softgpu/nvidia/stream.h"

namespace coxa::nvidia {

// As a backing, its offsets are addresses.
class Card final : public softgpu::Backing {
 public:
  // Fails if it is too old.
  Status open(int ordinal);

  int device = 0;
  std::string name;
  uint32_t capability = 0;  // ten times the major number, plus the minor
  uint32_t multiprocessors = 0;
  uint64_t free_bytes = 0;  // when it was opened
  Handle primary = nullptr;

  // For the queues alone. The first is the primary one, and the others serve kernels that could not be loaded there.
  std::deque<Context> contexts;

  bool read(uint64_t address, std::span<std::byte> bytes) override;
  bool write(uint64_t address, std::span<const std::byte> bytes) override {
    return write(address, bytes, primary, stream_);
  }
  // For memory that belongs to one context.
  bool write(uint64_t address, std::span<const std::byte> bytes, Handle context, Handle stream);

 private:
  std::mutex mutex_;  // for these two
  Handle stream_ = nullptr;
  void* staging_ = nullptr;
};

}  // namespace coxa::nvidia
