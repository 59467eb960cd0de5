// The functions that read and write surfaces. Their x is in bytes.
#pragma once

#include <hip/device/images.h>

namespace __coxa {

#define __COXA_ACCESSORS(shape, Point)                \
  __COXA_IMAGE_FUNCTION(Floats4, load_##shape, Point) \
  __COXA_IMAGE_FUNCTION(void, store_##shape, Point, Floats4)
__COXA_ACCESSORS(1D, int)
__COXA_ACCESSORS(2D, Ints2)
__COXA_ACCESSORS(3D, Ints4)
__COXA_ACCESSORS(1Da, Ints2)
__COXA_ACCESSORS(2Da, Ints4)
#undef __COXA_ACCESSORS

// The element at x, y and a slice. Outside the surface the hardware reads zeros and writes nothing, which is
// hipBoundaryModeZero. For the other modes, the runtime keeps the surface's lengths where a texture has its sampler.
__COXA_DEVICE Ints4 surface_element(hipSurfaceObject_t surface, Ints4 at, int boundary) {
  // HSA's numbers for the type of a channel and for their order.
  const unsigned type = image_of(surface)[8], order = image_of(surface)[9];
  at[0] >>= (type >= 14 ? type - 13 : (type - 8) % 3) + (order > 1) + (order > 3);
  for (int axis = 0; boundary != 0 && axis < 3; ++axis) {
    const int last = sampler_of(surface)[axis] - 1, inside = at[axis] < 0 ? 0 : at[axis] > last ? last : at[axis];
    if (boundary == 1 && inside != at[axis]) __builtin_trap();
    at[axis] = inside;
  }
  return at;
}

// HIP's fourth coordinate of layered cubes is the layer. CUDA's third counts the faces of all, and a mode follows it.
struct LayerOrMode {
  template <class T>
  __COXA_DEVICE LayerOrMode(T given) : layer(__is_enum(T) ? 0 : int(given)), mode(__is_enum(T) ? int(given) : 0) {}

  int layer, mode;
};

}  // namespace __coxa

#define __COXA_SURFACE_ACCESS(name, shape, parameters, arguments, point, mode, axes)                                  \
  template <class T>                                                                                                  \
  __COXA_DEVICE T name##read(hipSurfaceObject_t surface, __COXA_SPREAD parameters, int boundary = 0) {                \
    const __coxa::Ints4 at = __coxa::surface_element(surface, __coxa::Ints4{__COXA_SPREAD point}, mode);              \
    __coxa::mention(at);                                                                                              \
    return __coxa::Channels<T>::get(                                                                                  \
        __COXA_WITH_IMAGES(name##read, __coxa::image_load_##shape(__coxa::image_of(surface), at.axes)));              \
  }                                                                                                                   \
  template <class T>                                                                                                  \
  __COXA_DEVICE void name##read(T* element, hipSurfaceObject_t surface, __COXA_SPREAD parameters, int boundary = 0) { \
    *element = name##read<T>(surface, __COXA_SPREAD arguments, boundary);                                             \
  }                                                                                                                   \
  template <class T>                                                                                                  \
  __COXA_DEVICE void name##write(T element, hipSurfaceObject_t surface, __COXA_SPREAD parameters, int boundary = 0) { \
    const __coxa::Ints4 at = __coxa::surface_element(surface, __coxa::Ints4{__COXA_SPREAD point}, mode);              \
    __coxa::mention(at, element);                                                                                     \
    __COXA_WITH_IMAGES(name##write, __coxa::image_store_##shape(__coxa::image_of(surface), at.axes,                   \
                                                                __coxa::Channels<T>::put(element)));                  \
  }

__COXA_SURFACE_ACCESS(surf1D, 1D, (int x), (x), (x, 0, 0, 0), boundary, x)
__COXA_SURFACE_ACCESS(surf2D, 2D, (int x, int y), (x, y), (x, y, 0, 0), boundary, xy)
__COXA_SURFACE_ACCESS(surf3D, 3D, (int x, int y, int z), (x, y, z), (x, y, z, 0), boundary, xyzw)
__COXA_SURFACE_ACCESS(surf1DLayered, 1Da, (int x, int layer), (x, layer), (x, 0, layer, 0), boundary, xz)
__COXA_SURFACE_ACCESS(surf2DLayered, 2Da, (int x, int y, int layer), (x, y, layer), (x, y, layer, 0), boundary, xyzw)
__COXA_SURFACE_ACCESS(surfCubemap, 2Da, (int x, int y, int face), (x, y, face), (x, y, face, 0), boundary, xyzw)
__COXA_SURFACE_ACCESS(surfCubemapLayered, 2Da, (int x, int y, int face, __coxa::LayerOrMode fourth = 0),
                      (x, y, face, fourth), (x, y, 6 * fourth.layer + face, 0), boundary | fourth.mode, xyzw)

#undef __COXA_SURFACE_ACCESS
