// Texture and surface functions. This runtime has no image support (hipDeviceAttributeImageSupport is 0), so a program
// that mentions them compiles, and a kernel that calls one says so and stops.
#pragma once

#include <hip/device/library.h>

namespace __coxa {

__device__ inline __attribute__((noinline, noreturn, cold)) void refuse_image_access(const char* function) {
  const ullong message =
      append_text(__ockl_fprintf_stderr_begin(), "coxa: %s: textures and surfaces are not supported\n");
  append_text(message, function, true);
  __builtin_trap();
}

template <class T>
struct Normalized {
  using type = float;
};
template <class T, unsigned n>
struct Normalized<HIP_vector_type<T, n>> {
  using type = HIP_vector_type<float, n>;
};

// What a texture reference of elements T yields.
template <class T, bool normalized>
using Texel = typename __hip_internal::conditional<normalized, typename Normalized<T>::type, T>::type;

}  // namespace __coxa

#ifdef __HIPCC_RTC__
#define __COXA_TEXTURE_REFERENCE_READ(name, Result)
#else
#define __COXA_TEXTURE_REFERENCE_READ(name, Result)                            \
  template <class T, int shape, hipTextureReadMode mode, class... Coordinates> \
  __device__ Result name(texture<T, shape, mode>, Coordinates...) {            \
    __coxa::refuse_image_access(#name);                                        \
  }
#endif
#define __COXA_TEXEL __coxa::Texel<T, mode == hipReadModeNormalizedFloat>
#define __COXA_FOUR_TEXELS HIP_vector_type<__COXA_TEXEL, 4>

#define __COXA_TEXTURE_OBJECT_READ(name)                         \
  template <class T, class... Coordinates>                       \
  __device__ T name(hipTextureObject_t, Coordinates...) {        \
    __coxa::refuse_image_access(#name);                          \
  }                                                              \
  template <class T, class... Coordinates>                       \
  __device__ void name(T*, hipTextureObject_t, Coordinates...) { \
    __coxa::refuse_image_access(#name);                          \
  }
#define __COXA_TEXTURE_READ(name)  \
  __COXA_TEXTURE_OBJECT_READ(name) \
  __COXA_TEXTURE_REFERENCE_READ(name, __COXA_TEXEL)
#define __COXA_TEXTURE_READS(name) \
  __COXA_TEXTURE_READ(name)        \
  __COXA_TEXTURE_READ(name##Lod)   \
  __COXA_TEXTURE_READ(name##Grad)

#define __COXA_SURFACE_ACCESS(name)                                    \
  template <class T, class... Coordinates>                             \
  __device__ void name##read(T*, hipSurfaceObject_t, Coordinates...) { \
    __coxa::refuse_image_access(#name "read");                         \
  }                                                                    \
  template <class T, class... Coordinates>                             \
  __device__ void name##write(T, hipSurfaceObject_t, Coordinates...) { \
    __coxa::refuse_image_access(#name "write");                        \
  }

#define __COXA_IMAGE_SHAPE(shape)  \
  __COXA_TEXTURE_READS(tex##shape) \
  __COXA_SURFACE_ACCESS(surf##shape)

__COXA_IMAGE_SHAPE(1D)
__COXA_IMAGE_SHAPE(2D)
__COXA_IMAGE_SHAPE(3D)
__COXA_IMAGE_SHAPE(1DLayered)
__COXA_IMAGE_SHAPE(2DLayered)
__COXA_IMAGE_SHAPE(Cubemap)
__COXA_IMAGE_SHAPE(CubemapLayered)
__COXA_TEXTURE_READ(tex1Dfetch)
__COXA_TEXTURE_OBJECT_READ(tex2Dgather)
__COXA_TEXTURE_REFERENCE_READ(tex2Dgather, __COXA_FOUR_TEXELS)

#undef __COXA_IMAGE_SHAPE
#undef __COXA_SURFACE_ACCESS
#undef __COXA_TEXTURE_READS
#undef __COXA_TEXTURE_READ
#undef __COXA_TEXTURE_OBJECT_READ
#undef __COXA_FOUR_TEXELS
#undef __COXA_TEXEL
#undef __COXA_TEXTURE_REFERENCE_READ
