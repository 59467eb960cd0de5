#include "softgpu/driver/card_pages.h"

#include "softgpu/nvidia/engine.h"

namespace coxa::softgpu {
namespace {

using nvidia::Allocation;
using ptx::kPageBytes;

Allocation* allocation_of(const Pages& pages) { return static_cast<Allocation*>(pages.elsewhere.get()); }
nvidia::Engine& engine_of(Gpu& gpu) { return static_cast<nvidia::Engine&>(*gpu.engine); }
bool is_device_memory(const Label& label) { return (label.flags & (kfd::kVram | kfd::kPublic)) == kfd::kVram; }

}  // namespace

Status CardPages::place(Pages& pages, const Gpu& gpu, uint64_t address) {
  if (!cards_ || !is_device_memory(pages.label()) || !cards_->window->holds(address, pages.label().size)) return {};
  pages.elsewhere = TRY(Allocation::make(cards_->card_of(gpu.model), pages.label().size, address % kPageBytes));
  return {};
}

Status CardPages::map(Pages& pages, const Gpu& owner, Gpu& gpu, uint64_t offset, Translation& range) {
  if (!cards_ || !is_device_memory(pages.label()) || !range.is_mapped()) return {};
  const bool is_whole = offset == 0 && range.end - range.begin == pages.label().size;
  if (!pages.elsewhere && pages.fd() >= 0) {
    // Another process may have decided since this one last looked.
    const Label label = TRY(Label::read(pages.fd()));
    if (label.card_process != 0) {
      pages.elsewhere = TRY(Allocation::adopt(cards_->card_of(owner.model), label.size, label.card_skew,
                                              label.card_process, label.card_descriptor));
    } else if (!label.used_on_host && is_whole && (range.begin | range.end) % kPageBytes == 0) {
      TRY(place(pages, owner, range.begin));
      if (pages.exports_abroad > 0) TRY(share(pages));
    }
    if (!pages.elsewhere) TRY(pages.set_used_on_host());
  }
  Allocation* allocation = allocation_of(pages);
  if (!allocation) return {};
  if (!is_whole) return fail(EINVAL, "memory on an NVIDIA GPU can only be mapped whole").loud();
  TRY(allocation->map(*cards_->window, range.begin, cards_->card_of(gpu.model)));
  range.backing = &allocation->card;
  range.offset = 0;
  Status granted = engine_of(gpu).set_rights(range.begin, range.end, ptx::rights_of(range.writable));
  if (!granted.ok()) allocation->unmap(range.begin);
  return granted;
}

void CardPages::unmap(Pages& pages, Gpu& gpu, const Translation& range) {
  (void)engine_of(gpu).set_rights(range.begin, range.end, 0);
  allocation_of(pages)->unmap(range.begin);
}

Status CardPages::share(Pages& pages) {
  Allocation* allocation = allocation_of(pages);
  if (!allocation || pages.label().card_process != 0) return {};
  return pages.set_card(TRY(allocation->descriptor()), allocation->skew);
}

Status CardPages::map_for_host(Pages& pages) {
  if (!cards_) return {};
  if (pages.elsewhere) return fail(EPERM, "the host cannot map memory that is on an NVIDIA GPU").loud();
  return pages.set_used_on_host();
}

Status CardPages::adopt(const Label& label) const {
  return cards_ || label.card_process == 0
             ? Status()
             : fail(EINVAL, "this memory is on an NVIDIA GPU, and needs COXA_ENGINE=nvidia").loud();
}

void CardPages::forget(uint64_t address, uint64_t size) {
  if (cards_) cards_->pins.forget(address, size);
}

void CardPages::renew(uint64_t address, uint64_t size) {
  if (cards_) cards_->pins.renew(address, size);
}

}  // namespace coxa::softgpu
