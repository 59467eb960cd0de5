#include "softgpu/isa/texel_format.h"

#include <iterator>

namespace coxa::isa {
namespace {

// The kinds of number, as bits.
constexpr uint32_t kUnorm = 1, kFixed = 0x3f, kUnscaled = 0x33, kWords = 0xb0, kReal = 0x80, kSrgb = 0x200;

// In the order of gfx9's numbers.
constexpr struct {
  std::array<uint8_t, 4> widths;
  uint32_t numbers;
} kWidths[] = {
    {},
    {{8}, kFixed | kSrgb},
    {{16}, kFixed | kReal},
    {{8, 8}, kFixed | kSrgb},
    {{32}, kWords},
    {{16, 16}, kFixed | kReal},
    {{11, 11, 10}, kReal},
    {{10, 11, 11}, kReal},
    {{2, 10, 10, 10}, kUnscaled},
    {{10, 10, 10, 2}, kFixed},
    {{8, 8, 8, 8}, kFixed | kSrgb},
    {{32, 32}, kWords},
    {{16, 16, 16, 16}, kFixed | kReal},
    {{32, 32, 32}, kWords},
    {{32, 32, 32, 32}, kWords},
    {},
    {{5, 6, 5}, kUnorm},
    {{5, 5, 5, 1}, kUnorm},
    {{1, 5, 5, 5}, kUnorm},
    {{4, 4, 4, 4}, kUnorm},
};

// From gfx11 on, the formats that buffers have are counted in that order. Then come sRGB, a shared exponent, and the
// rest.
constexpr auto kPartsOfCodes = [] {
  constexpr uint32_t kBufferWidths = 15, kSrgbNumber = 9;
  std::array<std::array<uint8_t, 2>, 72> parts{};
  size_t code = 1;
  const auto add = [&](uint8_t first, uint8_t end, uint32_t numbers) {
    for (uint8_t widths = first; widths < end; ++widths)
      for (uint8_t number = 0; number <= kSrgbNumber; ++number)
        if ((kWidths[widths].numbers & numbers) >> number & 1) parts[code++] = {widths, number};
  };
  add(0, kBufferWidths, ~kSrgb);
  add(0, kBufferWidths, kSrgb);
  ++code;
  add(kBufferWidths, std::size(kWidths), kUnorm);
  return parts;
}();

}  // namespace

std::optional<TexelFormat> TexelFormat::from_parts(uint32_t widths, uint32_t number) {
  if (widths >= std::size(kWidths) || (kWidths[widths].numbers >> number & 1) == 0) return std::nullopt;
  return TexelFormat{kWidths[widths].widths, static_cast<Number>(number)};
}

std::optional<TexelFormat> TexelFormat::from_code(uint32_t code) {
  return code < kPartsOfCodes.size() ? from_parts(kPartsOfCodes[code][0], kPartsOfCodes[code][1]) : std::nullopt;
}

}  // namespace coxa::isa
