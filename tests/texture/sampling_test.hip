// Every shape, format and mode against the model, with seeded choices.
#include <hip/hip_runtime.h>

#include <bit>
#include <cstring>
#include <random>

#include "support/machine.h"
#include "texture/model.h"
#include "texture/textures.h"

namespace {

enum Shape { kLine, kPlane, kVolume, kLines, kPlanes, kCube, kCubes, kShapes };
enum Read { kPlain, kAtLevel, kByGradients };

struct Query {
  float x, y, z;
  int layer;
  float level;
  float4 dx, dy;
};

// Every channel comes back as its 32 bits.
__device__ uint4 sample(hipTextureObject_t t, Shape shape, Read read, Query q) {
  const float2 dx = {q.dx.x, q.dx.y}, dy = {q.dy.x, q.dy.y};
#define READ(name, dx, dy, ...)                                  \
  read == kPlain     ? name<uint4>(t, __VA_ARGS__)               \
  : read == kAtLevel ? name##Lod<uint4>(t, __VA_ARGS__, q.level) \
                     : name##Grad<uint4>(t, __VA_ARGS__, dx, dy)
  if (shape == kLine) return READ(tex1D, dx.x, dy.x, q.x);
  if (shape == kPlane) return READ(tex2D, dx, dy, q.x, q.y);
  if (shape == kVolume) return READ(tex3D, q.dx, q.dy, q.x, q.y, q.z);
  if (shape == kLines) return READ(tex1DLayered, dx.x, dy.x, q.x, q.layer);
  if (shape == kPlanes) return READ(tex2DLayered, dx, dy, q.x, q.y, q.layer);
  if (shape == kCube) return READ(texCubemap, q.dx, q.dy, q.x, q.y, q.z);
  return READ(texCubemapLayered, q.dx, q.dy, q.x, q.y, q.z, q.layer);
#undef READ
}

// OpenGL's table of faces.
Point on_cube(double x, double y, double z) {
  const Point sizes = {std::abs(x), std::abs(y), std::abs(z)};
  const auto axis = std::ranges::max_element(sizes) - sizes.begin();
  const auto face = 2 * axis + (Point{x, y, z}[axis] < 0);
  const double s[] = {-z, z, x, x, x, -x}, t[] = {-y, -y, z, -z, -y, -y};
  return {(s[face] / sizes[axis] + 1) / 2, (t[face] / sizes[axis] + 1) / 2, static_cast<double>(face)};
}

class RandomTexture {
 public:
  RandomTexture(unsigned seed, bool is_complete) : random_(seed), shape(Shape(seed % kShapes)) {
    read = is_complete ? Read(seed / kShapes % 3) : kPlain;
    model_.axes = shape == kVolume ? 3 : shape == kLine || shape == kLines ? 1 : 2;
    choose_format();
    choose_modes(is_complete || shape != kVolume);
    allocate();
    OK(hipCreateTextureObject(&object, &resource_, &model_.modes, nullptr));
    if (!is_cube()) return;
    model_.modes.normalizedCoords = 1;
    std::ranges::fill(model_.modes.addressMode, hipAddressModeClamp);
  }
  RandomTexture(const RandomTexture&) = delete;
  ~RandomTexture() {
    (void)hipDestroyTextureObject(object);
    (void)(read == kPlain ? hipFreeArray(resource_.res.array.array)
                          : hipFreeMipmappedArray(resource_.res.mipmap.mipmap));
  }

  Query query() {
    const auto along = [&](int axis) {
      return is_cube() ? between(-1, 1)
                       : between(-1.5, 2.5) * static_cast<float>(model_.modes.normalizedCoords ? 1 : length(axis));
    };
    const float reach = std::exp2(between(-7, 0));
    const auto slope = [&] {
      return float4{between(-reach, reach), between(-reach, reach), between(-reach, reach), 0};
    };
    return {along(0),       along(1), along(2), below(is_cube() ? length(2) / 6 : length(2)),
            between(-1, 5), slope(),  slope()};
  }

