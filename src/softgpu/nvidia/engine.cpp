#include "softgpu/nvidia/engine.h"

#include <cerrno>
#include <cstring>

#include "softgpu/nvidia/copies.h"
#include "softgpu/nvidia/execution.h"

namespace coxa::nvidia {

using ptx::State;

Result<Engine::Memory> Engine::Memory::allocate(Cards& cards, Card& card) {
  Memory memory = {TRY(Allocation::make(card, sizeof(State), 0)), cards.window->reserve(sizeof(State))};
  TRY(memory.allocation->map(*cards.window, memory.state, card));
  const InContext current(card.primary);
  void* slots = nullptr;
  TRY(check(cuda.cuMemHostAlloc(&slots, State::kSlots * sizeof(ptx::Slot), cu::kPortable | cu::kMapped),
            "allocate host memory"));
  std::memset(slots, 0, State::kSlots * sizeof(ptx::Slot));
  memory.slots = static_cast<ptx::Slot*>(slots);
  const auto state = std::make_unique<State>();
  state->slots = address_of(slots);
  if (!card.write(memory.state, std::as_bytes(std::span(state.get(), 1))))
    return fail(EIO, "CUDA cannot write to the card's memory");
  return memory;
}

Engine::Engine(softgpu::Gpu& gpu, Cards& cards, Memory memory)
    : gpu(gpu),
      cards(cards),
      card(cards.card_of(gpu.model)),
      memory(std::move(memory)),
      mailbox(gpu, cards, this->memory.slots) {}

std::shared_ptr<isa::Execution> Engine::take(const isa::Dispatch& dispatch) { return make_execution(*this, dispatch); }

void Engine::expect(const hsa_kernel_dispatch_packet_t& packet) { kernel_for(packet.kernel_object, shape_of(packet)); }

std::unique_ptr<softgpu::Copier> Engine::make_copier() { return nvidia::make_copier(gpu, cards); }

Status Engine::set_rights(uint64_t begin, uint64_t end, uint8_t rights) {
  const uint64_t first = (begin - cards.window->begin) / ptx::kPageBytes;
  const std::vector<uint8_t> pages(divide_up(end - cards.window->begin, ptx::kPageBytes) - first, rights);
  if (card.write(memory.state + offsetof(State, pages) + first, std::as_bytes(std::span(pages)))) return {};
  return fail(EIO, "CUDA cannot write to the card's memory");
}

void Engine::stop(uint32_t serial) {
  card.write(memory.state + offsetof(State, stops) + serial % State::kStops * sizeof serial,
             std::as_bytes(std::span(&serial, 1)));
}

// Programs that load and unload modules without end would otherwise fill the card with their translations.
void Engine::drop_old_kernels() {
  std::erase_if(kernels_, [&](const auto& entry) {
    const std::shared_ptr<Kernel>& kernel = entry.second.kernel;
    const bool has_gone = entry.second.generation != gpu.code_generation && kernel->is_compiled() &&
                          !gpu.memory.translate(entry.first.first).is_mapped();
    if (has_gone) retired_.push_back(kernel);
    return has_gone;
  });
  std::erase_if(retired_, [](const std::shared_ptr<Kernel>& kernel) {
    return kernel.use_count() == 1 && kernel->is_compiled() && kernel->unload();
  });
}

// ROCR invalidates all code whenever it loads any, so a translation stays if what it was made from has not changed.
std::shared_ptr<Kernel> Engine::kernel_for(uint64_t descriptor, const ptx::Shape& shape) {
  const uint64_t generation = gpu.code_generation;
  if (const auto found = kernels_.find({descriptor, shape}); found != kernels_.end()) {
    Entry& entry = found->second;
    if (entry.generation == generation) return entry.kernel;
    if (!entry.kernel->is_compiled()) return nullptr;
    entry.generation = generation;
    if (entry.kernel->code.is_current()) return entry.kernel;
    retired_.push_back(entry.kernel);
  }
  drop_old_kernels();
  return (kernels_[{descriptor, shape}] = {Kernel::compile(card, gpu.model.target, gpu.memory, descriptor, shape),
                                           generation})
      .kernel;
}

}  // namespace coxa::nvidia
