#include "softgpu/queue/queue.h"

#include "base/log.h"

namespace coxa::softgpu {

void Queue::assign(uint32_t id) {
  id_ = id;
  doorbell_ = pointer_to<uint64_t>(gpu_.doorbells->view()) + id % Gpu::kDoorbells;
  __atomic_store_n(doorbell_, kAnswered, __ATOMIC_RELAXED);
}

void Queue::set_cu_mask(const std::vector<uint32_t>& mask) {
  const auto enable = [&](const auto& is_enabled) {
    compute_units_ = unit_ids_ = 0;
    for (uint32_t unit = 0; unit < gpu_.model.compute_units; ++unit) {
      if (!is_enabled(unit)) continue;
      ++compute_units_;
      unit_ids_ |= 1 << unit / info(gpu_.model.target).unit.per_processor % 16;
    }
  };
  enable([&](uint32_t unit) { return unit / 32 < mask.size() && (mask[unit / 32] >> unit % 32 & 1); });
  if (compute_units_ == 0) enable([](uint32_t) { return true; });
}

// In strict mode each step of a queue may come late.
bool Queue::held_back() {
  if (!gpu_.strict_random) return false;
  const uint64_t now = cpu::system_nanoseconds();
  if (held_until_ == 0) held_until_ = now + gpu_.strict_random->delay();
  return now < held_until_;
}

bool Queue::poll() {
  gpu_.memory.trim_cache();
  if (held_back()) return false;
  const bool rang = rung() && __atomic_exchange_n(doorbell_, kAnswered, __ATOMIC_SEQ_CST) != kAnswered;
  try {
    const Progress progress = advance(rang);
    unfinished_ = progress.unfinished;
    watching_ = progress.watching;
    if (progress.moved) held_until_ = 0;
    return progress.moved;
  } catch (const MemoryFault& fault) {
    halt_at_memory_fault(current_work(), fault.access == AccessKind::write ? "write" : "read", fault);
    return true;
  }
}

void Queue::halt(std::string_view explanation) {
  halted_ = true;
  report("GPU {}: {}", gpu_.model.index, explanation);
}

void Queue::halt_with_memory_event(std::string_view explanation, const kfd::MemoryException& exception) {
  halt(explanation);
  kfd::MemoryException event = exception;
  event.gpu_id = gpu_.model.id();
  gpu_.events.raise_memory_fault(event);
}

void Queue::halt_at_memory_fault(std::string_view work, std::string_view access, const MemoryFault& fault,
                                 std::string_view source) {
  const Translation entry = gpu_.memory.translate(fault.address);
  const bool mapped = entry.is_mapped();
  const bool read_only = mapped && fault.access == AccessKind::write && !entry.writable;
  const char* reason = read_only ? "is read-only"
                       : mapped  ? "the host has unmapped or protected"
                                 : "is not mapped for this GPU";
  halt_with_memory_event(
      coxa::format("memory fault in {}: {} at {:#x}, which {}{}", work, access, fault.address, reason, source),
      {.not_present = !read_only, .read_only = read_only, .address = fault.address});
}

}  // namespace coxa::softgpu
