// The engine that runs a software GPU's kernels and copies on an NVIDIA GPU.
#pragma once

#include "softgpu/device/copier.h"
#include "softgpu/nvidia/allocation.h"
#include "softgpu/nvidia/mailbox.h"

namespace coxa::nvidia {

// Only the queues take dispatches and run them. Any thread may call the rest.
class Engine final : public isa::Engine, public softgpu::CopyEngine {
 public:
  // What it needs of the card, which it is given before its GPU exists.
  struct Memory {
    static Result<Memory> allocate(Cards& cards, Card& card);

    std::shared_ptr<Allocation> allocation;
    uint64_t state;
    ptx::Slot* slots;
  };

  Engine(softgpu::Gpu& gpu, Cards& cards, Memory memory);

  std::shared_ptr<isa::Execution> take(const isa::Dispatch& dispatch) override;
  void expect(const hsa_kernel_dispatch_packet_t& packet) override;
  void invalidate_code() override {}  // it goes by the GPU's code_generation
  std::unique_ptr<softgpu::Copier> make_copier() override;

  // Tells kernels what they may do with the card's pages that hold these addresses.
  Status set_rights(uint64_t begin, uint64_t end, uint8_t rights);

  // For its executions. The first gives null if it must be asked again.
  std::shared_ptr<Kernel> kernel_for(uint64_t descriptor, const ptx::Shape& shape);
  uint32_t next_serial() { return serial_ = serial_ % UINT32_MAX + 1; }
  void stop(uint32_t serial);

  softgpu::Gpu& gpu;
  Cards& cards;
  Card& card;
  const Memory memory;
  Mailbox mailbox;

 private:
  struct Entry {
    std::shared_ptr<Kernel> kernel;
    uint64_t generation;  // in which its code was last seen to be as it had been
  };

  void drop_old_kernels();

  std::map<std::pair<uint64_t, ptx::Shape>, Entry> kernels_;
  std::vector<std::shared_ptr<Kernel>> retired_;  // until they can be unloaded
  uint32_t serial_ = 0;
};

}  // namespace coxa::nvidia
