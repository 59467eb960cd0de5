// An array: elements of a channel format in one to three dimensions, kept where the hardware looks for a linear image.
#pragma once

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <vector>

#include "base/handles.h"
#include "base/result.h"
#include "hsa/image.h"
#include "memory/allocation.h"

namespace coxa {

class Array : public RefCounted {
 public:
  using Handle = hipArray_t;
  static constexpr HandleKind kKind = HandleKind::array;
  // What texture units can address. A device that has none holds arrays of any size.
  static constexpr int kLongestSide = 16384, kGreatestDepth = 8192, kMostLayers = 2048;

  // Checks the format, the extent and the flags. A height or depth of zero leaves that dimension out.
  static Result<Handle> create(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                               unsigned flags);
  // The same for levels that share one allocation, each half as large as the one before. They have no handles yet.
  static Result<std::vector<Ref<Array>>> allocate(const Device& device, const hipChannelFormatDesc& format,
                                                  hipExtent extent, unsigned flags, unsigned levels);
  // No work may be using it. False if the handle is not live.
  static bool destroy(Handle handle);

  size_t element_bytes() const { return hsa::bytes_of(format); }
  unsigned channels() const { return hsa::channels_of(format); }
  size_t row_bytes() const { return extent.width * element_bytes(); }
  size_t rows() const { return std::max<size_t>(extent.height, 1); }
  size_t slices() const { return std::max<size_t>(extent.depth, 1); }

  const hipChannelFormatDesc format;
  const hipExtent extent;
  const unsigned flags;
  Ref<Allocation> memory;
  uint64_t address = 0;         // of its first element
  size_t pitch = 0, slice = 0;  // in bytes
  hsa::Image image;             // all of `memory`
  unsigned level = 0;
  Handle handle = nullptr;
  bool is_level = false;  // of a mipmapped array, which owns its memory

 private:
  Array(const hipChannelFormatDesc& format, hipExtent extent, unsigned flags)
      : format(format), extent(extent), flags(flags) {}
};

Status check_format(const hipChannelFormatDesc& format);
// Between the two ways that HIP names a format.
Result<hipChannelFormatDesc> to_channel_format(hipArray_Format format, unsigned channels);
hipArray_Format to_array_format(const hipChannelFormatDesc& format);

}  // namespace coxa
