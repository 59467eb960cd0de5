// A texture or surface object: the hardware's descriptors of some memory, at an address that kernels are given.
#pragma once

#include <hip/hip_runtime_api.h>

#include "base/bits.h"
#include "base/result.h"
#include "memory/allocation.h"

namespace coxa {

// Any thread. It does not keep the memory that it describes.
class Texture : public RefCounted {
 public:
  static constexpr size_t kMostLinearBytes = INT32_MAX;

  // As the program described it.
  struct Description {
    hipResourceDesc resource = {};
    hipTextureDesc sampling = {};
    hipResourceViewDesc view = {};  // zeros show it all
    bool is_surface = false;
  };

  // Checks all of the description.
  static Result<Ref<Texture>> create(const Device& device, const Description& description);
  static Ref<Texture> find(const void* handle);
  static void destroy_all(const Device& device);
  // No work may be using it. False if that has been done.
  bool destroy();

  void* handle() const { return pointer_to(descriptors->address); }
  bool is_live() const { return is_live_; }

  const Description description;
  const Ref<Allocation> descriptors;

 private:
  Texture(const Description& description, Ref<Allocation> descriptors)
      : description(description), descriptors(std::move(descriptors)) {}

  std::atomic<bool> is_live_ = true;
};

Status check_image_support(const Device& device);

// A view's format is a channel format by another name.
hipResourceViewFormat to_view_format(const hipChannelFormatDesc& format);

}  // namespace coxa
