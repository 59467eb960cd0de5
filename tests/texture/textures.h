// What the tests of textures and surfaces share.
#pragma once

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <string_view>

#include "support/hip.h"

inline bool has_images(int device) {
  int value = 0;
  OK(hipDeviceGetAttribute(&value, hipDeviceAttributeImageSupport, device));
  return value != 0;
}

// Repeats the calling test on each device that has texture units. False for gfx90a, which samples one level, does
// not gather and does not filter volumes.
inline bool on_each_device_with_images() {
  int count = 0;
  OK(hipGetDeviceCount(&count));
  const int device = GENERATE(0, 1, 2) % count;
  if (!has_images(device)) SKIP("the GPU has no texture units");
  OK(hipSetDevice(device));
  hipDeviceProp_t properties = {};
  OK(hipGetDeviceProperties(&properties, device));
  UNSCOPED_INFO(properties.gcnArchName);
  return !std::string_view(properties.gcnArchName).starts_with("gfx90a");
}

// Copies all of an array to or from tightly packed memory.
inline void copy_whole(hipArray_t array, void* packed, hipMemcpyKind kind = hipMemcpyHostToDevice) {
  hipChannelFormatDesc format = {};
  hipMemcpy3DParms copy = {.kind = kind};
  OK(hipArrayGetInfo(&format, &copy.extent, nullptr, array));
  auto& [width, height, depth] = copy.extent;
  height = std::max<size_t>(height, 1);
  depth = std::max<size_t>(depth, 1);
  const bool uploads = kind == hipMemcpyHostToDevice;
  (uploads ? copy.dstArray : copy.srcArray) = array;
  (uploads ? copy.srcPtr : copy.dstPtr) = {packed, width * (format.x + format.y + format.z + format.w) / 8, width,
                                           height};
  OK(hipMemcpy3D(&copy));
}

// An array whose elements count from 1.
template <class T>
class CountingArray {
 public:
  explicit CountingArray(hipExtent extent, unsigned flags = 0)
      : values(extent.width * std::max<size_t>(extent.height, 1) * std::max<size_t>(extent.depth, 1)) {
    for (size_t index = 0; index < values.size(); ++index) values[index] = static_cast<T>(index + 1);
    const hipChannelFormatDesc format = hipCreateChannelDesc<T>();
    OK(hipMalloc3DArray(&array, &format, extent, flags));
    copy_whole(array, values.data());
  }
  CountingArray(const CountingArray&) = delete;
  ~CountingArray() { (void)hipFreeArray(array); }

  hipResourceDesc resource() const { return {hipResourceTypeArray, {.array = {array}}}; }
  std::vector<T> read() const {
    std::vector<T> now(values.size());
    copy_whole(array, now.data(), hipMemcpyDeviceToHost);
    return now;
  }

  std::vector<T> values;
  hipArray_t array = nullptr;
};

class OwnedTexture {
 public:
  explicit OwnedTexture(const hipResourceDesc& resource, const hipTextureDesc& sampling = {},
                        const hipResourceViewDesc* view = nullptr) {
    OK(hipCreateTextureObject(&object, &resource, &sampling, view));
  }
  OwnedTexture(const OwnedTexture&) = delete;
  ~OwnedTexture() { (void)hipDestroyTextureObject(object); }

  hipTextureObject_t object = nullptr;
};

#ifdef __HIP__
template <class T, class Function>
__global__ void keep_results(T* results, Function function) {
  results[threadIdx.x] = function(threadIdx.x);
}

template <class T, class Function>
std::vector<T> results_of(unsigned threads, Function function) {
  const DeviceArray<T> results(threads);
  (void)hipGetLastError();
  keep_results<<<1, threads>>>(results.data(), function);
  OK(hipGetLastError());
  return results.read();
}
#endif
