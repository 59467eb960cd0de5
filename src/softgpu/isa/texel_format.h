// The formats of texels, by the numbers that descriptors give them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace coxa::isa {

struct TexelFormat {
  enum class Number : uint8_t { unorm, snorm, uscaled, sscaled, uint, sint, real = 7, srgb = 9 };

  std::array<uint8_t, 4> widths;  // of the channels, from the lowest bits up
  Number number;

  uint32_t bytes() const { return (widths[0] + widths[1] + widths[2] + widths[3]) / 8; }
  bool is_integer() const { return number == Number::uint || number == Number::sint; }

  // Before gfx10 a descriptor numbers the widths and the kind of number apart. Nothing for a format that is invalid, or
  // that only graphics uses.
  static std::optional<TexelFormat> from_parts(uint32_t widths, uint32_t number);
  static std::optional<TexelFormat> from_code(uint32_t code);
};

}  // namespace coxa::isa
