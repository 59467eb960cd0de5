// A mipmapped array: a series of arrays, each half as large as the one before.
#pragma once

#include <hip/hip_runtime_api.h>

#include <mutex>
#include <vector>

#include "base/result.h"
#include "memory/array.h"

namespace coxa {

// Any thread. HIP's struct for it is public, so its handle is that struct's address, which is looked up before use.
class Mipmap : public RefCounted {
 public:
  // It has one level at least, and its last has one element at least.
  static Result<hipMipmappedArray_t> create(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                                            unsigned levels, unsigned flags);
  static Result<Ref<Mipmap>> find(hipMipmappedArray_const_t handle, hipError_t otherwise = hipErrorInvalidValue);
  // No work may be using it. False if the handle is not live.
  static bool destroy(hipMipmappedArray_const_t handle);
  static void destroy_all(const Device& device);

  const std::vector<Ref<Array>>& levels() const { return levels_; }
  Allocation& memory() const { return *levels_[0]->memory; }
  // Freeing it as an array drops only the handle, and the next call makes another.
  Result<hipArray_t> handle_of_level(unsigned level);

 private:
  void release_levels();

  hipMipmappedArray description_ = {};
  std::vector<Ref<Array>> levels_;
  std::mutex mutex_;  // for the rest, and the levels' handles
  bool released_ = false;
};

}  // namespace coxa