  // False if the model cannot tell.
  bool check(const Query& q, uint4 bits) {
    model_.met_tie = false;
    const Point at = point(q, {}, 0);
    const double lod = read == kAtLevel ? q.level : std::log2(std::max(speed(q, q.dx), speed(q, q.dy)));
    const Colour expected = read == kPlain ? model_.in_level(0, at) : model_.sample(at, lod);
    if (model_.met_tie) return false;
    const bool blends =
        model_.modes.filterMode == hipFilterModeLinear || model_.modes.mipmapFilterMode == hipFilterModeLinear;
    for (int channel = 0; channel < channels_; ++channel) {
      const unsigned word = (&bits.x)[channel];
      const double got = gives_floats() ? std::bit_cast<float>(word)
                         : is_signed()  ? static_cast<int>(word)
                                        : static_cast<double>(word);
      if (std::abs(got - expected[channel]) <= (blends ? 4.0 / 256 : 1e-6)) continue;
      FAIL("channel " << channel << " at " << q.x << ", " << q.y << ", " << q.z << ", layer " << q.layer << ", level "
                      << lod << " is " << got << " and not " << expected[channel]);
    }
    return true;
  }

 private:
  std::mt19937 random_;

 public:
  const Shape shape;
  Read read = kPlain;
  hipTextureObject_t object = nullptr;

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  float between(float low, float high) { return low + (high - low) * static_cast<float>(random_() >> 8) / (1 << 24); }
  int length(int axis) const { return model_.levels[0].lengths[axis]; }
  bool is_cube() const { return shape >= kCube; }
  bool is_signed() const { return format_.f == hipChannelFormatKindSigned; }
  bool gives_floats() const {
    return format_.f == hipChannelFormatKindFloat || model_.modes.readMode == hipReadModeNormalizedFloat;
  }

  Point point(const Query& q, float4 change, double step) const {
    Point at = {q.x + step * change.x, q.y + step * change.y, q.z + step * change.z};
    if (is_cube()) at = on_cube(at[0], at[1], at[2]);
    if (shape != kVolume) at[2] = is_cube() ? at[2] + 6 * q.layer : q.layer;
    return at;
  }

  // In texels of the first level.
  double speed(const Query& q, float4 change) const {
    constexpr double kStep = 1e-7;
    double squares = 0;
    for (int axis = 0; axis < model_.axes; ++axis)
      squares += std::pow((point(q, change, kStep)[axis] - point(q, change, 0)[axis]) / kStep * length(axis), 2);
    return std::sqrt(squares);
  }

  void choose_format() {
    const auto kind = static_cast<hipChannelFormatKind>(below(3));
    const int bits = kind == hipChannelFormatKindFloat ? 16 << below(2) : 8 << below(3);
    channels_ = 1 << below(3);
    format_ = {bits, channels_ > 1 ? bits : 0, channels_ > 2 ? bits : 0, channels_ > 2 ? bits : 0, kind};
    const bool normalises = kind != hipChannelFormatKindFloat && bits < 32 && below(3) != 0;
    model_.modes.readMode = normalises ? hipReadModeNormalizedFloat : hipReadModeElementType;
    model_.modes.sRGB = normalises && !is_signed() && bits == 8 && channels_ == 4;
  }

  void choose_modes(bool may_blend) {
    hipTextureDesc& modes = model_.modes;
    for (hipTextureAddressMode& mode : modes.addressMode) mode = static_cast<hipTextureAddressMode>(below(4));
    // Before a read by gradients, the device library moves a point to the corner of its texel in the first level.
    if (read == kByGradients && !gives_floats()) read = kAtLevel;
    modes.filterMode = hipTextureFilterMode(gives_floats() && may_blend && (read == kByGradients || below(2)));
    modes.normalizedCoords = read != kPlain || below(2);
    if (read == kPlain) return;
    modes.mipmapFilterMode = hipTextureFilterMode(gives_floats() && below(2));
    modes.mipmapLevelBias = static_cast<float>(below(9) - 4) / 4;
    modes.minMipmapLevelClamp = static_cast<float>(below(4)) / 4;
    modes.maxMipmapLevelClamp = static_cast<float>(4 + below(16)) / 4;
  }

