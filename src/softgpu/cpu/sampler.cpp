// Levels of detail, address modes and filters. As in the hardware, positions and weights have 8 bits of fraction.
#include <cmath>

#include "softgpu/cpu/image.h"
#include "softgpu/cpu/lanes.h"

namespace coxa::cpu {
namespace {

using enum ImageAccess::Register;
using Fields = SamplerFields;
using Kind = ImageAccess::Kind;

constexpr int32_t kSteps = 256;
constexpr uint32_t kBorder = UINT32_MAX;  // in place of a texel's number

// NaN gives `least`.
template <class T>
T within(T x, T least, T most) {
  return x > least ? std::min(x, most) : least;
}

// Where the lanes' samples lie along one axis: between two texels.
struct Span {
  std::array<Lanes<uint32_t>, 2> texels;
  Lanes<float> weight;  // of the second
};

class Sampler {
 public:
  Sampler(Wave& wave, const ImageAccess& request, Image& image)
      : wave_(wave),
        request_(request),
        image_(image),
        words_(&wave.sgpr[request.sampler]),
        lanes_(wave.lanes),
        normalised_(!request.unnormalised && !Fields::kUnnormalised.get(words_)) {}

  void run(Colours& colours) {
    Lanes<float> wanted;
    find_wanted_levels(wanted);
    choose_levels(wanted);
    colours = {};
    if (request_.kind == Kind::level) {
      for (uint32_t lane = 0; lane < lanes_; ++lane) {
        colours[0][lane] = to_bits(static_cast<float>(level_[lane] - image_.first_level) + next_level_weight_[lane]);
        colours[1][lane] = to_bits(wanted[lane]);
      }
      return;
    }
    request_.kind == Kind::sample ? blend_levels(colours) : gather(colours);
  }

 private:
  float operand(uint32_t number, uint32_t lane) const { return from_bits<float>(wave_.vgpr[number][lane]); }

  // The level at which the longer gradient spans one texel.
  void add_gradients(Lanes<float>& levels) const {
    for (uint32_t lane = 0; lane < lanes_; ++lane) {
      std::array<float, 2> squares = {};
      for (uint32_t axis = 0; axis < 3 && request_.has(kGradients + axis); ++axis) {
        const float scale = normalised_ ? image_.length(axis, image_.first_level) : 1;
        for (uint32_t along = 0; along < 2; ++along) {
          const float texels = operand(kGradients + 3 * along + axis, lane) * scale;
          squares[along] += texels * texels;
        }
      }
      levels[lane] += std::log2(std::max(squares[0], squares[1])) / 2;
    }
  }

  void find_wanted_levels(Lanes<float>& levels) const {
    const int32_t bias = static_cast<int32_t>(Fields::kBias.get(words_) << 18) >> 18;
    for (uint32_t lane = 0; lane < lanes_; ++lane)
      levels[lane] = static_cast<float>(bias) / kSteps + (request_.has(kLevel) ? operand(kLevel, lane) : 0);
    if (request_.has(kGradients)) add_gradients(levels);
  }

  void choose_levels(const Lanes<float>& wanted) {
    const ImageFields fields = image_fields(info(wave_.group->target).major());
    const float least = fields.least_lod.get(words_), greatest = fields.greatest_lod.get(words_);
    const uint32_t filter = image_.format.is_integer()
                                ? std::min<uint32_t>(Fields::kLevelFilter.get(words_), Fields::point)
                                : Fields::kLevelFilter.get(words_);
    const int32_t last = filter == Fields::none ? 0 : (image_.last_level - image_.first_level) * kSteps;
    const bool magnified = Fields::kBlendsMagnified.get(words_), minified = Fields::kBlendsMinified.get(words_);
    for (uint32_t lane = 0; lane < lanes_; ++lane) {
      const float floor = request_.has(kLeastLevel) ? within(operand(kLeastLevel, lane) * kSteps, least, 1e6F) : least;
      const auto steps = static_cast<int32_t>(primitive::round_even(within(wanted[lane] * kSteps, floor, greatest)));
      const int32_t chosen = std::min(steps + (filter == Fields::point ? kSteps / 2 : 0), last);
      level_[lane] = image_.first_level + chosen / kSteps;
      next_level_weight_[lane] = filter == Fields::point ? 0 : static_cast<float>(chosen % kSteps) / kSteps;
      blends_[lane] = steps > 0 ? minified : magnified;
    }
  }

  // A cube's layer counts in eights, with the face in its low bits.
  void find_layers(Span& span) const {
    const float last = image_.lengths[2] - 1;
    for (uint32_t lane = 0; lane < lanes_; ++lane) {
      const float given = primitive::round_even(operand(kZ, lane));
      const float layer = image_.type == ImageType::cube ? given - 2 * primitive::floor(given / 8) : given;
      span.texels[0][lane] = span.texels[1][lane] = static_cast<int32_t>(within(layer, 0.0F, last));
    }
    span.weight = {};
  }

