// Mipmapped arrays as storage: their levels' shapes, copies, and lifetimes.
#include <array>
#include <cstddef>

#include "memory/bytes.h"

namespace {

constexpr hipChannelFormatDesc kOneByte = {8, 0, 0, 0, hipChannelFormatKindUnsigned};

hipArray_t level_of(hipMipmappedArray_t mipmap, unsigned level) {
  hipArray_t array = nullptr;
  OK(hipGetMipmappedArrayLevel(&array, mipmap, level));
  return array;
}

using Shape = std::array<size_t, 3>;
Shape shape_of(hipArray_t array) {
  hipExtent extent = {};
  OK(hipArrayGetInfo(nullptr, &extent, nullptr, array));
  return {extent.width, extent.height, extent.depth};
}

}  // namespace

TEST_CASE("each level of a mipmapped array is half the last, down to one element, and layers stay") {
  hipMipmappedArray_t mipmap = nullptr;
  hipArray_t array = nullptr;
  CHECK(hipMallocMipmappedArray(&mipmap, &kOneByte, {21, 4, 6}, 6) == hipErrorInvalidValue);
  OK(hipMallocMipmappedArray(&mipmap, &kOneByte, {21, 4, 6}, 5));
  CHECK(shape_of(level_of(mipmap, 1)) == Shape{10, 2, 3});
  CHECK(shape_of(level_of(mipmap, 4)) == Shape{1, 1, 1});
  CHECK(hipGetMipmappedArrayLevel(&array, mipmap, 5) == hipErrorInvalidValue);
  CHECK(mipmap->max_mipmap_level == 4);
  OK(hipFreeMipmappedArray(mipmap));

  HIP_ARRAY3D_DESCRIPTOR layers = {8, 0, 40, HIP_AD_FORMAT_FLOAT, 2, hipArrayLayered};
  CHECK(hipMipmappedArrayCreate(&mipmap, &layers, 5) == hipErrorInvalidValue);
  OK(hipMipmappedArrayCreate(&mipmap, &layers, 4));
  OK(hipMipmappedArrayGetLevel(&array, mipmap, 3));
  CHECK(shape_of(array) == Shape{1, 0, 40});
  CHECK(hipMipmappedArrayGetLevel(&array, mipmap, 4) == hipErrorInvalidValue);
  hipArrayMemoryRequirements needs = {};
  OK(hipMipmappedArrayGetMemoryRequirements(&needs, mipmap, 0));
  CHECK(needs.size >= 40 * sizeof(float) * 2 * (8 + 4 + 2 + 1));
  OK(hipMipmappedArrayDestroy(mipmap));
}

TEST_CASE("a level keeps its contents when its handle is freed, and goes with its mipmapped array") {
  const size_t before = warm_up();
  hipMipmappedArray_t mipmap = nullptr;
  OK(hipMallocMipmappedArray(&mipmap, &kOneByte, {64, 64, 0}, 3));
  for (const unsigned level : {0, 1, 2}) {
    const size_t side = 64 >> level;
    const Bytes written = pattern(side * side, level);
    OK(hipMemcpy2DToArray(level_of(mipmap, level), 0, 0, written.data(), side, side, side, hipMemcpyDefault));
  }
  OK(hipFreeArray(level_of(mipmap, 1)));
  for (const unsigned level : {0, 1, 2}) {
    const size_t side = 64 >> level;
    Bytes read(side * side);
    OK(hipMemcpy2DFromArray(read.data(), side, level_of(mipmap, level), 0, 0, side, side, hipMemcpyDefault));
    SAME(read, pattern(side * side, level));
  }

  hipArray_t array = level_of(mipmap, 2);
  OK(hipFreeMipmappedArray(mipmap));
  hipChannelFormatDesc format = {};
  CHECK(hipGetChannelDesc(&format, array) == hipErrorInvalidHandle);
  CHECK(hipGetMipmappedArrayLevel(&array, mipmap, 0) == hipErrorInvalidHandle);
  CHECK(hipFreeMipmappedArray(mipmap) == hipErrorInvalidValue);
  CHECK(free_bytes() == before);
}

TEST_CASE("a bad mipmapped array is refused, and a reset frees a good one") {
  hipMipmappedArray_t mipmap = nullptr;
  CHECK(hipMallocMipmappedArray(nullptr, &kOneByte, {8, 8, 0}, 1) == hipErrorInvalidValue);
  CHECK(hipMallocMipmappedArray(&mipmap, nullptr, {8, 8, 0}, 1) == hipErrorInvalidValue);
  CHECK(hipMallocMipmappedArray(&mipmap, &kOneByte, {0, 8, 0}, 1) == hipErrorInvalidValue);
  CHECK(hipMallocMipmappedArray(&mipmap, &kOneByte, {kGiB, kGiB, 0}, 2) == error_for_huge_array());
  CHECK(hipFreeMipmappedArray(nullptr) == hipErrorInvalidValue);
  OK(hipMallocMipmappedArray(&mipmap, &kOneByte, {8, 8, 0}, 0));
  OK(hipDeviceReset());
  CHECK(hipFreeMipmappedArray(mipmap) == hipErrorInvalidValue);
}
