// Shares out one GPU's room for resident workgroups among its dispatches.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "softgpu/isa/engine.h"

namespace coxa::cpu {

// A dispatch is given at once all the places that it wants and that fit, as hardware would fill them, though the host
// starts its workgroups only when it comes to them. One that wants more waits in line. Any thread may call, but only
// one at a time for the same share.
class Occupancy {
 public:
  class Share {
   public:
    // A workgroup that asks for more than the whole GPU has gets all of it.
    Share(const Occupancy& gpu, const isa::Room& each) : each_(each) {
      for (size_t kind = 0; kind < each_.size(); ++kind) each_[kind] = std::min(each_[kind], gpu.room_[kind]);
    }

    // How many of its workgroups may be resident. Only its own calls make this fall.
    uint64_t places() const { return places_.load(std::memory_order_relaxed); }

   private:
    friend class Occupancy;

    isa::Room each_;
    std::atomic<uint64_t> places_ = 0;
    uint64_t wanted_ = 0;
  };

  explicit Occupancy(const isa::Room& room) : room_(room), free_(room) {}

  // Keeps at most `kept` of its places, and goes to the back of the line until it has `wanted`. A share must end by
  // wanting none.
  void requeue(Share& share, uint64_t kept, uint64_t wanted);

  // Takes what fits, even if that was being saved up for a dispatch with larger workgroups.
  void insist(Share& share);

 private:
  // These need the lock.
  void fill(Share& share);
  void serve_line();

  const isa::Room room_;
  std::mutex mutex_;
  isa::Room free_;
  std::vector<Share*> line_;
};

}  // namespace coxa::cpu
