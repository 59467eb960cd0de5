#include "memory/array.h"

#include <bit>
#include <utility>

#include "memory/heap.h"

namespace coxa {
namespace {

struct Format {
  hipArray_Format name;
  hipChannelFormatKind kind;
  int bits;
};
constexpr std::array<Format, 8> kFormats = {{
    {HIP_AD_FORMAT_UNSIGNED_INT8, hipChannelFormatKindUnsigned, 8},
    {HIP_AD_FORMAT_UNSIGNED_INT16, hipChannelFormatKindUnsigned, 16},
    {HIP_AD_FORMAT_UNSIGNED_INT32, hipChannelFormatKindUnsigned, 32},
    {HIP_AD_FORMAT_SIGNED_INT8, hipChannelFormatKindSigned, 8},
    {HIP_AD_FORMAT_SIGNED_INT16, hipChannelFormatKindSigned, 16},
    {HIP_AD_FORMAT_SIGNED_INT32, hipChannelFormatKindSigned, 32},
    {HIP_AD_FORMAT_HALF, hipChannelFormatKindFloat, 16},
    {HIP_AD_FORMAT_FLOAT, hipChannelFormatKindFloat, 32},
}};

const Format* find_format(const hipChannelFormatDesc& format) {
  const auto* found = std::ranges::find_if(
      kFormats, [&](const Format& each) { return each.kind == format.f && each.bits == format.x; });
  return found == kFormats.end() ? nullptr : found;
}

Status check_shape(hipExtent extent, unsigned flags) {
  constexpr unsigned kFlags = hipArrayLayered | hipArraySurfaceLoadStore | hipArrayCubemap | hipArrayTextureGather;
  const auto [width, height, depth] = extent;
  const bool layered = flags & hipArrayLayered;
  const bool is_cube = width == height && depth != 0 && (layered ? depth % 6 == 0 : depth == 6);
  const bool valid = !(flags & ~kFlags) && width != 0 && std::max({width, height, depth}) <= INT32_MAX &&
                     (layered ? depth != 0 : height != 0 || depth == 0) && (!(flags & hipArrayCubemap) || is_cube) &&
                     (!(flags & hipArrayTextureGather) || (height != 0 && depth == 0));
  if (valid) return {};
  return invalid("no array is {}x{}x{} with flags {:#x}", width, height, depth, flags);
}

hsa::Image::Shape shape_of(hipExtent extent, unsigned flags) {
  using enum hsa::Image::Shape;
  if (flags & (hipArrayLayered | hipArrayCubemap)) return extent.height == 0 ? lines : planes;
  return extent.depth != 0 ? volume : extent.height != 0 ? plane : line;
}

Status check_size(const Device& device, const hsa::Image& image) {
  const bool is_volume = image.shape == hsa::Image::Shape::volume;
  const size_t side = std::max(image.width, image.height), longest = std::max(side, is_volume ? image.slices : 0);
  if (std::cmp_greater(image.levels, std::bit_width(longest)))
    return invalid("{} elements have no {} levels", longest, image.levels);
  const size_t most_slices = is_volume ? Array::kGreatestDepth : Array::kMostLayers;
  if (!device.images || (side <= Array::kLongestSide && image.slices <= most_slices)) return {};
  return invalid("an array of {}x{}x{} is past the device's limit of {}x{}x{}", image.width, image.height, image.slices,
                 Array::kLongestSide, Array::kLongestSide, most_slices);
}

size_t halved(size_t length, unsigned times) { return length == 0 ? 0 : length_at_level(length, times); }

}  // namespace

Result<std::vector<Ref<Array>>> Array::allocate(const Device& device, const hipChannelFormatDesc& format,
                                                hipExtent extent, unsigned flags, unsigned levels) {
  TRY(check_format(format));
  TRY(check_shape(extent, flags));
  hsa::Image image = {.shape = shape_of(extent, flags),
                      .format = format,
                      .width = extent.width,
                      .height = std::max<size_t>(extent.height, 1),
                      .slices = std::max<size_t>(extent.depth, 1),
                      .levels = levels};
  TRY(check_size(device, image));
  const ImageLayout layout(image_fields(device.major).order, hsa::bytes_of(format), image.width, image.height, levels);
  const size_t size = checked_product(layout.slice, image.slices).value_or(SIZE_MAX);
  const Ref<Allocation> memory = TRY(Heap::of_device(device).allocate(size, MemoryKind::array));
  image.address = memory->address;
  image.pitch = layout.pitches[0];

  std::vector<Ref<Array>> arrays;
  for (unsigned level = 0; level < levels; ++level) {
    const hipExtent part = {halved(extent.width, level), halved(extent.height, level),
                            halved(extent.depth, image.shape == hsa::Image::Shape::volume ? level : 0)};
    Array& array = *arrays.emplace_back(new Array(format, part, flags));
    array.memory = memory;
    array.address = memory->address + layout.offsets[level];
    array.pitch = layout.pitches[level];
    array.slice = layout.slice;
    array.image = image;
    array.level = level;
  }
  return arrays;
}

Result<Array::Handle> Array::create(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                                    unsigned flags) {
  const Ref<Array> array = TRY(allocate(device, format, extent, flags, 1))[0];
  return array->handle = Handles<Array>::insert(array);
}

bool Array::destroy(Handle handle) {
  const Ref<Array> array = Handles<Array>::erase(handle);
  return array && (array->is_level || release(*array->memory));
}

Status check_format(const hipChannelFormatDesc& format) {
  const auto [x, y, z, w, kind] = format;
  const bool one_two_or_four = z == w && (z == 0 ? y == 0 || y == x : y == x && z == x);
  if (one_two_or_four && find_format(format)) return {};
  return invalid("no array has channels of {}, {}, {} and {} bits of kind {}", x, y, z, w, static_cast<int>(kind));
}

Result<hipChannelFormatDesc> to_channel_format(hipArray_Format format, unsigned channels) {
  const auto* found = std::ranges::find(kFormats, format, &Format::name);
  if (found == kFormats.end() || (channels != 1 && channels != 2 && channels != 4)) {
    return invalid("no array has {} channels of format {:#x}", channels, static_cast<int>(format));
  }
  const int bits = found->bits, upper = channels == 4 ? bits : 0;
  return hipChannelFormatDesc{bits, channels > 1 ? bits : 0, upper, upper, found->kind};
}

hipArray_Format to_array_format(const hipChannelFormatDesc& format) { return find_format(format)->name; }

}  // namespace coxa
