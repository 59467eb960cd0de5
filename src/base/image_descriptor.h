// The hardware's descriptors of images and samplers, and where it finds the texels of a linear image. The runtime
// writes them, and the software GPU reads them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/bits.h"

namespace coxa {

// Bits of a descriptor, counted over all its words.
struct DescriptorField {
  uint32_t first, width;

  constexpr uint32_t get(const uint32_t* words) const {
    const uint64_t rest = first % 32 + width > 32 ? words[first / 32 + 1] : 0;
    return (rest << 32 | words[first / 32]) >> first % 32 & largest();
  }
  constexpr void set(uint32_t* words, uint32_t value) const {
    const uint64_t change = uint64_t{(get(words) ^ value) & largest()} << first % 32;
    words[first / 32] ^= change;
    if (change >> 32 != 0) words[first / 32 + 1] ^= change >> 32;
  }
  constexpr uint32_t largest() const { return (uint64_t{1} << width) - 1; }
};

enum class ImageType : uint8_t { line = 8, plane, volume, cube, lines, planes };

// How the levels of a linear image share each of its slices.
enum class LevelOrder : uint8_t {
  largest_first,   // all with the first level's pitch
  smallest_first,  // each with its own
  packed_rows,     // the same, but a level's rows lie closer than the room that it takes
};

// Sizes are stored less one.
struct ImageFields {
  LevelOrder order;
  DescriptorField format, width, height;
  DescriptorField depth;  // or the last layer
  DescriptorField pitch;  // in texels; from gfx10 on, only of an image with one slice
  DescriptorField first_layer, first_level, last_level;
  DescriptorField top_level;                // the last that lies in memory
  DescriptorField least_lod, greatest_lod;  // of a sampler, in 256ths

  static constexpr DescriptorField kSelectors = {96, 12}, kTiling = {116, 5}, kType = {124, 4};

  constexpr bool pitch_shares_depth() const { return pitch.first == depth.first; }
};

// For the GPUs of this major version.
constexpr ImageFields image_fields(uint32_t major) {
  using enum LevelOrder;
  // clang-format off
  constexpr ImageFields kFields[] = {
      {largest_first,  {52, 10}, {64, 14}, {78, 14}, {128, 13}, {141, 16}, {160, 13}, {108, 4}, {112, 4}, {188, 4}, {32, 12}, {44, 12}},
      {smallest_first, {52, 9},  {62, 14}, {78, 14}, {128, 13}, {128, 14}, {144, 13}, {108, 4}, {112, 4}, {164, 4}, {32, 12}, {44, 12}},
      {smallest_first, {52, 8},  {62, 14}, {78, 14}, {128, 13}, {128, 14}, {144, 13}, {108, 4}, {112, 4}, {48, 4},  {32, 12}, {44, 12}},
      {packed_rows,    {49, 8},  {62, 16}, {78, 16}, {128, 14}, {128, 16}, {144, 14}, {57, 5},  {111, 5}, {44, 5},  {32, 13}, {45, 13}},
  };
  // clang-format on
  return kFields[std::clamp(major, 9U, 12U) - 9];
}

// The fields that are the same in every generation's samplers.
struct SamplerFields {
  // The bit of value 1 mirrors; from `to_edge` on, only once.
  enum Addressing : uint8_t { wrap, mirror, to_edge, to_half_border = 4, to_border = 6 };
  enum Filter : uint8_t { none, point, linear };  // along z, and between levels
  enum Border : uint8_t { transparent, black, white };

  static constexpr DescriptorField addressing(uint32_t axis) { return {3 * axis, 3}; }
  static constexpr DescriptorField kComparison = {12, 3}, kUnnormalised = {15, 1}, kTruncates = {27, 1};
  static constexpr DescriptorField kBias = {64, 14};  // signed, in 256ths
  static constexpr DescriptorField kBlendsMagnified = {84, 1}, kBlendsMinified = {86, 1};
  static constexpr DescriptorField kDepthFilter = {88, 2}, kLevelFilter = {90, 2}, kBorder = {126, 2};
};

// Every row of pitched memory starts at a multiple of this.
constexpr size_t kPitchAlignment = 256;
constexpr uint32_t kMostLevels = 32;

constexpr uint64_t length_at_level(uint64_t length, uint32_t level) { return std::max<uint64_t>(length >> level, 1); }

// In bytes. A slice holds one layer, or one plane of a volume, of every level.
struct ImageLayout {
  // `width` and `height` are the first level's, below 2^32. A slice that would overflow is UINT64_MAX.
  constexpr ImageLayout(LevelOrder order, uint64_t texel_bytes, uint64_t width, uint64_t height, uint32_t levels) {
    const bool largest_first = order == LevelOrder::largest_first;
    __uint128_t taken = 0;
    for (uint32_t step = 0; step < levels; ++step) {
      const uint32_t level = largest_first ? step : levels - 1 - step;
      const uint64_t row = texel_bytes * divide_up(width, largest_first ? 1 : uint64_t{1} << level);
      offsets[level] = taken;
      pitches[level] = align_up(row, order == LevelOrder::packed_rows ? kPitchAlignment / 2 : kPitchAlignment);
      taken += __uint128_t{align_up(row, kPitchAlignment)} * divide_up(height, uint64_t{1} << level);
    }
    slice = std::min<__uint128_t>(taken, UINT64_MAX);
  }

  std::array<uint64_t, kMostLevels> offsets = {}, pitches = {};
  uint64_t slice = 0;
};

}  // namespace coxa
