// The descriptors through which a GPU reads and writes images. ROCR makes them, and they are then given what its calls
// have no words for: levels, pitches, and a mode for each axis.
#pragma once

#include <hip/hip_runtime_api.h>

#include <array>

#include "base/image_descriptor.h"
#include "hsa/device.h"

namespace coxa::hsa {

// Texels that lie row by row, as ImageLayout has it.
struct Image {
  enum class Shape { buffer, line, plane, volume, lines, planes };

  // Only integers of 8 and 16 bits can be normalised.
  bool reads_fractions() const { return normalised && format.x < 32; }

  Shape shape = Shape::buffer;
  hipChannelFormatDesc format = {};
  bool normalised = false;
  bool srgb = false;
  uint64_t address = 0;
  size_t width = 0, height = 1, slices = 1;  // of the first level in memory
  size_t pitch = 0;                          // in bytes; it counts only with one slice and one level
  unsigned levels = 1, first_level = 0, last_level = 0;
};

using ImageDescriptor = std::array<uint32_t, HIP_IMAGE_OBJECT_SIZE_DWORD>;
using SamplerDescriptor = std::array<uint32_t, HIP_SAMPLER_OBJECT_SIZE_DWORD>;

constexpr size_t bytes_of(const hipChannelFormatDesc& format) {
  return (format.x + format.y + format.z + format.w) / 8;
}
constexpr unsigned channels_of(const hipChannelFormatDesc& format) {
  return 1 + (format.y != 0) + (format.z != 0) + (format.w != 0);
}

// The caller has checked the format, the sizes and the modes.
Result<ImageDescriptor> describe_image(const Device& device, const Image& image);
Result<SamplerDescriptor> describe_sampler(const Device& device, const hipTextureDesc& sampling, bool has_levels);

}  // namespace coxa::hsa
