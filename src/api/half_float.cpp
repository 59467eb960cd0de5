// Conversions of half floats for older compilers' host code. They use no _Float16, whose own helpers an older libgcc
// lacks.
#include <bit>
#include <cstdint>

#include "api/call.h"

namespace coxa::api {
namespace {

constexpr uint32_t kHalfSign = 0x8000, kHalfInfinity = 0x7c00, kHalfQuiet = 0x200, kHalfFraction = 0x3ff;
constexpr uint32_t kInfinity = 0x7f800000, kImplicitBit = 1 << 23;
constexpr uint32_t kExtraBits = 23 - 10, kExtraBias = 127 - 15;

// To the nearest, and ties to even.
uint32_t shift_rounding(uint32_t value, uint32_t places) {
  return (value + (1U << (places - 1)) - 1 + (value >> places & 1)) >> places;
}

uint32_t narrow(uint32_t magnitude) {
  const uint32_t exponent = magnitude / kImplicitBit;
  if (magnitude > kInfinity) return kHalfInfinity | kHalfQuiet | (magnitude >> kExtraBits & kHalfFraction);
  if (exponent > kExtraBias + 30) return kHalfInfinity;
  if (exponent > kExtraBias) return shift_rounding(magnitude - kExtraBias * kImplicitBit, kExtraBits);
  const uint32_t places = kExtraBits + 1 + kExtraBias - exponent;
  return places > 24 ? 0 : shift_rounding(kImplicitBit + magnitude % kImplicitBit, places);
}

float widen(uint32_t magnitude) {
  if (magnitude <= kHalfFraction) return static_cast<float>(magnitude) * 0x1p-24F;
  const uint32_t shifted = magnitude << kExtraBits;
  return std::bit_cast<float>(magnitude >= kHalfInfinity ? shifted | kInfinity : shifted + kExtraBias * kImplicitBit);
}

}  // namespace

float __gnu_h2f_ieee(Call, unsigned short half) {
  const float magnitude = widen(half & ~kHalfSign);
  return half & kHalfSign ? -magnitude : magnitude;
}

unsigned short __gnu_f2h_ieee(Call, float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return (bits >> 16 & kHalfSign) | narrow(bits & INT32_MAX);
}

}  // namespace coxa::api
