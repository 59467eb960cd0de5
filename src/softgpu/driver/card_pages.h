// With the NVIDIA engine: which buffers lie on a card, and mapping them there.
#pragma once

#include "softgpu/device/gpu.h"
#include "softgpu/nvidia/cards.h"

namespace coxa::softgpu {

// The buffers' lock guards the pages. With no cards, it leaves everything on the host.
class CardPages {
 public:
  explicit CardPages(nvidia::Cards* cards) : cards_(cards) {}

  // Moves new pages of device memory to their GPU's card, to be mapped at `address`.
  Status place(Pages& pages, const Gpu& gpu, uint64_t address);

  // Gives `range` the card as its backing if the pages are there, or can still move there. It starts at `offset` in
  // them.
  Status map(Pages& pages, const Gpu& owner, Gpu& gpu, uint64_t offset, Translation& range);
  void unmap(Pages& pages, Gpu& gpu, const Translation& range);

  // Each follows that step of the pages themselves.
  Status share(Pages& pages);
  Status adopt(const Label& label) const;
  Status map_for_host(Pages& pages);

  // See nvidia::Pins.
  void forget(uint64_t address, uint64_t size);
  void renew(uint64_t address, uint64_t size);

 private:
  nvidia::Cards* const cards_;
};

}  // namespace coxa::softgpu
