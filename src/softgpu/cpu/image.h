// An image or a formatted buffer as its descriptor gives it, and the way to its texels.
#pragma once

#include "base/image_descriptor.h"
#include "softgpu/cpu/access.h"
#include "softgpu/cpu/texels.h"

namespace coxa::cpu {

// A texel for each lane. Levels count from the first in memory, and layers from the descriptor's first.
struct TexelPlaces {
  std::array<const uint32_t*, 3> at;  // x, y, and z or the layer
  const uint32_t* level;
};

// The lanes, among the first `lanes`, for which `holds` does.
template <class Holds>
uint64_t lanes_where(uint32_t lanes, Holds holds) {
  uint64_t mask = 0;
  for (uint32_t lane = 0; lane < lanes; ++lane) mask |= uint64_t{holds(lane)} << lane;
  return mask;
}

// It lives for one instruction, and may raise a fault.
class Image {
 public:
  Image(Wave& wave, const ImageAccess& request);

  // A null descriptor has no texels: it reads as zero, and takes no store.
  bool is_null() const { return format.bytes() == 0; }
  bool is_layered() const { return type >= ImageType::cube; }
  uint32_t length(uint32_t axis, uint32_t level) const {
    return axis == 2 && is_layered() ? lengths[2] : std::max(lengths[axis] >> level, 1U);
  }

  // Moves these lanes' texels, which must exist, between memory and the registers from ImageAccess::kTexel on. An
  // atomic's data are its own. The other lanes of a load get zero.
  void transfer(const TexelPlaces& places, uint64_t lanes);
  // The same in a buffer, for the active lanes.
  void transfer_in_buffer();

  // Between the channels of a texel and those that the instruction sees.
  void select_channels(Colours& colours) const;
  void place_channels(Colours& colours) const;

  TexelFormat format = {};
  ImageType type = ImageType::line;
  std::array<uint32_t, 3> lengths = {1, 1, 1};
  uint32_t first_level = 0, last_level = 0;

 private:
  void read_buffer_descriptor(const uint32_t* words);
  void read_image_descriptor(const uint32_t* words);
  void take_format(uint32_t code, uint32_t width_bits);
  void access(const Addresses& addresses, uint64_t lanes);

  Wave& wave_;
  const ImageAccess& request_;
  uint32_t selectors_ = 0;
  uint64_t address_ = 0;
  ImageLayout layout_ = {LevelOrder::largest_first, 0, 0, 0, 0};
};

// Gives the channels of a sample, a gather or a query of the level.
void sample_image(Wave& wave, const ImageAccess& request, Image& image, Colours& colours);

// Carries out Op::image. The interpreter and the JIT both call this.
void access_image(Wave& wave, const ImageAccess& request);

}  // namespace coxa::cpu
