// What is refused, what the getters give back, and how long objects live.
#include <cmath>
#include <cstring>

#include "texture/textures.h"

namespace {

hipError_t attempt(const hipResourceDesc& resource, const hipTextureDesc& sampling = {},
                   const hipResourceViewDesc* view = nullptr) {
  hipTextureObject_t object = nullptr;
  const hipError_t status = hipCreateTextureObject(&object, &resource, &sampling, view);
  CHECK((status == hipSuccess) == (object != nullptr));
  OK(hipDestroyTextureObject(object));
  return status;
}

constexpr hipChannelFormatDesc kFloat = {32, 0, 0, 0, hipChannelFormatKindFloat};

}  // namespace

TEST_CASE("a GPU without texture units says so, and still holds arrays") {
  int device = 0;
  OK(hipGetDeviceCount(&device));
  if (has_images(--device)) SKIP("it has them");
  OK(hipSetDevice(device));
  const CountingArray<int> array({20000, 0, 0});
  const hipResourceDesc resource = array.resource();
  hipSurfaceObject_t surface = nullptr;
  CHECK(attempt(resource) == hipErrorNotSupported);
  CHECK(hipCreateSurfaceObject(&surface, &resource) == hipErrorNotSupported);
  CHECK(array.read() == array.values);
}

TEST_CASE("memory that cannot be a texture is refused") {
  on_each_device_with_images();
  const DeviceArray<char> memory(1024);
  const auto linear = [&](size_t offset, size_t bytes, hipChannelFormatDesc format = kFloat) {
    return attempt({hipResourceTypeLinear, {.linear = {memory.data() + offset, format, bytes}}});
  };
  OK(linear(256, 768));
  CHECK(linear(4, 4) == hipErrorInvalidChannelDescriptor);
  CHECK(linear(256, 772) == hipErrorInvalidChannelDescriptor);
  CHECK(linear(0, SIZE_MAX) == hipErrorInvalidChannelDescriptor);
  CHECK(linear(0, 12, {8, 8, 8, 0, hipChannelFormatKindUnsigned}) == hipErrorInvalidChannelDescriptor);
  const auto pitched = [&](size_t width, size_t height, size_t pitch) {
    return attempt({hipResourceTypePitch2D, {.pitch2D = {memory.data(), kFloat, width, height, pitch}}});
  };
  OK(pitched(64, 4, 256));
  CHECK(pitched(65, 1, 256) == hipErrorInvalidValue);
  CHECK(pitched(1, 5, 256) == hipErrorInvalidValue);
  CHECK(pitched(1, 1, 100) == hipErrorInvalidValue);
  CHECK(pitched(1, SIZE_MAX, 256) == hipErrorInvalidValue);

  hipArray_t array = nullptr;
  CHECK(hipMallocArray(&array, &kFloat, 16385, 1) == hipErrorInvalidValue);
  CHECK(hipMalloc3DArray(&array, &kFloat, {1, 1, 2049}, hipArrayLayered) == hipErrorInvalidValue);
  OK(hipMallocArray(&array, &kFloat, 16384, 1));
  OK(attempt({hipResourceTypeArray, {.array = {array}}}));
  OK(hipFreeArray(array));
  CHECK(attempt({hipResourceTypeArray, {.array = {array}}}) == hipErrorInvalidValue);
  CHECK(attempt({hipResourceTypeMipmappedArray}) == hipErrorInvalidValue);
}

TEST_CASE("a texture in a reservation needs only its start to be mapped and readable") {
  on_each_device_with_images();
  hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice}};
  OK(hipGetDevice(&properties.location.id));
  size_t half = 0;
  OK(hipMemGetAllocationGranularity(&half, &properties, hipMemAllocationGranularityMinimum));
  char* start = nullptr;
  OK(hipMemAddressReserve(reinterpret_cast<void**>(&start), 2 * half, 0, nullptr, 0));
  const auto map = [&](char* at) {
    hipMemGenericAllocationHandle_t memory = nullptr;
    OK(hipMemCreate(&memory, half, &properties, 0));
    OK(hipMemMap(at, half, 0, memory, 0));
    OK(hipMemRelease(memory));
  };
  const hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtRead};
  const hipResourceDesc linear = {hipResourceTypeLinear, {.linear = {start, kFloat, half + 4}}};
  const hipResourceDesc pitched = {hipResourceTypePitch2D, {.pitch2D = {start, kFloat, 1, half / 256 + 1, 256}}};

  map(start);
  CHECK(attempt(linear) == hipErrorInvalidChannelDescriptor);
  CHECK(attempt(pitched) == hipErrorInvalidValue);
  OK(hipMemSetAccess(start, half, &access, 1));
  OK(attempt(linear));
  OK(attempt(pitched));
  map(start + half);
  OK(hipMemSetAccess(start + half, half, &access, 1));
  OK(attempt(linear));
  OK(attempt(pitched));
  OK(hipMemUnmap(start, 2 * half));
  OK(hipMemAddressFree(start, 2 * half));
}

