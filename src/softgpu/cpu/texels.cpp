#include "softgpu/cpu/texels.h"

#include <algorithm>
#include <cmath>

#include "softgpu/isa/small_floats.h"

namespace coxa::cpu {
namespace {

using Number = TexelFormat::Number;

template <class Function>
void map_lanes(uint32_t lanes, const uint32_t* from, uint32_t* to, Function function) {
#pragma clang loop vectorize(assume_safety)
  for (uint32_t lane = 0; lane < lanes; ++lane) to[lane] = to_bits(function(from[lane]));
}

// The fourth channel of sRGB is linear.
Number number_of(const TexelFormat& format, uint32_t channel) {
  return format.number == Number::srgb && channel == 3 ? Number::unorm : format.number;
}

const std::array<float, 256>& linear_of_srgb() {
  static const std::array<float, 256> table = [] {
    std::array<float, 256> values{};
    for (size_t code = 0; code < values.size(); ++code) {
      const double x = static_cast<double>(code) / 255;
      values[code] = static_cast<float>(x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4));
    }
    return values;
  }();
  return table;
}

float srgb_of_linear(float x) { return x <= 0.0031308F ? 12.92F * x : 1.055F * std::pow(x, 1 / 2.4F) - 0.055F; }

// NaN gives zero.
int32_t nearest_within(float x, float least, float most) {
  return static_cast<int32_t>(primitive::round_even(x > least ? std::min(x, most) : x == x ? least : 0));
}

void unpack_channel(uint32_t lanes, const uint32_t* words, uint32_t first, uint32_t width, Number number,
                    uint32_t* to) {
  const auto plain = [=](uint32_t word) { return word << (32 - first - width) >> (32 - width); };
  const auto with_sign = [=](uint32_t word) {
    return static_cast<int32_t>(word << (32 - first - width)) >> (32 - width);
  };
  const auto real = [=](uint32_t word) { return static_cast<float>(static_cast<int32_t>(plain(word))); };
  const auto map = [&](auto function) { map_lanes(lanes, words, to, function); };
  const auto largest = static_cast<float>(~0U >> (32 - width));
  switch (number) {
    case Number::unorm:
      return map([=](uint32_t word) { return real(word) / largest; });
    case Number::snorm:
      return map(
          [=](uint32_t word) { return std::max(static_cast<float>(with_sign(word)) / ((largest - 1) / 2), -1.0F); });
    case Number::uscaled:
      return map(real);
    case Number::sscaled:
      return map([=](uint32_t word) { return static_cast<float>(with_sign(word)); });
    case Number::sint:
      return map(with_sign);
    case Number::srgb:
      return map([=, table = linear_of_srgb().data()](uint32_t word) { return table[plain(word)]; });
    default:
      if (number == Number::uint || width == 32) return map(plain);
      // Floats of 10 and 11 bits are halves without the sign and the last places.
      return map([=](uint32_t word) { return primitive::from_half(plain(word) << (width == 16 ? 0 : 15 - width)); });
  }
}

// Leaves the codes in the low bits.
void pack_channel(uint32_t lanes, const uint32_t* from, uint32_t width, Number number, uint32_t* codes) {
  const auto map = [&](auto function) { map_lanes(lanes, from, codes, function); };
  const auto fixed = [&](float factor, float least, float most) {
    map([=](uint32_t bits) { return nearest_within(from_bits<float>(bits) * factor, least, most); });
  };
  const uint32_t largest = ~0U >> (32 - width);
  const auto half = static_cast<int32_t>(largest / 2);
  switch (number) {
    case Number::unorm:
    case Number::uscaled:
      return fixed(number == Number::unorm ? largest : 1, 0, largest);
    case Number::snorm:
      return fixed(half, -half, half);
    case Number::sscaled:
      return fixed(1, -half - 1, half);
    case Number::uint:
      return map([=](uint32_t bits) { return std::min(bits, largest); });
    case Number::sint:
      return map([=](uint32_t bits) { return std::clamp<int32_t>(bits, -half - 1, half); });
    case Number::srgb:
      return map([](uint32_t bits) { return nearest_within(255 * srgb_of_linear(from_bits<float>(bits)), 0, 255); });
    default:
      if (width == 32) return map([](uint32_t bits) { return bits; });
      if (width == 16) return map([](uint32_t bits) { return primitive::to_half(from_bits<float>(bits)); });
      return map(
          [format = SmallFloat::with(5, width - 5, SmallFloat::ieee).word | SmallFloat::kUnscaled](uint32_t bits) {
            return from_bits<float>(bits) < 0 ? 0 : to_small_float(from_bits<float>(bits), format, 0);
          });
  }
}

}  // namespace

void unpack_texels(const Wave& wave, const TexelFormat& format, Colours& colours) {
  for (uint32_t channel = 0, bit = 0; channel < 4; bit += format.widths[channel++]) {
    if (format.widths[channel] == 0) {
      colours[channel] = {};
      continue;
    }
    unpack_channel(wave.lanes, wave.vgpr[ImageAccess::kTexel + bit / 32], bit % 32, format.widths[channel],
                   number_of(format, channel), colours[channel].data());
  }
}

void pack_texels(Wave& wave, const TexelFormat& format, const Colours& colours) {
  for (uint32_t channel = 0, bit = 0; channel < 4 && format.widths[channel] != 0; bit += format.widths[channel++]) {
    Lanes<uint32_t> codes;
    pack_channel(wave.lanes, colours[channel].data(), format.widths[channel], number_of(format, channel), codes.data());
    uint32_t* words = wave.vgpr[ImageAccess::kTexel + bit / 32];
    const uint32_t mask = ~0U >> (32 - format.widths[channel]);
    for (uint32_t lane = 0; lane < wave.lanes; ++lane)
      words[lane] = (bit % 32 == 0 ? 0 : words[lane]) | (codes[lane] & mask) << bit % 32;
  }
}

}  // namespace coxa::cpu