  // Puts the texel that stands for each number in its place. A repeating one is at most a few lengths away.
  void address(uint32_t mode, const Lanes<int32_t>& lengths, Lanes<uint32_t>& texels) const {
    const auto each = [&](auto function) {
#pragma clang loop vectorize(assume_safety)
      for (uint32_t lane = 0; lane < lanes_; ++lane)
        texels[lane] = function(static_cast<int32_t>(texels[lane]), lengths[lane]);
    };
    if (mode <= Fields::mirror) {
      return each([=](int32_t texel, int32_t length) {
        const int32_t period = length << mode;
        const float rounds = primitive::floor((static_cast<float>(texel) + 0.5F) / static_cast<float>(period));
        const int32_t rest = texel - period * static_cast<int32_t>(rounds);
        return rest < length ? rest : period - 1 - rest;
      });
    }
    if (mode % 2 != 0) each([](int32_t texel, int32_t) { return texel < 0 ? -1 - texel : texel; });
    if (mode < Fields::to_half_border)
      return each([](int32_t texel, int32_t length) { return std::clamp(texel, 0, length - 1); });
    each([](int32_t texel, int32_t length) { return texel >= 0 && texel < length ? texel : kBorder; });
  }

  // `shift` is a number of texels to add. A face of a cube has its coordinates from 1 to 2.
  void find_span(uint32_t axis, const Lanes<uint32_t>& levels, Span& span, int32_t shift = 0) const {
    const bool is_cube = image_.type == ImageType::cube;
    const uint32_t mode = is_cube ? Fields::to_edge : Fields::addressing(axis).get(words_);
    const uint32_t own_filter = axis == 2 ? Fields::kDepthFilter.get(words_) : Fields::none;
    const bool gathers = request_.kind != Kind::sample, may_blend = !image_.format.is_integer();
    const bool truncates = Fields::kTruncates.get(words_), has_offsets = request_.has(kOffsets);
    const bool to_half_border = mode / 2 == Fields::to_half_border / 2;
    const uint32_t whole = image_.lengths[axis];
    const uint32_t *coordinates = wave_.vgpr[kX + axis], *offsets = wave_.vgpr[kOffsets];
    Lanes<int32_t> lengths;
#pragma clang loop vectorize(assume_safety)
    for (uint32_t lane = 0; lane < lanes_; ++lane) {
      const bool blends =
          gathers || (may_blend && (own_filter == Fields::none ? blends_[lane] != 0 : own_filter == Fields::linear));
      const auto length = static_cast<int32_t>(std::max(whole >> levels[lane], 1U));
      const double given = from_bits<float>(coordinates[lane]) - (is_cube ? 1 : 0);
      const double reduced = mode <= Fields::mirror && normalised_ ? given - 2 * primitive::floor(given / 2) : given;
      const double exact = within(reduced * (normalised_ ? length * kSteps : kSteps), -1e9, 1e9);
      const int32_t offset = has_offsets ? static_cast<int32_t>(offsets[lane] << (26 - 8 * axis)) >> 26 : 0;
      auto steps = static_cast<int32_t>(truncates && !blends ? primitive::floor(exact) : primitive::floor(exact + 0.5));
      steps += (offset + shift) * kSteps;
      if (to_half_border) steps = std::clamp(steps, mode % 2 != 0 ? -length * kSteps : 0, length * kSteps - !blends);
      steps -= blends ? kSteps / 2 : 0;
      lengths[lane] = length;
      span.texels[0][lane] = steps >> 8;
      span.texels[1][lane] = (steps >> 8) + 1;
      span.weight[lane] = blends ? static_cast<float>(steps & (kSteps - 1)) / kSteps : 0;
    }
    for (Lanes<uint32_t>& texels : span.texels) address(mode, lengths, texels);
  }

  void find_spans(const Lanes<uint32_t>& levels) {
    find_span(0, levels, spans_[0]);
    if (image_.type == ImageType::line || image_.type == ImageType::lines) {
      spans_[1] = {};
    } else {
      find_span(1, levels, spans_[1]);
    }
    image_.type == ImageType::volume ? find_span(2, levels, spans_[2]) : find_layers(spans_[2]);
  }

  // The bits of the function say whether it holds when the reference is less, equal or greater.
  void compare(Colours& texels) const {
    const uint32_t function = Fields::kComparison.get(words_);
    for (uint32_t lane = 0; lane < lanes_; ++lane) {
      const float reference = operand(kReference, lane), texel = from_bits<float>(texels[0][lane]);
      const bool holds = function & (reference < texel ? 1 : reference == texel ? 2 : 4);
      texels[0][lane] = to_bits(holds ? 1.0F : 0.0F);
    }
  }

