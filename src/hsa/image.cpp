#include "hsa/image.h"

#include <algorithm>
#include <cmath>

#include "hsa/rocr.h"

namespace coxa::hsa {
namespace {

using Shape = Image::Shape;

// A buffer's length is among the hardware's words. The device libraries read an image's width after those.
constexpr size_t kRecordsWord = 2, kWidthWord = 10;

hsa_ext_image_format_t format_of(const Image& image) {
  const hipChannelFormatDesc& format = image.format;
  const uint32_t wider = format.x / 16;  // each kind's types go by width
  const bool is_signed = format.f == hipChannelFormatKindSigned;
  hsa_ext_image_format_t result = {};
  if (format.f == hipChannelFormatKindFloat) {
    result.channel_type = format.x == 16 ? HSA_EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT : HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT;
  } else if (image.reads_fractions()) {
    result.channel_type =
        wider + (is_signed ? HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT8 : HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8);
  } else {
    result.channel_type =
        wider + (is_signed ? HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT8 : HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8);
  }
  const bool is_srgb = image.srgb && result.channel_type == HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8;
  result.channel_order = format.y == 0   ? HSA_EXT_IMAGE_CHANNEL_ORDER_R
                         : format.z == 0 ? HSA_EXT_IMAGE_CHANNEL_ORDER_RG
                         : is_srgb       ? HSA_EXT_IMAGE_CHANNEL_ORDER_SRGBA
                                         : HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA;
  return result;
}

// ROCR takes only the pitch that it would choose itself, so it is told of rows that fill theirs. For gfx12 it takes
// no linear volume, so it is told of layers, which lie the same way.
hsa_ext_image_descriptor_t padded(const Image& image) {
  constexpr hsa_ext_image_geometry_t kGeometries[] = {HSA_EXT_IMAGE_GEOMETRY_1DB, HSA_EXT_IMAGE_GEOMETRY_1D,
                                                      HSA_EXT_IMAGE_GEOMETRY_2D,  HSA_EXT_IMAGE_GEOMETRY_2DA,
                                                      HSA_EXT_IMAGE_GEOMETRY_1DA, HSA_EXT_IMAGE_GEOMETRY_2DA};
  const Shape shape = image.shape;
  return {.geometry = kGeometries[static_cast<int>(shape)],
          .width = align_up(std::max<size_t>(image.width, 1), kPitchAlignment / bytes_of(image.format)),
          .height = shape >= Shape::plane && shape != Shape::lines ? image.height : 0,
          .array_size = shape >= Shape::volume ? image.slices : 0,
          .format = format_of(image)};
}

// ROCR's handle of an image or a sampler is the address of its descriptor.
template <class Descriptor>
Descriptor descriptor_at(uint64_t handle) {
  return *static_cast<const Descriptor*>(pointer_to(handle));
}

// In 256ths, as far as the field reaches.
uint32_t fixed_point(float value, int32_t least, int32_t greatest) {
  return static_cast<int32_t>(std::clamp<float>(std::round(value * 256), least, greatest));
}

}  // namespace

Result<ImageDescriptor> describe_image(const Device& device, const Image& image) {
  const hsa_ext_image_descriptor_t asked = padded(image);
  hsa_ext_image_t made = {};
  TRY(check(hsa_ext_image_create_with_layout({device.agent}, &asked, pointer_to(image.address),
                                             HSA_ACCESS_PERMISSION_RW, HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, 0, 0, &made),
            "describe an image"));
  auto descriptor = descriptor_at<ImageDescriptor>(made.handle);
  hsa_ext_image_destroy({device.agent}, made);

  uint32_t* words = descriptor.data();
  words[kWidthWord] = image.width;
  if (image.shape == Shape::buffer) {
    words[kRecordsWord] = image.width;  // ROCR gives bytes, but a fetch by index counts elements
    return descriptor;
  }
  const ImageFields fields = image_fields(device.major);
  if (image.shape == Shape::volume) ImageFields::kType.set(words, static_cast<uint32_t>(ImageType::volume));
  fields.width.set(words, image.width - 1);
  fields.top_level.set(words, image.levels - 1);
  fields.first_level.set(words, image.first_level);
  fields.last_level.set(words, image.last_level);
  if (image.shape <= Shape::plane && image.levels == 1) {
    fields.pitch.set(words, image.pitch / bytes_of(image.format) - 1);
  } else if (image.shape <= Shape::plane && fields.pitch_shares_depth()) {
    fields.pitch.set(words, 0);
  }
  return descriptor;
}

Result<SamplerDescriptor> describe_sampler(const Device& device, const hipTextureDesc& sampling, bool has_levels) {
  using Fields = SamplerFields;
  const hsa_ext_sampler_descriptor_t asked = {sampling.normalizedCoords ? HSA_EXT_SAMPLER_COORDINATE_MODE_NORMALIZED
                                                                        : HSA_EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED,
                                              sampling.filterMode == hipFilterModeLinear
                                                  ? HSA_EXT_SAMPLER_FILTER_MODE_LINEAR
                                                  : HSA_EXT_SAMPLER_FILTER_MODE_NEAREST,
                                              HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE};
  hsa_ext_sampler_t made = {};
  TRY(check(hsa_ext_sampler_create({device.agent}, &asked, &made), "describe a sampler"));
  auto descriptor = descriptor_at<SamplerDescriptor>(made.handle);
  hsa_ext_sampler_destroy({device.agent}, made);

  uint32_t* words = descriptor.data();
  constexpr uint32_t kAddressing[] = {Fields::wrap, Fields::to_edge, Fields::mirror, Fields::to_border};
  for (uint32_t axis = 0; axis < 3; ++axis)
    Fields::addressing(axis).set(words, kAddressing[sampling.addressMode[axis]]);
  const float* border = sampling.borderColor;
  Fields::kBorder.set(words, border[0] == 1 ? Fields::white : border[3] == 1 ? Fields::black : Fields::transparent);
  if (!has_levels) {
    Fields::kLevelFilter.set(words, Fields::none);
    return descriptor;
  }
  const ImageFields fields = image_fields(device.major);
  const int32_t top = fields.greatest_lod.largest(), bias = Fields::kBias.largest() / 2;
  Fields::kLevelFilter.set(words, sampling.mipmapFilterMode == hipFilterModeLinear ? Fields::linear : Fields::point);
  Fields::kBias.set(words, fixed_point(sampling.mipmapLevelBias, -bias, bias));
  fields.least_lod.set(words, fixed_point(sampling.minMipmapLevelClamp, 0, top));
  // AMD's runtime ignores the clamps, so HIP's programs leave them zero.
  fields.greatest_lod.set(words,
                          sampling.maxMipmapLevelClamp == 0 ? top : fixed_point(sampling.maxMipmapLevelClamp, 0, top));
  return descriptor;
}

}  // namespace coxa::hsa
