// Some of a device's compute units, as HIP counts them: where they come in pairs, a pair is one.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bits.h"
#include "hsa/device.h"

namespace coxa {

// It is small enough to travel inside a hipDevResource.
struct UnitSet {
  static constexpr size_t kMaxUnits = 640;

  // The units of the device whose bits `mask` sets. If there are none, all of them.
  static UnitSet of(const Device& device, std::span<const uint32_t> mask = {}) {
    UnitSet chosen, all;
    for (size_t unit = 0; unit < std::min<size_t>(device.compute_units, kMaxUnits); ++unit) {
      all.units[unit] = true;
      chosen.units[unit] = unit / 32 < mask.size() && (mask[unit / 32] >> unit % 32 & 1);
    }
    return chosen.units.any() ? chosen : all;
  }

  // As a stream's options have it.
  std::vector<uint32_t> mask(const Device& device) const {
    std::vector<uint32_t> words(divide_up(device.compute_units, 32));
    for (size_t unit = 0; unit < std::min<size_t>(device.compute_units, kMaxUnits); ++unit)
      words[unit / 32] |= uint32_t{units[unit]} << unit % 32;
    return words;
  }

  // Takes its lowest `count` units out. The driver deals neighbouring bits to different shader engines, so they are
  // spread evenly over the chip.
  UnitSet take(size_t count) {
    UnitSet taken;
    for (size_t unit = 0; unit < kMaxUnits && count > 0; ++unit) count -= taken.units[unit] = units[unit];
    units &= ~taken.units;
    return taken;
  }

  size_t size() const { return units.count(); }
  bool operator==(const UnitSet&) const = default;

  std::bitset<kMaxUnits> units;
};

}  // namespace coxa
