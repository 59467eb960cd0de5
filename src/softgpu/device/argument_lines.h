// Which lines of kernel arguments a GPU's L2 cache holds. That tells which it must fetch from the host, and in
// strict mode which are stale.
#pragma once

#include <cstdint>
#include <vector>

#include "softgpu/device/address_map.h"
#include "softgpu/device/model.h"

namespace coxa::softgpu {

// It is direct-mapped, and holds tags but no bytes. One thread at a time may call.
class ArgumentLines {
 public:
  explicit ArgumentLines(const GpuModel& gpu);

  // How many lines a kernel fetches over the link to read all of these arguments: none from device memory, all from
  // fine-grained host memory, and from coarse-grained host memory those that the cache does not hold.
  // Kernels will see the lines that it did not hold as they now are, so none may be running in strict mode.
  uint64_t read(AddressMap& memory, uint64_t address, uint32_t bytes);

  // An acquire of system scope.
  void invalidate() { ++epoch_; }

 private:
  struct Tag {
    uint64_t line = 0, epoch = 0;
  };

  const bool strict_;
  const int line_shift_;
  const uint64_t capacity_;  // in lines
  std::vector<Tag> tags_;    // empty until it is needed
  uint64_t epoch_ = 1;
};

}  // namespace coxa::softgpu
