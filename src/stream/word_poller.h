// Waits for words of memory on the host, for streams whose queues are not free to.
#pragma once

#include "stream/stream.h"

namespace coxa {

// A device has one. It takes one worker while any stream waits, however many do. Any thread may call.
class WordPoller {
 public:
  explicit WordPoller(const Device& device) : device_(device) {}

  // The stream's later work waits until its earlier work is done and then the word meets its condition.
  Status wait(Stream& stream, const MemoryWord& word);

 private:
  struct Pending {
    MemoryWord word;
    Ref<Allocation> allocation;
    Ref<Marker> done;
    ArgumentBlock copy;  // of a word in device memory, which the host may have no way to
  };

  void poll();
  Status fetch(Stream& stream, std::span<const std::shared_ptr<Pending>> pending);

  const Device& device_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Pending>> arrived_;
  bool polling_ = false;
};

}  // namespace coxa
