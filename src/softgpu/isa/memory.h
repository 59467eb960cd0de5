// A GPU's memory, as far as every engine can rely on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace coxa::isa {

// Flat addresses with these high halves lie in LDS and in private memory; each window is 4 GiB.
constexpr uint64_t kSharedAperture = uint64_t{1} << 48;
constexpr uint64_t kPrivateAperture = uint64_t{2} << 48;

// The host may have no pointer to it, so code, descriptors and arguments are copied out. Any thread may call.
class Memory {
 public:
  virtual ~Memory() = default;

  // Fills `bytes` from `address` on, as kernels see it, up to the first that is not there. Returns how many it read.
  virtual size_t read_some(uint64_t address, std::span<std::byte> bytes) const = 0;
};

}  // namespace coxa::isa
