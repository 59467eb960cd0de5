// Calls from running kernels to the host, in the device libraries' hostcall protocol: printf, assert's message, and
// memory for the heap.
#pragma once

#include "hsa/signal.h"
#include "stream/services/heap.h"

namespace coxa {

// A device has one. Any thread.
class Hostcall {
 public:
  Hostcall(const Device& device, DeviceHeap& heap) : device_(device), heap_(heap) {}

  // Of the buffer. The first call makes it, and starts the thread that answers, which sleeps until a kernel rings.
  Result<uint64_t> address();

 private:
  Status start();

  const Device& device_;
  DeviceHeap& heap_;
  std::mutex start_mutex_;
  std::optional<hsa::Signal> doorbell_;
  std::optional<hsa::Buffer> memory_;
  std::atomic<uint64_t> address_ = 0;  // publishes the two above
};

}  // namespace coxa
