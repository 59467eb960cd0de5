// printf for kernels compiled with -mprintf-kind=buffered: they append records to a buffer, printed once they end.
#pragma once

#include <mutex>
#include <optional>

#include "hsa/buffer.h"
#include "library/metadata.h"

namespace coxa {

// A device has one. A kernel that uses it must run alone, and the buffer be drained before the next.
class PrintfBuffer {
 public:
  explicit PrintfBuffer(const Device& device) : device_(device) {}

  // The first call fixes its size.
  Result<uint64_t> address(size_t limit);
  // Prints the records and empties the buffer. `code` holds the constant formats of the kernel that wrote them.
  void drain(const Metadata& code);

 private:
  const Device& device_;
  std::mutex allocation_mutex_;
  std::optional<hsa::Buffer> buffer_;
};

}  // namespace coxa
