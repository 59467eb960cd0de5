// A code object that ROCR's loader has placed on a device.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "base/result.h"
#include "hsa/device.h"

namespace coxa::hsa {

class Executable {
 public:
  // The bytes must outlive the executable, as debuggers and profilers read them.
  static Result<Executable> load(const Device& device, std::span<const std::byte> code_object);
  Executable(Executable&& other) noexcept
      : reader_(std::exchange(other.reader_, 0)),
        executable_(std::exchange(other.executable_, 0)),
        agent_(other.agent_) {}
  ~Executable();

  // The device address of a kernel's descriptor, or of a variable.
  Result<uint64_t> address_of(const std::string& symbol) const;
  // What loading added to the code object's addresses.
  uint64_t base() const;

 private:
  explicit Executable(uint64_t agent) : agent_(agent) {}

  uint64_t reader_ = 0;
  uint64_t executable_ = 0;
  uint64_t agent_;
};

}  // namespace coxa::hsa
