// The functions that read textures, through objects and through references.
#pragma once

#include <hip/device/images.h>

namespace __coxa {

#define __COXA_SAMPLERS(shape, Point, Slope)                                   \
  __COXA_IMAGE_FUNCTION(Floats4, sample_##shape, Descriptor, Point)            \
  __COXA_IMAGE_FUNCTION(Floats4, sample_lod_##shape, Descriptor, Point, float) \
  __COXA_IMAGE_FUNCTION(Floats4, sample_grad_##shape, Descriptor, Point, Slope, Slope)
__COXA_SAMPLERS(1D, float, float)
__COXA_SAMPLERS(2D, Floats2, Floats2)
__COXA_SAMPLERS(3D, Floats4, Floats4)
__COXA_SAMPLERS(1Da, Floats2, float)
__COXA_SAMPLERS(2Da, Floats4, Floats2)
#undef __COXA_SAMPLERS
__COXA_IMAGE_FUNCTION(Floats4, load_1Db, int)
__COXA_IMAGE_FUNCTION(Floats4, gather4r_2D, Descriptor, Floats2)
__COXA_IMAGE_FUNCTION(Floats4, gather4g_2D, Descriptor, Floats2)
__COXA_IMAGE_FUNCTION(Floats4, gather4b_2D, Descriptor, Floats2)
__COXA_IMAGE_FUNCTION(Floats4, gather4a_2D, Descriptor, Floats2)

__COXA_DEVICE Floats4 image_gather(Descriptor image, Descriptor sampler, Floats2 point, int channel) {
  return channel == 1   ? image_gather4g_2D(image, sampler, point)
         : channel == 2 ? image_gather4b_2D(image, sampler, point)
         : channel == 3 ? image_gather4a_2D(image, sampler, point)
                        : image_gather4r_2D(image, sampler, point);
}

__COXA_DEVICE float native(float slope) { return slope; }
__COXA_DEVICE Floats2 native(float2 slope) { return Floats2{slope.x, slope.y}; }
__COXA_DEVICE Floats4 native(float4 slope) { return Floats4{slope.x, slope.y, slope.z, 0}; }

// Where a direction meets a cube, whose faces are six layers in the order +x, -x, +y, -y, +z, -z.
struct CubeFace {
  __COXA_DEVICE CubeFace(float x, float y, float z, int layer = 0) {
    const float across = __builtin_fabsf(x), up = __builtin_fabsf(y), deep = __builtin_fabsf(z);
    face = deep >= across && deep >= up ? 4 + (z < 0) : up >= across ? 2 + (y < 0) : x < 0;
    seen = turned(Floats4{x, y, z, 0});
    point = Floats4{(seen[0] / seen[2] + 1) / 2, (seen[1] / seen[2] + 1) / 2, float(6 * layer + face), 0};
  }
  // Along the face's two axes, and toward it.
  __COXA_DEVICE Floats4 turned(Floats4 v) const {
    const float sign = face % 2 ? -1 : 1;
    return face < 2   ? Floats4{-sign * v[2], -v[1], sign * v[0], 0}
           : face < 4 ? Floats4{v[0], sign * v[2], sign * v[1], 0}
                      : Floats4{sign * v[0], -v[1], sign * v[2], 0};
  }
  // How the point moves as the direction does.
  __COXA_DEVICE Floats2 slope(float4 change) const {
    const Floats4 v = turned(native(change)), moved = (v - seen * (v[2] / seen[2])) / (2 * seen[2]);
    return Floats2{moved[0], moved[1]};
  }

  int face;
  Floats4 seen, point;
};

// The base of texture<>, and what a fetch through it yields.
template <class T, bool normalized>
struct Reference;

template <class T, bool normalized>
struct Fetched {
  using type = typename __hip_internal::conditional<normalized, float, T>::type;
  using four = HIP_vector_type<type, 4>;
};
template <class T, unsigned n, bool normalized>
struct Fetched<HIP_vector_type<T, n>, normalized> {
  using type = HIP_vector_type<typename Fetched<T, normalized>::type, n>;
  using four = typename Fetched<T, normalized>::four;
};

}  // namespace __coxa

// gfx90a samples the first level alone.
#ifdef __gfx90a__
#define __COXA_WITH_LEVELS(name, ...) __coxa::refuse_image_access(#name)
#else
#define __COXA_WITH_LEVELS __COXA_WITH_IMAGES
#endif

#define __COXA_TEXTURE_READ(name, result, parameters, arguments, ...)                                               \
  template <class T>                                                                                                \
  __COXA_DEVICE T name(hipTextureObject_t object, __COXA_SPREAD parameters) {                                       \
    __coxa::mention(object, __COXA_SPREAD arguments);                                                               \
    return __coxa::Channels<T>::get(__VA_ARGS__);                                                                   \
  }                                                                                                                 \
  template <class T>                                                                                                \
  __COXA_DEVICE void name(T* texel, hipTextureObject_t object, __COXA_SPREAD parameters) {                          \
    *texel = name<T>(object, __COXA_SPREAD arguments);                                                              \
  }                                                                                                                 \
  template <class T, bool normalized>                                                                               \
  __COXA_DEVICE typename __coxa::Fetched<T, normalized>::result name(                                               \
      const __coxa::Reference<T, normalized>& reference, __COXA_SPREAD parameters) {                                \
    return name<typename __coxa::Fetched<T, normalized>::result>(reference.textureObject, __COXA_SPREAD arguments); \
  }
#define __COXA_SAMPLE(how, ...) __coxa::image_##how(__coxa::image_of(object), __coxa::sampler_of(object), __VA_ARGS__)

// A plain read, one at a level, and one with the gradients that choose the level.
#define __COXA_TEXTURE_READS(name, shape, parameters, arguments, Slope, slope, point)                              \
  __COXA_TEXTURE_READ(name, type, parameters, arguments,                                                           \
                      __COXA_WITH_IMAGES(name, __COXA_SAMPLE(sample_##shape, point)))                              \
  __COXA_TEXTURE_READ(name##Lod, type, (__COXA_SPREAD parameters, float level), (__COXA_SPREAD arguments, level),  \
                      __COXA_WITH_LEVELS(name##Lod, __COXA_SAMPLE(sample_lod_##shape, point, level)))              \
  __COXA_TEXTURE_READ(                                                                                             \
      name##Grad, type, (__COXA_SPREAD parameters, Slope dPdx, Slope dPdy), (__COXA_SPREAD arguments, dPdx, dPdy), \
      __COXA_WITH_LEVELS(name##Grad, __COXA_SAMPLE(sample_grad_##shape, point, slope(dPdx), slope(dPdy))))

__COXA_TEXTURE_READS(tex1D, 1D, (float x), (x), float, __coxa::native, x)
__COXA_TEXTURE_READS(tex2D, 2D, (float x, float y), (x, y), float2, __coxa::native, (__coxa::Floats2{x, y}))
__COXA_TEXTURE_READS(tex3D, 3D, (float x, float y, float z), (x, y, z), float4, __coxa::native,
                     (__coxa::Floats4{x, y, z, 0}))
__COXA_TEXTURE_READS(tex1DLayered, 1Da, (float x, int layer), (x, layer), float, __coxa::native,
                     (__coxa::Floats2{x, float(layer)}))
__COXA_TEXTURE_READS(tex2DLayered, 2Da, (float x, float y, int layer), (x, y, layer), float2, __coxa::native,
                     (__coxa::Floats4{x, y, float(layer), 0}))
__COXA_TEXTURE_READS(texCubemap, 2Da, (float x, float y, float z), (x, y, z), float4, __coxa::CubeFace(x, y, z).slope,
                     __coxa::CubeFace(x, y, z).point)
__COXA_TEXTURE_READS(texCubemapLayered, 2Da, (float x, float y, float z, int layer), (x, y, z, layer), float4,
                     __coxa::CubeFace(x, y, z).slope, __coxa::CubeFace(x, y, z, layer).point)
__COXA_TEXTURE_READ(tex1Dfetch, type, (int x), (x),
                    __COXA_WITH_IMAGES(tex1Dfetch, __coxa::image_load_1Db(__coxa::image_of(object), x)))
__COXA_TEXTURE_READ(tex2Dgather, four, (float x, float y, int channel = 0), (x, y, channel),
                    __COXA_WITH_LEVELS(tex2Dgather, __COXA_SAMPLE(gather, (__coxa::Floats2{x, y}), channel)))

#undef __COXA_TEXTURE_READS
#undef __COXA_SAMPLE
#undef __COXA_TEXTURE_READ
#undef __COXA_WITH_LEVELS
