#include "softgpu/cpu/occupancy.h"

#include <algorithm>

namespace coxa::cpu {

void Occupancy::fill(Share& share) {
  uint64_t places = share.wanted_ - share.places();
  for (size_t kind = 0; kind < free_.size(); ++kind)
    if (places * share.each_[kind] > free_[kind]) places = free_[kind] / share.each_[kind];
  for (size_t kind = 0; kind < free_.size(); ++kind) free_[kind] -= places * share.each_[kind];
  share.places_.store(share.places() + places, std::memory_order_relaxed);
}

// While one that has nothing does not fit, room is saved up for it: only others that have nothing may pass it.
void Occupancy::serve_line() {
  bool saving = false;
  for (Share* share : line_) {
    if (!saving || share->places() == 0) fill(*share);
    saving |= share->places() == 0;
  }
  std::erase_if(line_, [](const Share* share) { return share->places() == share->wanted_; });
}

void Occupancy::requeue(Share& share, uint64_t kept, uint64_t wanted) {
  const std::scoped_lock lock(mutex_);
  kept = std::min({kept, wanted, share.places()});
  for (size_t kind = 0; kind < free_.size(); ++kind) free_[kind] += (share.places() - kept) * share.each_[kind];
  share.wanted_ = wanted;
  share.places_.store(kept, std::memory_order_relaxed);
  if (line_.empty()) {
    fill(share);
    if (share.places() == wanted) return;
  }
  std::erase(line_, &share);
  line_.push_back(&share);
  serve_line();
}

void Occupancy::insist(Share& share) {
  const std::scoped_lock lock(mutex_);
  fill(share);
}

}  // namespace coxa::cpu
