// Sampling as CUDA's and OpenGL's documents define it, in doubles, with no hardware in mind.
#pragma once

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

using Colour = std::array<double, 4>;
using Point = std::array<double, 3>;

struct ModelLevel {
  std::array<int, 3> lengths;
  std::vector<Colour> texels;
};

struct Model {
  // `axes` of the coordinates are filtered. With fewer than three, the third is a layer.
  Colour sample(Point at, double lod) {
    const double top = static_cast<double>(levels.size()) - 1;
    lod = std::clamp<double>(lod + modes.mipmapLevelBias, modes.minMipmapLevelClamp, modes.maxMipmapLevelClamp);
    lod = std::clamp(lod, 0.0, top);
    if (modes.mipmapFilterMode == hipFilterModePoint) return in_level(nearest(lod + 0.5), at);
    Colour colour = {};
    add(colour, in_level(static_cast<int>(lod), at), 1 - (lod - std::floor(lod)));
    if (lod < top) add(colour, in_level(static_cast<int>(lod) + 1, at), lod - std::floor(lod));
    return colour;
  }

  Colour in_level(int number, Point at) {
    const ModelLevel& level = levels[number];
    for (int axis = 0; axis < axes; ++axis) at[axis] *= modes.normalizedCoords ? level.lengths[axis] : 1;
    const bool blends = modes.filterMode == hipFilterModeLinear;
    Colour colour = {};
    for (int corner = 0; corner < (blends ? 1 << axes : 1); ++corner) {
      std::array<int, 3> texel = {0, 0, std::clamp(static_cast<int>(at[2]), 0, level.lengths[2] - 1)};
      double weight = 1;
      for (int axis = 0; axis < axes; ++axis) {
        const double before = std::floor(at[axis] - 0.5), past = at[axis] - 0.5 - before;
        const int upper = corner >> axis & 1;
        texel[axis] =
            addressed(axis, blends ? static_cast<int>(before) + upper : nearest(at[axis]), level.lengths[axis]);
        if (blends) weight *= upper ? past : 1 - past;
      }
      const auto [x, y, z] = texel;
      if (std::ranges::min(texel) >= 0)
        add(colour, level.texels[(z * level.lengths[1] + y) * level.lengths[0] + x], weight);
    }
    return colour;
  }

  std::vector<ModelLevel> levels;
  hipTextureDesc modes = {};
  int axes = 1;
  bool met_tie = false;  // a choice was so close that the hardware's rounding may make the other

 private:
  int nearest(double position) {
    met_tie |= std::abs(position - std::round(position)) < 1.0 / 128;
    return static_cast<int>(std::floor(position));
  }

  // Negative in the border.
  int addressed(int axis, int texel, int length) const {
    const hipTextureAddressMode mode = modes.addressMode[axis];
    if (mode == hipAddressModeBorder) return texel < length ? texel : -1;
    if (mode == hipAddressModeClamp || !modes.normalizedCoords) return std::clamp(texel, 0, length - 1);
    const int period = mode == hipAddressModeWrap ? length : 2 * length, rest = (texel % period + period) % period;
    return rest < length ? rest : period - 1 - rest;
  }

  static void add(Colour& sum, const Colour& colour, double weight) {
    for (int channel = 0; channel < 4; ++channel) sum[channel] += weight * colour[channel];
  }
};