  // The bits of `corner` choose a texel of each span.
  void fetch(uint32_t corner, const Lanes<uint32_t>& levels, uint64_t lanes, Colours& texels) {
    TexelPlaces places = {.level = levels.data()};
    for (uint32_t axis = 0; axis < 3; ++axis) places.at[axis] = spans_[axis].texels[corner >> axis & 1].data();
    const uint64_t outside = lanes & lanes_where(lanes_, [&](uint32_t lane) {
                               return (places.at[0][lane] | places.at[1][lane] | places.at[2][lane]) == kBorder;
                             });
    image_.transfer(places, lanes & ~outside);
    unpack_texels(wave_, image_.format, texels);
    const uint32_t border = Fields::kBorder.get(words_), one = image_.format.is_integer() ? 1 : to_bits(1.0F);
    for_each_lane(outside, [&](uint32_t lane) {
      for (uint32_t channel = 0; channel < 4; ++channel)
        texels[channel][lane] = border == Fields::white || (border == Fields::black && channel == 3) ? one : 0;
    });
    if (request_.has(kReference)) compare(texels);
  }

  // A texel with no weight is not read, and one with all of it keeps its bits.
  void add_level(const Lanes<uint32_t>& levels, const Lanes<float>& shares, Colours& sums) {
    find_spans(levels);
    uint32_t blended_axes = 0;
    for (uint32_t axis = 0; axis < 3; ++axis)
      blended_axes |= (lanes_where(lanes_, [&](uint32_t lane) { return spans_[axis].weight[lane] != 0; }) != 0) << axis;
    for (uint32_t corner = 0; corner < 8; ++corner) {
      if ((corner & ~blended_axes) != 0) continue;
      Lanes<float> weights = shares;
      for (uint32_t axis = 0; axis < 3; ++axis) {
        for (uint32_t lane = 0; lane < lanes_; ++lane)
          weights[lane] *= corner >> axis & 1 ? spans_[axis].weight[lane] : 1 - spans_[axis].weight[lane];
      }
      const uint64_t lanes = wave_.exec() & lanes_where(lanes_, [&](uint32_t lane) { return weights[lane] != 0; });
      if (lanes == 0) continue;
      Colours texels;
      fetch(corner, levels, lanes, texels);
      for (uint32_t channel = 0; channel < 4 && image_.format.widths[channel] != 0; ++channel) {
        for (uint32_t lane = 0; lane < lanes_; ++lane) {
          const uint32_t before = sums[channel][lane], texel = texels[channel][lane];
          const float sum = primitive::fma(weights[lane], from_bits<float>(texel), from_bits<float>(before));
          sums[channel][lane] = weights[lane] == 1 ? texel : weights[lane] == 0 ? before : to_bits(sum);
        }
      }
    }
  }

  void blend_levels(Colours& colours) {
    Lanes<float> shares{};
    for (uint32_t lane = 0; lane < lanes_; ++lane) shares[lane] = 1 - next_level_weight_[lane];
    add_level(level_, shares, colours);
    if (lanes_where(lanes_, [&](uint32_t lane) { return next_level_weight_[lane] != 0; }) != 0) {
      for (uint32_t lane = 0; lane < lanes_; ++lane) level_[lane] += next_level_weight_[lane] != 0;
      add_level(level_, next_level_weight_, colours);
    }
    image_.select_channels(colours);
  }

  // Anticlockwise from the lower left; or along a row, from one before the first.
  void gather(Colours& colours) {
    constexpr uint32_t kCorners[] = {2, 3, 1, 0};
    find_spans(level_);
    for (uint32_t index = 0; index < 4; ++index) {
      const bool in_row = request_.kind == Kind::gather_row;
      if (in_row) find_span(0, level_, spans_[0], static_cast<int32_t>(index) - 1);
      Colours texels;
      fetch(in_row ? 0 : kCorners[index], level_, wave_.exec(), texels);
      image_.select_channels(texels);
      colours[index] = texels[request_.gathered];
    }
  }

  Wave& wave_;
  const ImageAccess& request_;
  Image& image_;
  const uint32_t* const words_;
  const uint16_t lanes_;  // of a type that no store to a lane can alias, so that loops are vectorised
  const bool normalised_;

  Lanes<uint32_t> level_, blends_;
  Lanes<float> next_level_weight_;
  std::array<Span, 3> spans_;
};

}  // namespace

void sample_image(Wave& wave, const ImageAccess& request, Image& image, Colours& colours) {
  Sampler(wave, request, image).run(colours);
}

}  // namespace coxa::cpu
