#include "memory/texture.h"

#include <cmath>
#include <cstring>

#include "base/by_address.h"
#include "memory/address_map.h"
#include "memory/heap.h"
#include "memory/mipmap.h"

namespace coxa {
namespace {

using hsa::Image;
using Shape = Image::Shape;

// What a handle points to. A surface has no sampler, and keeps its lengths there for hip/device/surfaces.h.
struct Descriptors {
  hsa::ImageDescriptor image = {};
  hsa::SamplerDescriptor sampler = {};
};

// Views number these from 1, each with one, two and four channels.
constexpr std::array kViewFormats = {
    HIP_AD_FORMAT_UNSIGNED_INT8,  HIP_AD_FORMAT_SIGNED_INT8,  HIP_AD_FORMAT_UNSIGNED_INT16, HIP_AD_FORMAT_SIGNED_INT16,
    HIP_AD_FORMAT_UNSIGNED_INT32, HIP_AD_FORMAT_SIGNED_INT32, HIP_AD_FORMAT_HALF,           HIP_AD_FORMAT_FLOAT};

// Enumerations that come from a program may hold anything.
template <class Enum>
uint32_t number_in(const Enum& given) {
  uint32_t number = 0;
  std::memcpy(&number, &given, sizeof number);
  return number;
}

Status check_open(Allocation& memory, const Device& device) {
  if (memory.backing->open_to(only(device))) return {};
  return invalid("device {} cannot access the memory at {:#x}", device.index, memory.address);
}

// The address by which the device knows these bytes. In a reservation, only the first need be mapped yet.
Result<uint64_t> locate(const Device& device, const void* start, size_t bytes) {
  const uint64_t address = address_of(start);
  if (!start || address % kPitchAlignment != 0)
    return invalid("{} is null, or not a multiple of {}", start, kPitchAlignment);
  const Ref<Allocation> memory = AddressMap::find(address);
  if (!memory && device.pageable_access) return address;
  if (!memory) return invalid("{} is not in a live allocation", start);
  if (memory->kind != MemoryKind::mapped && !fits(address - memory->address, bytes, memory->size)) {
    return invalid("{} bytes at {} run past the end of their allocation", bytes, start);
  }
  TRY(check_open(*memory, device));
  return memory->for_device(address);
}

Result<Image> linear_image(const Device& device, const hipResourceDesc& resource) {
  const auto& [start, format, bytes] = resource.res.linear;
  TRY(check_format(format));
  if (bytes > Texture::kMostLinearBytes)
    return invalid("{} bytes are past the limit of {}", bytes, Texture::kMostLinearBytes);
  return Image{.format = format, .address = TRY(locate(device, start, bytes)), .width = bytes / hsa::bytes_of(format)};
}

Result<Image> pitched_image(const Device& device, const hipResourceDesc& resource) {
  const auto& [start, format, width, height, pitch] = resource.res.pitch2D;
  TRY(check_format(format));
  const size_t element = hsa::bytes_of(format);
  if (std::max({width, height, pitch / element}) > Array::kLongestSide) {
    return invalid("{}x{} elements, with a pitch of {}, are past the limit of {}", width, height, pitch / element,
                   Array::kLongestSide);
  }
  if (pitch % kPitchAlignment != 0 || pitch < width * element) {
    return invalid("a pitch of {} is less than the width, or not a multiple of {}", pitch, kPitchAlignment);
  }
  const size_t bytes = height == 0 ? 0 : (height - 1) * pitch + width * element;
  return Image{.shape = Shape::plane,
               .format = format,
               .address = TRY(locate(device, start, bytes)),
               .width = width,
               .height = height,
               .pitch = pitch};
}

// The last level or layer of zero stands for the last there is.
Status apply_view(Image& image, const Array& array, const hipResourceViewDesc& view) {
  if (const uint32_t number = number_in(view.format); number > 3 * kViewFormats.size()) {
    if (number > hipResViewFormatUnsignedBlockCompressed7) return invalid("{} is not the format of a view", number);
    return fail(hipErrorNotSupported, "block-compressed textures are not supported");
  } else if (number != hipResViewFormatNone) {
    image.format = TRY(to_channel_format(kViewFormats[(number - 1) / 3], 1 << (number - 1) % 3));
  }
  if (hsa::bytes_of(image.format) != array.element_bytes())
    return invalid("the view's elements differ in size from the array's");

  const unsigned top = image.last_level - image.first_level,
                 last_level = view.lastMipmapLevel ? view.lastMipmapLevel : top;
  if (view.firstMipmapLevel > last_level || last_level > top) {
    return invalid("levels {} to {} are not among the {} there are", view.firstMipmapLevel, last_level, top + 1);
  }
  image.last_level = image.first_level + last_level;
  image.first_level += view.firstMipmapLevel;

  if (!(array.flags & hipArrayLayered)) return {};
  const size_t faces = array.flags & hipArrayCubemap ? 6 : 1, layers = image.slices / faces;
  const size_t last_layer = view.lastLayer ? view.lastLayer : layers - 1;
  if (view.firstLayer > last_layer || last_layer >= layers) {
    return invalid("layers {} to {} are not among the {} there are", view.firstLayer, last_layer, layers);
  }
  image.address += view.firstLayer * faces * array.slice;
  image.slices = (last_layer - view.firstLayer + 1) * faces;
  return {};
}

// The array, or the first level. Null for linear and pitched memory.
Result<Ref<Array>> array_in(const hipResourceDesc& resource) {
  switch (number_in(resource.resType)) {
    case hipResourceTypeArray:
      if (Ref<Array> array = Handles<Array>::find(resource.res.array.array)) return array;
      return invalid("this is not a live array");
    case hipResourceTypeMipmappedArray:
      return TRY(Mipmap::find(resource.res.mipmap.mipmap))->levels()[0];
    case hipResourceTypeLinear:
    case hipResourceTypePitch2D:
      return Ref<Array>();
    default:
      return invalid("{} is not a type of resource", number_in(resource.resType));
  }
}

Result<Image> image_of(const Device& device, const Texture::Description& description, const Array* array) {
  const hipResourceDesc& resource = description.resource;
  if (resource.resType == hipResourceTypePitch2D) return pitched_image(device, resource);
  if (!array) {
    const Result<Image> image = linear_image(device, resource);
    return image.ok() ? image : fail(hipErrorInvalidChannelDescriptor, "{}", image.status().message());
  }
  if (array->memory->device->major != device.major) return invalid("the array was laid out for another kind of GPU");
  TRY(check_open(*array->memory, device));
  Image image = array->image;
  if (resource.resType == hipResourceTypeMipmappedArray) {
    image.last_level = image.levels - 1;
  } else if (image.shape <= Shape::plane) {
    image = {.shape = image.shape,
             .format = image.format,
             .address = array->address,
             .width = array->extent.width,
             .height = array->rows(),
             .pitch = array->pitch};
  } else {
    image.first_level = image.last_level = array->level;  // its slices lie between those of the other levels
  }
  TRY(apply_view(image, *array, description.view));
  return image;
}

Status check_modes(const hipTextureDesc& sampling) {
  const auto is_mode = [](const hipTextureAddressMode& mode) { return number_in(mode) <= hipAddressModeBorder; };
  if (!std::ranges::all_of(sampling.addressMode, is_mode) ||
      (number_in(sampling.filterMode) | number_in(sampling.mipmapFilterMode) | number_in(sampling.readMode)) > 1) {
    return invalid("an address, filter or read mode is unknown");
  }
  if (std::isnan(sampling.mipmapLevelBias) ||
      std::isunordered(sampling.minMipmapLevelClamp, sampling.maxMipmapLevelClamp)) {
    return invalid("the bias or a clamp of the levels is not a number");
  }
  return {};
}

// Any other colour comes from a table that only a graphics driver sets up.
Status check_border(const hipTextureDesc& sampling) {
  const auto [red, green, blue, alpha] = sampling.borderColor;
  const bool is_built_in = red == green && red == blue && (alpha == 1 ? red == 0 || red == 1 : alpha == 0 && red == 0);
  if (is_built_in || std::ranges::count(sampling.addressMode, hipAddressModeBorder) == 0) return {};
  return fail(hipErrorNotSupported, "a border can only be transparent black, opaque black or opaque white");
}

Result<hsa::SamplerDescriptor> sampler_of(const Device& device, const Texture::Description& description,
                                          const Image& image, bool is_cube) {
  hipTextureDesc sampling = description.sampling;
  const bool has_levels = description.resource.resType == hipResourceTypeMipmappedArray;
  if (is_cube) sampling.normalizedCoords = 1;
  if (has_levels && !sampling.normalizedCoords) {
    return fail(hipErrorInvalidChannelDescriptor, "a mipmapped array is sampled with normalised coordinates");
  }
  for (hipTextureAddressMode& mode : sampling.addressMode) {
    if (is_cube || (!sampling.normalizedCoords && mode != hipAddressModeBorder)) mode = hipAddressModeClamp;
  }
  TRY(check_border(sampling));
  const bool blends = sampling.filterMode == hipFilterModeLinear;
  const bool gives_floats = image.format.f == hipChannelFormatKindFloat || image.reads_fractions();
  if (!gives_floats && (blends || (has_levels && sampling.mipmapFilterMode == hipFilterModeLinear))) {
    return invalid("integers cannot be filtered: read those of 8 or 16 bits with hipReadModeNormalizedFloat");
  }
  if (blends && image.shape == Shape::volume && device.target.starts_with("gfx90a")) {
    return fail(hipErrorNotSupported, "gfx90a does not filter in three dimensions");
  }
  return hsa::describe_sampler(device, sampling, has_levels);
}

Result<Descriptors> describe(const Device& device, const Texture::Description& description) {
  TRY(check_modes(description.sampling));
  const Ref<Array> array = TRY(array_in(description.resource));
  Image image = TRY(image_of(device, description, array.get()));
  image.normalised = description.sampling.readMode == hipReadModeNormalizedFloat;
  image.srgb = description.sampling.sRGB;
  if (image.srgb && image.shape == Shape::buffer) return invalid("the hardware decodes no sRGB in linear memory");
  Descriptors descriptors;
  if (description.is_surface) {
    descriptors.sampler = {static_cast<uint32_t>(array->extent.width), static_cast<uint32_t>(array->rows()),
                           static_cast<uint32_t>(array->slices())};
  } else if (image.shape != Shape::buffer) {
    descriptors.sampler = TRY(sampler_of(device, description, image, array && array->flags & hipArrayCubemap));
  }
  // A descriptor of zeros reads as zeros.
  if (image.width != 0 && image.height != 0) descriptors.image = TRY(hsa::describe_image(device, image));
  return descriptors;
}

}  // namespace

Result<Ref<Texture>> Texture::create(const Device& device, const Description& description) {
  TRY(check_image_support(device));
  const Descriptors described = TRY(describe(device, description));
  Ref<Allocation> memory = TRY(Heap::of_host(device).allocate(sizeof described, MemoryKind::array));
  const Ref texture(new Texture(description, std::move(memory)));
  std::memcpy(texture->handle(), &described, sizeof described);
  ByAddress<Texture>::insert(texture->handle(), texture);
  return texture;
}

Ref<Texture> Texture::find(const void* handle) { return ByAddress<Texture>::find(handle); }

void Texture::destroy_all(const Device& device) {
  for (const Ref<Texture>& texture : ByAddress<Texture>::all()) {
    if (texture->descriptors->device == &device) texture->destroy();
  }
}

bool Texture::destroy() {
  if (!is_live_.exchange(false)) return false;
  ByAddress<Texture>::erase(handle());
  return release(*descriptors);
}

Status check_image_support(const Device& device) {
  if (device.images) return {};
  return fail(hipErrorNotSupported, "{} has no textures or surfaces: hipDeviceAttributeImageSupport is 0",
              device.target);
}

hipResourceViewFormat to_view_format(const hipChannelFormatDesc& format) {
  const size_t kind = std::ranges::find(kViewFormats, to_array_format(format)) - kViewFormats.begin();
  return static_cast<hipResourceViewFormat>(1 + 3 * kind + hsa::channels_of(format) / 2);
}

}  // namespace coxa
