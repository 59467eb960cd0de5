#include "memory/array.h"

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

Status check_format(const hipChannelFormatDesc& format) {
  const auto [x, y, z, w, kind] = format;
  const bool one_two_or_four = z == w && (z == 0 ? y == 0 || y == x : y == x && z == x);
  if (one_two_or_four && find_format(format)) return {};
  return invalid("no array has channels of {}, {}, {} and {} bits of kind {}", x, y, z, w, static_cast<int>(kind));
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

}  // namespace

size_t Array::pitch() const { return align_up(row_bytes(), kPitchAlignment); }

Result<Ref<Array>> Array::allocate(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                                   unsigned flags) {
  TRY(check_format(format));
  TRY(check_shape(extent, flags));
  const Ref array(new Array(format, extent, flags));
  const size_t size = checked_product(array->pitch(), array->rows() * array->slices()).value_or(SIZE_MAX);
  array->memory = TRY(Heap::of_device(device).allocate(size, MemoryKind::array));
  return array;
}

Result<Array::Handle> Array::create(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                                    unsigned flags) {
  const Ref<Array> array = TRY(allocate(device, format, extent, flags));
  return array->handle = Handles<Array>::insert(array);
}

bool Array::destroy(Handle handle) {
  const Ref<Array> array = Handles<Array>::erase(handle);
  return array && (array->is_level || release(*array->memory));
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
