// Loads, stores and atomics of texels, and the channels that go to and from an instruction.
#include "softgpu/cpu/image.h"
#include "softgpu/cpu/lanes.h"
#include "softgpu/cpu/observer.h"

namespace coxa::cpu {
namespace {

using enum ImageAccess::Register;
using Channels = ImageAccess::Channels;
using Kind = ImageAccess::Kind;

bool is_raw(const ImageAccess& request) { return request.channels >= Channels::raw; }

// Texels outside the image, or its levels, are left out.
void transfer(Wave& wave, const ImageAccess& request, Image& image) {
  if (request.in_buffer()) return image.transfer_in_buffer();
  Lanes<uint32_t> levels;
  const uint64_t inside = lanes_where(wave.lanes, [&](uint32_t lane) {
    const uint32_t asked = request.has(kLevel) ? wave.vgpr[kLevel][lane] : 0;
    bool exists = asked <= image.last_level - image.first_level;
    levels[lane] = exists ? image.first_level + asked : 0;
    for (uint32_t axis = 0; axis < 3; ++axis) exists &= wave.vgpr[kX + axis][lane] < image.length(axis, levels[lane]);
    return exists;
  });
  if (request.kind == Kind::atomic)
    for_each_lane(wave.exec() & ~inside, [&](uint32_t lane) { store_lane<uint64_t>(wave.vgpr[kData], lane, 0); });
  image.transfer({{wave.vgpr[kX], wave.vgpr[kY], wave.vgpr[kZ]}, levels.data()}, inside & wave.exec());
}

// A texel as plain words.
TexelFormat raw_format(const Image& image, const ImageAccess& request) {
  TexelFormat format = {.number = request.channels == Channels::raw_signed ? TexelFormat::Number::sint
                                                                           : TexelFormat::Number::uint};
  for (uint32_t byte = 0; byte < image.format.bytes(); ++byte) format.widths[byte / 4] += 8;
  return format;
}

void load(Wave& wave, const ImageAccess& request, Image& image, Colours& colours) {
  transfer(wave, request, image);
  unpack_texels(wave, is_raw(request) ? raw_format(image, request) : image.format, colours);
  if (!is_raw(request)) image.select_channels(colours);
}

void store(Wave& wave, const ImageAccess& request, Image& image) {
  const bool is_signed = image.format.number == TexelFormat::Number::sint;
  Colours colours = {};
  for (uint32_t channel = 0; channel < 4; ++channel) {
    if (!request.has(kData + channel)) continue;
    std::copy_n(wave.vgpr[kData + channel], wave.lanes, colours[channel].begin());
    if (request.channels != Channels::halves) continue;
    for (uint32_t& bits : colours[channel])
      bits = is_signed                   ? static_cast<int16_t>(bits)
             : image.format.is_integer() ? bits & 0xffff
                                         : to_bits(primitive::from_half(bits));
  }
  if (is_raw(request)) {
    std::memcpy(wave.vgpr[kTexel], colours.data(), sizeof colours);
  } else {
    image.place_channels(colours);
    pack_texels(wave, image.format, colours);
  }
  transfer(wave, request, image);
}

// The layers of lines take the place of their height.
void give_sizes(const Wave& wave, const Image& image, Colours& colours) {
  for (uint32_t lane = 0; lane < wave.lanes; ++lane) {
    const uint32_t level = image.first_level + std::min(wave.vgpr[kLevel][lane], kMostLevels - 1 - image.first_level);
    for (uint32_t axis = 0; axis < 3; ++axis)
      colours[axis][lane] = image.length(axis == 1 && image.type == ImageType::lines ? 2 : axis, level);
    colours[3][lane] = image.last_level - image.first_level + 1;
  }
}

void give_results(Wave& wave, const ImageAccess& request, const Image& image, Colours& colours) {
  if (request.channels == Channels::halves && !image.format.is_integer() && request.kind != Kind::sizes) {
    for (Lanes<uint32_t>& channel : colours)
      for (uint32_t lane = 0; lane < wave.lanes; ++lane)
        channel[lane] = primitive::to_half(from_bits<float>(channel[lane]));
  }
  std::memcpy(wave.vgpr[kData], colours.data(), sizeof colours);
}

}  // namespace

void access_image(Wave& wave, const ImageAccess& request) {
  if (wave.exec() == 0) return;
  if (WorkgroupObserver* observer = wave.group->observer)
    for_each_lane(request.given, [&](uint32_t operand) { observer->consume(wave, kX + operand, 1); });
  Image image(wave, request);
  Colours colours;
  if (image.is_null()) {
    colours = {};
  } else if (request.kind == Kind::store) {
    return store(wave, request, image);
  } else if (request.kind == Kind::atomic) {
    return transfer(wave, request, image);
  } else if (request.kind == Kind::sizes) {
    give_sizes(wave, image, colours);
  } else {
    (request.kind == Kind::load ? load : sample_image)(wave, request, image, colours);
  }
  give_results(wave, request, image, colours);
}

}  // namespace coxa::cpu
