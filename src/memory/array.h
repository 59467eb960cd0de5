// An array: elements of a channel format in one to three dimensions, kept in pitched linear memory.
#pragma once

#include <hip/hip_runtime_api.h>

#include <algorithm>

#include "base/handles.h"
#include "base/result.h"
#include "memory/allocation.h"

namespace coxa {

// Every row of pitched memory starts at a multiple of this.
constexpr size_t kPitchAlignment = 256;

class Array : public RefCounted {
 public:
  using Handle = hipArray_t;
  static constexpr HandleKind kKind = HandleKind::array;

  // Checks the format, the extent and the flags. A height or depth of zero leaves that dimension out.
  static Result<Handle> create(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                               unsigned flags);
  // The same, with no handle yet.
  static Result<Ref<Array>> allocate(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                                     unsigned flags);
  // No work may be using it. False if the handle is not live.
  static bool destroy(Handle handle);

  size_t element_bytes() const { return (format.x + format.y + format.z + format.w) / 8; }
  unsigned channels() const { return 1 + (format.y != 0) + (format.z != 0) + (format.w != 0); }
  size_t row_bytes() const { return extent.width * element_bytes(); }
  size_t pitch() const;
  size_t rows() const { return std::max<size_t>(extent.height, 1); }
  size_t slices() const { return std::max<size_t>(extent.depth, 1); }

  const hipChannelFormatDesc format;
  const hipExtent extent;
  const unsigned flags;
  Ref<Allocation> memory;
  Handle handle = nullptr;
  bool is_level = false;  // of a mipmapped array, which owns its memory

 private:
  Array(const hipChannelFormatDesc& format, hipExtent extent, unsigned flags)
      : format(format), extent(extent), flags(flags) {}
};

// Between the two ways that HIP names a format.
Result<hipChannelFormatDesc> to_channel_format(hipArray_Format format, unsigned channels);
hipArray_Format to_array_format(const hipChannelFormatDesc& format);

}  // namespace coxa
