// What the helpers that reach memory share. Each has a fast path for lanes that all lie in LDS or in one region, and
// leaves the rest, with every fault, to the code that the interpreter uses.
#pragma once

#include <utility>

#include "softgpu/cpu/access.h"
#include "softgpu/cpu/lanes.h"
#include "softgpu/jit/helpers.h"

namespace coxa::jit {

template <uint32_t kBytes>
constexpr uint32_t kWords = (kBytes + 3) / 4;

inline bool is_in_lds(const isa::Access& access, uint64_t address) {
  return access.space == isa::Space::shared ||
         (access.space == isa::Space::flat && address >> 32 == isa::kSharedAperture >> 32);
}

// Moves the window to the memory that holds `address`, for pieces of `extent` bytes.
void open_window(cpu::Group& group, const Site& site, Window& window, uint64_t address, uint32_t extent);

// The items lie as the site's layout says.
void access_through_registers(cpu::Wave& wave, void* out, const Site& site, uint64_t exec,
                              const cpu::Addresses& addresses, const uint32_t* data, const uint32_t* second);

template <class AddressOf>
[[gnu::noinline]] void access_slowly(cpu::Wave& wave, void* out, const Site& site, uint64_t exec, const uint32_t* data,
                                     const uint32_t* second, AddressOf address_of_lane) {
  isa::LaneTable low{}, high{};
  cpu::for_each_lane(exec, [&](uint32_t lane) {
    const uint64_t address = address_of_lane(lane);
    low[lane] = address;
    high[lane] = address >> 32;
  });
  const bool wide = site.access.space == isa::Space::global || site.access.space == isa::Space::flat;
  access_through_registers(wave, out, site, exec, {.low = low.data(), .high = wide ? high.data() : nullptr}, data,
                           second);
}

// Calls choose() with the size as a constant.
template <class Choose>
uint64_t by_size(uint32_t bytes, Choose choose) {
  uint64_t chosen = 0;
  [&]<uint32_t... kBytes>(std::integer_sequence<uint32_t, kBytes...>) {
    ((chosen = bytes == kBytes ? choose(std::integral_constant<uint32_t, kBytes>()) : chosen), ...);
  }(std::integer_sequence<uint32_t, 1, 2, 4, 8, 12, 16>());
  return chosen;
}

}  // namespace coxa::jit
