// What texture and surface functions share: the hardware's descriptors, and the four channels of its texels.
#pragma once

#include <hip/device/library.h>

namespace __coxa {

using Descriptor = const unsigned __attribute__((address_space(4)))*;
using Floats2 = float __attribute__((ext_vector_type(2)));
using Floats4 = float __attribute__((ext_vector_type(4)));
using Ints2 = int __attribute__((ext_vector_type(2)));
using Ints4 = int __attribute__((ext_vector_type(4)));

// An object points to the descriptor of an image, which that of a sampler follows.
__COXA_DEVICE Descriptor image_of(const void* object) { return (Descriptor)(size_t)object; }
__COXA_DEVICE Descriptor sampler_of(const void* object) { return image_of(object) + 12; }

// Code for a GPU that lacks the instruction still compiles, since a program may ask the device before it runs that.
__device__ inline __attribute__((noinline, noreturn, cold)) Floats4 refuse_image_access(const char* function) {
  const ullong message = append_text(__ockl_fprintf_stderr_begin(), "coxa: %s: this GPU has no instruction for it\n");
  append_text(message, function, true);
  __builtin_trap();
}

template <class... Unused>
__COXA_DEVICE void mention(const Unused&...) {}

// A channel holds a float or an integer in 32 bits, whatever its width in memory.
template <class T>
struct Channels {
  using Word = typename __hip_internal::conditional<__is_integral(T), int, float>::type;

  static __COXA_DEVICE T get(Floats4 texel, unsigned channel = 0) {
    const float bits = texel[channel];
    return T(__builtin_bit_cast(Word, bits));
  }
  static __COXA_DEVICE Floats4 put(T value) { return __builtin_bit_cast(float, Word(value)); }
};

template <class T, unsigned n>
struct Channels<HIP_vector_type<T, n>> {
  static __COXA_DEVICE HIP_vector_type<T, n> get(Floats4 texel) {
    HIP_vector_type<T, n> value;
    for (unsigned channel = 0; channel < n; ++channel) (&value.x)[channel] = Channels<T>::get(texel, channel);
    return value;
  }
  static __COXA_DEVICE Floats4 put(HIP_vector_type<T, n> value) {
    Floats4 texel = 0.0f;
    for (unsigned channel = 0; channel < n; ++channel) texel[channel] = Channels<T>::put((&value.x)[channel])[0];
    return texel;
  }
};

}  // namespace __coxa

// A function of the device library OCKL, under a name that no program's own declaration can clash with.
#define __COXA_IMAGE_FUNCTION(Result, name, ...) \
  __device__ Result image_##name(Descriptor, __VA_ARGS__) __asm__("__ockl_image_" #name);

#if __HIP_NO_IMAGE_SUPPORT
#define __COXA_WITH_IMAGES(name, ...) __coxa::refuse_image_access(#name)
#else
#define __COXA_WITH_IMAGES(name, ...) __VA_ARGS__
#endif
#define __COXA_SPREAD(...) __VA_ARGS__
