// Texture objects over each kind of memory, their views, and surfaces.
#include <hip/hip_runtime.h>

#include <numeric>

#include "texture/textures.h"

namespace {

class OwnedSurface {
 public:
  explicit OwnedSurface(hipArray_t array) {
    const hipResourceDesc resource = {hipResourceTypeArray, {.array = {array}}};
    OK(hipCreateSurfaceObject(&object, &resource));
  }
  OwnedSurface(const OwnedSurface&) = delete;
  ~OwnedSurface() { (void)hipDestroySurfaceObject(object); }

  hipSurfaceObject_t object = nullptr;
};

using Floats = std::vector<float>;

}  // namespace

TEST_CASE("linear memory is fetched by element, and is zeros outside") {
  on_each_device_with_images();
  const HostArray<short> memory(128);
  std::iota(memory.data(), memory.data() + 128, -3);
  const OwnedTexture texture(
      {hipResourceTypeLinear, {.linear = {memory.data(), hipCreateChannelDesc<short2>(), 3 * sizeof(short2)}}});
  const auto fetched =
      results_of<int>(5, [t = texture.object] __device__(int x) { return tex1Dfetch<short2>(t, x - 1).y; });
  CHECK(fetched == std::vector{0, -2, 0, 2, 0});
}

TEST_CASE("pitched memory is sampled with the program's own pitch") {
  on_each_device_with_images();
  constexpr size_t kPitch = 192;
  const HostArray<float> memory(3 * kPitch);
  std::iota(memory.data(), memory.data() + 3 * kPitch, 0);
  const OwnedTexture texture(
      {hipResourceTypePitch2D, {.pitch2D = {memory.data(), hipCreateChannelDesc<float>(), 5, 3, kPitch * 4}}});
  const auto fetched =
      results_of<float>(4, [t = texture.object] __device__(float y) { return tex2D<float>(t, 3 * y, y); });
  CHECK(fetched == Floats{0, kPitch + 3, 2 * kPitch + 4, 2 * kPitch + 4});
}

TEST_CASE("the lanes of a wave may read different textures, with different borders") {
  on_each_device_with_images();
  const CountingArray<float> array({4, 0, 0});
  const OwnedTexture clear(array.resource(), {.addressMode = {hipAddressModeBorder}});
  const OwnedTexture white(array.resource(), {.addressMode = {hipAddressModeBorder}, .borderColor = {1, 1, 1, 1}});
  const auto fetched = results_of<float>(4, [a = clear.object, b = white.object] __device__(int x) {
    return tex1D<float>(x % 2 ? a : b, static_cast<float>(x + 2));
  });
  CHECK(fetched == Floats{3, 4, 1, 0});
}

TEST_CASE("a gather gives one channel of the four texels that a linear filter would blend") {
  if (!on_each_device_with_images()) return;
  std::vector<uchar2> texels = {{1, 11}, {2, 12}, {3, 13}, {4, 14}};
  const hipChannelFormatDesc format = hipCreateChannelDesc<uchar2>();
  hipArray_t array = nullptr;
  OK(hipMallocArray(&array, &format, 2, 2, hipArrayTextureGather));
  copy_whole(array, texels.data());
  const OwnedTexture texture({hipResourceTypeArray, {.array = {array}}},
                             {.filterMode = hipFilterModeLinear, .readMode = hipReadModeNormalizedFloat});
  const auto fetched = results_of<int>(8, [t = texture.object] __device__(int index) {
    const float4 four = tex2Dgather<float4>(t, 1, 1, index / 4);
    return __float2int_rn((&four.x)[index % 4] * 255);
  });
  CHECK(fetched == std::vector{3, 4, 2, 1, 13, 14, 12, 11});
  OK(hipFreeArray(array));
}

TEST_CASE("a view chooses the format and the layers") {
  on_each_device_with_images();
  const CountingArray<unsigned> array({3, 2, 5}, hipArrayLayered);
  const hipResourceViewDesc view = {
      .format = hipResViewFormatUnsignedShort2, .width = 3, .height = 2, .depth = 5, .firstLayer = 2, .lastLayer = 3};
  const OwnedTexture texture(array.resource(), {}, &view);
  const auto fetched = results_of<int>(3, [t = texture.object] __device__(int layer) {
    const ushort2 texel = tex2DLayered<ushort2>(t, 1, 1, layer);
    return texel.x + 1000 * texel.y;
  });
  CHECK(fetched == std::vector{17, 23, 23});
}

