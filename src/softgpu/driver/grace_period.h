// Lets whoever takes memory away from the GPUs wait until no thread can still be using an old translation.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "base/time.h"

namespace coxa::softgpu {

class GracePeriod {
  struct alignas(64) Lane {
    std::atomic<uint64_t> count;  // odd inside a section
  };

 public:
  // GPU memory is touched only inside a section, which must be short. One thread at a time may use a lane.
  class Section {
   public:
    Section(GracePeriod& period, size_t lane) : lane_(period.lanes_[lane]) { ++lane_.count; }
    ~Section() { ++lane_.count; }
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;

   private:
    Lane& lane_;
  };

  explicit GracePeriod(size_t lanes) : lanes_(lanes) {}

  size_t lanes() const { return lanes_.size(); }

  // Returns once every section that had begun has ended. Hold no lock that a section may take.
  void wait() const {
    for (const Lane& lane : lanes_) {
      const uint64_t seen = lane.count;
      for (int spins = 0; seen % 2 != 0 && lane.count == seen; ++spins) {
        if (spins > kSpins) std::this_thread::sleep_for(std::chrono::microseconds(20));
      }
    }
  }

 private:
  static constexpr int kSpins = 2000;

  std::vector<Lane> lanes_;
};

}  // namespace coxa::softgpu
