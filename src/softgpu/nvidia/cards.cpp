#include "softgpu/nvidia/cards.h"

#include <algorithm>
#include <cerrno>

#include "base/bits.h"
#include "base/settings.h"
#include "softgpu/cpu/clock.h"
#include "softgpu/nvidia/compilers.h"

namespace coxa::nvidia {

Result<std::unique_ptr<Cards>> Cards::open() {
  TRY(open_cuda());
  int count = 0;
  TRY(check(cuda.cuDeviceGetCount(&count), "count the cards"));
  if (count == 0) return fail(ENODEV, "the NVIDIA driver finds no card");
  auto cards = std::make_unique<Cards>();
  const size_t listed = settings().software_gpus.size();
  for (size_t ordinal = 0; std::cmp_less(ordinal, count) && (listed == 1 || ordinal < listed); ++ordinal)
    TRY(cards->cards_.emplace_back().open(ordinal));

  const InContext current(cards->cards_.front().primary);
  uint64_t begin = 0;
  TRY(check(cuda.cuMemAddressReserve(&begin, Window::kBytes, ptx::kPageBytes, 0, 0), "reserve addresses"));
  cards->window.emplace(begin);
  await_compilers_at_exit();
  return cards;
}

void Cards::seat(std::vector<softgpu::GpuModel>& gpus) const {
  constexpr uint64_t kKeptFree = 512 * kMiB;  // for modules, local memory and spare contexts
  if (gpus.size() == 1) gpus.resize(cards_.size(), softgpu::GpuModel(gpus.front()));
  bool are_peers = true;
  for (const Card& a : cards_) {
    for (const Card& b : cards_) {
      int reaches = &a == &b;
      if (!reaches) cuda.cuDeviceCanAccessPeer(&reaches, a.device, b.device);
      are_peers &= reaches != 0;
    }
  }
  for (uint32_t index = 0; index < gpus.size(); ++index) {
    softgpu::GpuModel& gpu = gpus[index];
    const Card& card = cards_[index % cards_.size()];
    const uint64_t share =
        (card.free_bytes - std::min(card.free_bytes / 2, kKeptFree)) / divide_up(gpus.size(), cards_.size());
    gpu.index = index;
    gpu.card = card.name;
    gpu.compute_units = align_down(card.multiprocessors, 2);
    gpu.memory_bytes = align_down(settings().gpu_memory.value_or(share), ptx::kPageBytes);
    gpu.machine.large_bar = gpu.machine.apu = false;
    gpu.machine.hive &= are_peers;
    gpu.machine.peers &= are_peers;
  }
}

// A kernel may be waiting for the very work that is held, so that is not held for ever. The host then makes its
// accesses.
bool Cards::settle_pins() {
  constexpr uint64_t kPatience = 2'000'000'000;
  if (!pins.has_stale()) return true;
  if (std::ranges::all_of(cards_, [](Card& card) { return std::ranges::all_of(card.contexts, &Context::is_idle); })) {
    const InContext current(cards_.front().primary);
    pins.drop_stale();
    blocked_since_ = 0;
  }
  if (!pins.is_blocking()) return true;
  if (blocked_since_ == 0) blocked_since_ = cpu::system_nanoseconds();
  return cpu::system_nanoseconds() - blocked_since_ > kPatience;
}

}  // namespace coxa::nvidia
