#include "softgpu/nvidia/pins.h"

#include "base/bits.h"
#include "softgpu/cpu/clock.h"
#include "softgpu/device/kfd.h"
#include "softgpu/nvidia/cuda.h"

namespace coxa::nvidia {

// The C library unmaps what a program frees without a word to us, so such pins expire when others are made.
bool Pins::add(uint64_t begin, uint64_t end, const softgpu::Translation& entry) {
  constexpr uint64_t kLifetime = 2'000'000'000;
  const uint64_t now = cpu::system_nanoseconds();
  for (const auto& [last, pin] : pins_)
    if (entry.shared_virtual && now - pin.last_wanted.value_or(now) > kLifetime) mark_stale(pin.begin, 1);
  for (const bool writable : {true, false}) {
    if (cuda.cuMemHostRegister_v2(begin, end - begin, cu::kPortable | cu::kMapped | (writable ? 0 : +cu::kReadOnly)) !=
        cu::kSuccess)
      continue;
    Pin& pin = pins_[end] = {begin, begin, writable, entry.shared_virtual ? std::optional(now) : std::nullopt};
    cuda.cuMemHostGetDevicePointer_v2(&pin.on_card, begin, 0);
    return true;
  }
  return false;
}

std::optional<Pins::Range> Pins::pin(const softgpu::Translation& entry, uint64_t address, uint64_t wanted) {
  const uint64_t host = address + entry.offset, page = align_down(host, softgpu::kfd::kPageSize);
  const std::scoped_lock lock(mutex_);
  auto found = pins_.upper_bound(host);
  if (found == pins_.end() || found->second.begin > host) {
    const uint64_t begin = std::max(entry.begin + entry.offset, found == pins_.begin() ? 0 : std::prev(found)->first);
    const uint64_t end = std::min(entry.end + entry.offset, found == pins_.end() ? UINT64_MAX : found->second.begin);
    const uint64_t least_end = align_up(host + std::min(wanted, end - host), softgpu::kfd::kPageSize);
    // Shared virtual memory may run on into pages that the program has since unmapped.
    if ((entry.shared_virtual || !add(begin, end, entry)) && !add(page, least_end, entry)) return std::nullopt;
    found = pins_.upper_bound(host);
  }
  Pin& pin = found->second;
  if (pin.is_stale || (entry.writable && !pin.writable)) return std::nullopt;
  if (pin.last_wanted) pin.last_wanted = cpu::system_nanoseconds();
  return Range{address - std::min(host - pin.begin, address - entry.begin),
               address + std::min(found->first - host, entry.end - address), entry.offset + pin.on_card - pin.begin};
}

bool Pins::mark_stale(uint64_t address, uint64_t size) {
  bool found = false;
  for (auto pin = pins_.upper_bound(address); pin != pins_.end() && pin->second.begin < address + size; ++pin) {
    if (!std::exchange(pin->second.is_stale, true)) ++epoch_;
    found = has_stale_ = true;
  }
  return found;
}

void Pins::forget(uint64_t address, uint64_t size) {
  const std::scoped_lock lock(mutex_);
  const auto overlaps_more = [&](uint64_t at) {
    const auto pin = pins_.upper_bound(at);
    return pin != pins_.end() && pin->second.begin < at;
  };
  if (mark_stale(address, size) &&
      (overlaps_more(address) || overlaps_more(align_up(address + size, softgpu::kfd::kPageSize))))
    is_blocking_ = true;
}

void Pins::renew(uint64_t address, uint64_t size) {
  const std::scoped_lock lock(mutex_);
  if (mark_stale(address, size)) is_blocking_ = true;
}

void Pins::drop_stale() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(pins_, [](const auto& entry) {
    if (entry.second.is_stale) cuda.cuMemHostUnregister(entry.second.begin);
    return entry.second.is_stale;
  });
  has_stale_ = is_blocking_ = false;
}

}  // namespace coxa::nvidia
