// Lets whoever takes memory away from the GPUs wait until no thread can still be using an old translation.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "base/time.h"

namespace coxa::cpu {

// Any thread may wait. The end of a section publishes its writes to whoever waited for it.
class GracePeriod {
  struct alignas(64) Reader {
    std::atomic<uint64_t> count;  // odd inside a section
  };

 public:
  // GPU memory is touched only inside a section, which must be short. Two that overlap need different readers.
  class Section {
   public:
    Section(GracePeriod& period, size_t reader) : reader_(period.readers_[reader]) { ++reader_.count; }
    ~Section() { ++reader_.count; }
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;

   private:
    Reader& reader_;
  };

  explicit GracePeriod(size_t readers) : readers_(readers) {}

  size_t readers() const { return readers_.size(); }

  // Returns once every section that had begun has ended. Hold no lock that a section may take.
  void wait() const {
    for (const Reader& reader : readers_) {
      const uint64_t seen = reader.count;
      for (int spins = 0; seen % 2 != 0 && reader.count == seen; ++spins) {
        if (spins > kSpins) std::this_thread::sleep_for(std::chrono::microseconds(20));
      }
    }
  }

 private:
  static constexpr int kSpins = 2000;

  std::vector<Reader> readers_;
};

}  // namespace coxa::cpu