  void allocate() {
    const size_t width = 1 + below(is_cube() ? 20 : 150), side = 1 + below(12), layers = 1 + below(5);
    const hipExtent extents[] = {
        {width, 0, 0},         {width, side, 0},  {width, side, layers},     {width, 0, layers},
        {width, side, layers}, {width, width, 6}, {width, width, 6 * layers}};
    const unsigned flags =
        (shape >= kLines && shape != kCube ? hipArrayLayered : 0) | (is_cube() ? hipArrayCubemap : 0);
    if (read == kPlain) {
      OK(hipMalloc3DArray(&resource_.res.array.array, &format_, extents[shape], flags));
      return fill(resource_.res.array.array);
    }
    const int levels = 1 + below(std::bit_width(width));
    resource_.resType = hipResourceTypeMipmappedArray;
    OK(hipMallocMipmappedArray(&resource_.res.mipmap.mipmap, &format_, extents[shape], levels, flags));
    for (int level = 0; level < levels; ++level) {
      hipArray_t array = nullptr;
      OK(hipGetMipmappedArrayLevel(&array, resource_.res.mipmap.mipmap, level));
      fill(array);
    }
  }

  void fill(hipArray_t array) {
    hipExtent extent = {};
    OK(hipArrayGetInfo(nullptr, &extent, nullptr, array));
    const auto counted = [](size_t length) { return std::max(static_cast<int>(length), 1); };
    ModelLevel level = {{counted(extent.width), counted(extent.height), counted(extent.depth)}, {}};
    level.texels.resize(extent.width * level.lengths[1] * level.lengths[2]);
    const size_t size = format_.x / 8;
    std::vector<char> bytes(level.texels.size() * channels_ * size);
    for (size_t index = 0; index < bytes.size() / size; ++index) {
      const auto [bits, value] = random_channel(index % channels_ == 3);
      std::memcpy(&bytes[index * size], &bits, size);
      level.texels[index / channels_][index % channels_] = value;
    }
    copy_whole(array, bytes.data());
    model_.levels.push_back(level);
  }

  std::pair<uint32_t, double> random_channel(bool is_alpha) {
    if (format_.f == hipChannelFormatKindFloat) {
      const float value = static_cast<float>(below(2049) - 1024) / 1024;
      return {format_.x == 32 ? std::bit_cast<uint32_t>(value) : std::bit_cast<uint16_t>(static_cast<_Float16>(value)),
              value};
    }
    const uint32_t bits = static_cast<uint32_t>(random_()) >> (32 - format_.x);
    const double range = std::exp2(format_.x), whole = is_signed() && bits >= range / 2 ? bits - range : bits;
    if (!gives_floats()) return {bits, whole};
    const double fraction = std::max(whole / (range / (is_signed() ? 2 : 1) - 1), -1.0);
    if (!model_.modes.sRGB || is_alpha) return {bits, fraction};
    return {bits, fraction <= 0.04045 ? fraction / 12.92 : std::pow((fraction + 0.055) / 1.055, 2.4)};
  }

  Model model_;
  hipChannelFormatDesc format_ = {};
  int channels_ = 1;
  hipResourceDesc resource_ = {};
};

}  // namespace

TEST_CASE("random textures are sampled as the model says") {
  needs_machine("atomics");  // on gfx90a, the kernel's reads of mipmaps would print that they are refused
  const bool is_complete = on_each_device_with_images();
  constexpr unsigned kSeeds = 420, kQueries = 100;
  const HostArray<int> memory(kQueries * sizeof(Query) / sizeof(int));
  auto* queries = reinterpret_cast<Query*>(memory.data());
  unsigned checked = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    RandomTexture texture(seed, is_complete);
    std::generate_n(queries, kQueries, [&] { return texture.query(); });
    const auto results =
        results_of<uint4>(kQueries, [=, object = texture.object, shape = texture.shape, read = texture.read]
                          __device__(unsigned thread) { return sample(object, shape, read, queries[thread]); });
    CAPTURE(seed, texture.shape, texture.read);
    for (unsigned index = 0; index < kQueries; ++index) checked += texture.check(queries[index], results[index]);
  }
  CHECK(checked > kSeeds * kQueries * 9 / 10);
}