TEST_CASE("kernels make each level from the one before, and a view chooses among them") {
  const bool samples_levels = on_each_device_with_images();
  const size_t layers = GENERATE(0, 2);
  const hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  hipResourceDesc whole = {hipResourceTypeMipmappedArray};
  hipMipmappedArray_t& mipmap = whole.res.mipmap.mipmap;
  OK(hipMallocMipmappedArray(&mipmap, &format, {8, 8, layers}, 4, layers ? hipArrayLayered : 0));
  std::array<hipArray_t, 4> levels = {};
  for (unsigned level = 0; level < 4; ++level) OK(hipGetMipmappedArrayLevel(&levels[level], mipmap, level));
  Floats first(128);
  std::iota(first.begin(), first.end(), 0);
  copy_whole(levels[0], first.data());

  const int layer = layers ? 1 : 0;
  for (int level = 1, side = 4; level < 4; ++level, side /= 2) {
    const OwnedTexture larger({hipResourceTypeArray, {.array = {levels[level - 1]}}},
                              {.filterMode = hipFilterModeLinear});
    const OwnedSurface smaller(levels[level]);
    results_of<int>(side * side, [=, from = larger.object, to = smaller.object] __device__(int index) {
      const int x = index % side, y = index / side;
      const float u = static_cast<float>(2 * x + 1), v = static_cast<float>(2 * y + 1);
      layer ? surf2DLayeredwrite(tex2DLayered<float>(from, u, v, layer), to, 4 * x, y, layer)
            : surf2Dwrite(tex2D<float>(from, u, v), to, 4 * x, y);
      return 0;
    });
  }
  Floats last(2);
  copy_whole(levels[3], last.data(), hipMemcpyDeviceToHost);
  const float start = layers ? 64 : 0;
  CHECK(last[layer] == start + 31.5F);

  if (samples_levels) {
    const hipResourceViewDesc view = {.firstMipmapLevel = 1, .lastMipmapLevel = 2};
    const OwnedTexture texture(whole, {.normalizedCoords = 1}, &view);
    const auto fetched = results_of<float>(3, [=, t = texture.object] __device__(float level) {
      return layer ? tex2DLayeredLod<float>(t, 0, 0, layer, level) : tex2DLod<float>(t, 0, 0, level);
    });
    CHECK(fetched == Floats{start + 4.5F, start + 13.5F, start + 13.5F});
  }
  OK(hipFreeMipmappedArray(mipmap));
}

TEST_CASE("surfaces of every shape are read and written where their coordinates say") {
  on_each_device_with_images();
  const int shape = GENERATE(0, 1, 2, 3, 4, 5, 6);
  constexpr hipExtent kExtents[] = {{7, 0, 0}, {7, 3, 0}, {7, 3, 2}, {7, 0, 4}, {7, 3, 4}, {3, 3, 6}, {3, 3, 12}};
  constexpr unsigned kFlags[] = {
      0, 0, 0, hipArrayLayered, hipArrayLayered, hipArrayCubemap, hipArrayCubemap | hipArrayLayered};
  CountingArray<short> array(kExtents[shape], kFlags[shape] | hipArraySurfaceLoadStore);
  const OwnedSurface surface(array.array);
  const int width = static_cast<int>(kExtents[shape].width),
            height = std::max(static_cast<int>(kExtents[shape].height), 1);
  const auto before = results_of<short>(array.values.size(), [=, s = surface.object] __device__(int index) {
    const int x = index % width * 2, y = index / width % height, z = index / width / height;
    const auto written = static_cast<short>(-index);
    short read = 0;
#define SWAP(name, ...) name##read(&read, s, __VA_ARGS__), name##write(written, s, __VA_ARGS__)
    if (shape == 0) SWAP(surf1D, x);
    if (shape == 1) SWAP(surf2D, x, y);
    if (shape == 2) SWAP(surf3D, x, y, z);
    if (shape == 3) SWAP(surf1DLayered, x, z);
    if (shape == 4) SWAP(surf2DLayered, x, y, z);
    if (shape == 5) SWAP(surfCubemap, x, y, z);
    if (shape == 6 && index % 2 == 0) SWAP(surfCubemapLayered, x, y, z % 6, z / 6);
    if (shape == 6 && index % 2 != 0) SWAP(surfCubemapLayered, x, y, z, hipBoundaryModeTrap);
#undef SWAP
    return read;
  });
  CAPTURE(shape);
  CHECK(before == array.values);
  for (short& value : array.values) value = static_cast<short>(1 - value);
  CHECK(array.read() == array.values);
}

TEST_CASE("outside a surface, the boundary mode decides") {
  on_each_device_with_images();
  const CountingArray<int> array({2, 2, 0});
  const OwnedSurface surface(array.array);
  const auto read = results_of<int>(4, [s = surface.object] __device__(int index) {
    surf2Dwrite(9, s, 8, index);
    return surf2Dread<int>(s, index % 2 ? 8 : -4, 5, index < 2 ? hipBoundaryModeZero : hipBoundaryModeClamp);
  });
  CHECK(read == std::vector{0, 0, 3, 4});
  CHECK(array.read() == array.values);
}
