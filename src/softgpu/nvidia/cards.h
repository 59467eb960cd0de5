// The process's NVIDIA GPUs, and what they share.
#pragma once

#include <memory>
#include <vector>

#include "softgpu/device/model.h"
#include "softgpu/nvidia/card.h"
#include "softgpu/nvidia/pins.h"
#include "softgpu/nvidia/window.h"

namespace coxa::nvidia {

class Cards {
 public:
  // A failure names the cause.
  static Result<std::unique_ptr<Cards>> open();

  // Puts the GPUs on the cards in turn. A list of one stands for one on each card.
  void seat(std::vector<softgpu::GpuModel>& gpus) const;
  Card& card_of(const softgpu::GpuModel& gpu) { return cards_[gpu.index % cards_.size()]; }

  // For the queues alone. Drops stale pins if the cards are idle. False if work should wait for that.
  bool settle_pins();

  std::optional<Window> window;
  Pins pins;

 private:
  std::deque<Card> cards_;
  uint64_t blocked_since_ = 0;  // in system nanoseconds
};

}  // namespace coxa::nvidia
