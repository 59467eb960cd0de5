// The host's side of the mailbox: it makes the accesses that a thread cannot, and hears of faults and interrupts.
#pragma once

#include <map>

#include "softgpu/device/gpu.h"
#include "softgpu/nvidia/cards.h"
#include "softgpu/nvidia/kernel.h"

namespace coxa::nvidia {

// A launch, as its requests need it.
struct Flight {
  isa::Dispatch dispatch;
  std::shared_ptr<Kernel> kernel;
  std::optional<uint32_t> row;  // the blocks along x, if they are not laid out as the workgroups are
  std::optional<isa::Fault> fault;
};

// For the queues alone.
class Mailbox {
 public:
  Mailbox(softgpu::Gpu& gpu, Cards& cards, ptx::Slot* slots) : gpu_(gpu), cards_(cards), slots_(slots) {}

  // By their serials. The requests of any other are refused.
  std::map<uint32_t, Flight*> flights;

  // Launch::epoch for one that starts now.
  uint32_t epoch() const { return cards_.pins.epoch() + gpu_.memory.generation; }

  void answer_some();

 private:
  void answer(ptx::Slot& slot, Flight& flight);
  void move(ptx::Slot& slot, ptx::Site site);
  void update(ptx::Slot& slot, ptx::Site site);
  void teach(ptx::Slot& slot);
  isa::Fault stop(const ptx::Slot& slot, const Flight& flight) const;

  softgpu::Gpu& gpu_;
  Cards& cards_;
  ptx::Slot* const slots_;
  uint32_t next_ticket_ = 0;

  // The ranges that threads have been told of in this epoch.
  std::map<std::pair<uint64_t, uint64_t>, uint32_t> range_numbers_;
  uint32_t numbered_epoch_ = 0, last_range_number_ = 0;
};

}  // namespace coxa::nvidia
