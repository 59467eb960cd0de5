// Memory that another API has allocated and exported as a dma-buf.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "base/handles.h"
#include "base/result.h"
#include "memory/allocation.h"

namespace coxa {

// Any thread. Its buffers are allocations of kind `external`, and outlive it.
class ExternalMemory : public RefCounted {
 public:
  using Handle = hipExternalMemory_t;
  static constexpr HandleKind kKind = HandleKind::external_memory;

  // Of the first `size` bytes. The descriptor stays the caller's.
  static Result<Handle> import(const Device& device, int descriptor, size_t size);

  ExternalMemory(const Device& device, Owned file) : device(device), file_(std::move(file)) {}

  // Gives the address of a new buffer. Buffers that overlap in the memory have different addresses.
  Result<uint64_t> map(uint64_t offset, size_t size);

  const Device& device;
  Handle handle = nullptr;

 private:
  struct Attachment {
    uint64_t address;
    Ref<Backing> backing;
  };
  Status attach();

  const Owned file_;
  std::mutex mutex_;
  std::vector<Attachment> attachments_;  // each of the whole dma-buf
};

}  // namespace coxa