TEST_CASE("modes and views that the memory cannot have are refused") {
  const bool filters_volumes = on_each_device_with_images();
  const CountingArray<int> integers({4, 4, 3}, hipArrayLayered);
  const hipResourceDesc resource = integers.resource();
  CHECK(attempt(resource, {.filterMode = hipFilterModeLinear}) == hipErrorInvalidValue);
  CHECK(attempt(resource, {.filterMode = hipFilterModeLinear, .readMode = hipReadModeNormalizedFloat}) ==
        hipErrorInvalidValue);
  CHECK(attempt(resource, {.mipmapLevelBias = NAN}) == hipErrorInvalidValue);
  CHECK(attempt(resource, {.addressMode = {hipAddressModeBorder}, .borderColor = {0.5F}}) == hipErrorNotSupported);
  OK(attempt(resource, {.borderColor = {0.5F}}));
  hipTextureDesc garbage = {};
  std::memset(garbage.addressMode, 7, sizeof garbage.addressMode);
  CHECK(attempt(resource, garbage) == hipErrorInvalidValue);

  const auto viewed = [&](const hipResourceViewDesc& view) { return attempt(resource, {}, &view); };
  OK(viewed({.format = hipResViewFormatHalf2, .firstLayer = 2, .lastLayer = 2}));
  CHECK(viewed({.format = hipResViewFormatHalf4}) == hipErrorInvalidValue);
  CHECK(viewed({.format = hipResViewFormatUnsignedBlockCompressed1}) == hipErrorNotSupported);
  CHECK(viewed({.lastLayer = 3}) == hipErrorInvalidValue);
  CHECK(viewed({.firstMipmapLevel = 1}) == hipErrorInvalidValue);

  const CountingArray<float> volume({2, 2, 2});
  CHECK(attempt(volume.resource(), {.filterMode = hipFilterModeLinear}) ==
        (filters_volumes ? hipSuccess : hipErrorNotSupported));
}

TEST_CASE("either API's getters give back what the other was given") {
  on_each_device_with_images();
  const CountingArray<float> array({4, 4, 0});
  const HIP_RESOURCE_DESC resource = {HIP_RESOURCE_TYPE_ARRAY, {.array = {array.array}}};
  const HIP_TEXTURE_DESC sampling = {.addressMode = {HIP_TR_ADDRESS_MODE_MIRROR},
                                     .flags = HIP_TRSF_NORMALIZED_COORDINATES};
  const HIP_RESOURCE_VIEW_DESC view = {HIP_RES_VIEW_FORMAT_SINT_1X32, 4, 4};
  hipTextureObject_t object = nullptr;
  OK(hipTexObjectCreate(&object, &resource, &sampling, &view));
  hipResourceDesc memory = {};
  hipTextureDesc modes = {};
  hipResourceViewDesc part = {};
  OK(hipGetTextureObjectResourceDesc(&memory, object));
  OK(hipGetTextureObjectTextureDesc(&modes, object));
  OK(hipGetTextureObjectResourceViewDesc(&part, object));
  CHECK(memory.res.array.array == array.array);
  CHECK((modes.normalizedCoords && modes.readMode == hipReadModeNormalizedFloat &&
         modes.addressMode[0] == hipAddressModeMirror));
  CHECK((part.format == hipResViewFormatSignedInt1 && part.height == 4));
  HIP_RESOURCE_VIEW_DESC driver_view = {};
  OK(hipTexObjectGetResourceViewDesc(&driver_view, object));
  CHECK(driver_view.format == view.format);
  OK(hipTexObjectDestroy(object));

  const DeviceArray<short> linear(32);
  const OwnedTexture texture({hipResourceTypeLinear, {.linear = {linear.data(), hipCreateChannelDesc<short2>(), 64}}},
                             {.normalizedCoords = 1});
  HIP_RESOURCE_DESC driver_memory = {};
  HIP_TEXTURE_DESC driver_modes = {};
  OK(hipTexObjectGetResourceDesc(&driver_memory, texture.object));
  OK(hipTexObjectGetTextureDesc(&driver_modes, texture.object));
  CHECK((driver_memory.res.linear.format == HIP_AD_FORMAT_SIGNED_INT16 && driver_memory.res.linear.numChannels == 2));
  CHECK(driver_modes.flags == (HIP_TRSF_NORMALIZED_COORDINATES | HIP_TRSF_READ_AS_INTEGER));
}

TEST_CASE("an object is destroyed once, by its own call or by a reset") {
  on_each_device_with_images();
  hipResourceDesc resource = {hipResourceTypeArray};
  OK(hipMallocArray(&resource.res.array.array, &kFloat, 4, 4));
  const hipTextureDesc sampling = {};
  hipTextureObject_t texture = nullptr;
  hipSurfaceObject_t surface = nullptr;
  OK(hipCreateTextureObject(&texture, &resource, &sampling, nullptr));
  OK(hipCreateSurfaceObject(&surface, &resource));
  CHECK(hipFree(texture) == hipErrorInvalidValue);
  CHECK(hipDestroyTextureObject(reinterpret_cast<hipTextureObject_t>(surface)) == hipErrorInvalidValue);
  OK(hipDestroySurfaceObject(surface));
  CHECK(hipDestroySurfaceObject(surface) == hipErrorInvalidValue);
  OK(hipDeviceReset());
  CHECK(hipGetTextureObjectResourceDesc(&resource, texture) == hipErrorInvalidValue);
  CHECK(hipDestroyTextureObject(texture) == hipErrorInvalidValue);
}
