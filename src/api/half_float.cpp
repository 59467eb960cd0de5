// Conversions of half floats for older compilers' host code. They use no _Float16, whose own helpers an older libgcc
// lacks.
#include <hip/device/narrow_format.h>

#include <bit>
#include <cstdint>

#include "api/call.h"

namespace coxa::api {
namespace {

constexpr uint32_t kHalfSign = 0x8000, kHalfInfinity = 0x7c00, kHalfQuiet = 0x200, kHalfFraction = 0x3ff;
constexpr uint32_t kInfinity = 0x7f800000, kExtraBits = 23 - 10;

float widen(uint32_t magnitude) {
  if (magnitude < kHalfInfinity) return __coxa::NarrowFormat{10, 15}.value(magnitude);
  return std::bit_cast<float>(magnitude << kExtraBits | kInfinity);
}

}  // namespace

float __gnu_h2f_ieee(Call, unsigned short half) {
  const float magnitude = widen(half & ~kHalfSign);
  return half & kHalfSign ? -magnitude : magnitude;
}

// Unlike HIP's own conversion, it keeps a NaN's sign and payload.
unsigned short __gnu_f2h_ieee(Call, float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if ((bits & INT32_MAX) <= kInfinity) return __coxa::round_to_16_bits<10>(value, __coxa::Rounding::nearest_even);
  return (bits >> 16 & kHalfSign) | kHalfInfinity | kHalfQuiet | (bits >> kExtraBits & kHalfFraction);
}

}  // namespace coxa::api
