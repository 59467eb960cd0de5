// The texture types, with C++'s typed texture reference and the functions that bind it.
#pragma once
#define HIP_INCLUDE_HIP_TEXTURE_TYPES_H

#include <hip/api/texture_reference.h>
#include <hip/channel_descriptor.h>

#ifdef __cplusplus
#if __HIP_CLANG_ONLY__
#define __HIP_TEXTURE_ATTRIB __attribute__((device_builtin_texture_type))
#else
#define __HIP_TEXTURE_ATTRIB
#endif

namespace __coxa {
// What the device's functions take, since HIPRTC declares them before this header is read.
template <class T, bool normalized>
struct Reference : textureReference {};
}  // namespace __coxa

template <class T, int Type = hipTextureType1D, hipTextureReadMode Mode = hipReadModeElementType>
struct __HIP_TEXTURE_ATTRIB texture : __coxa::Reference<T, Mode == hipReadModeNormalizedFloat> {
  texture(int normalize = 0, hipTextureFilterMode filter = hipFilterModePoint,
          hipTextureAddressMode addressing = hipAddressModeClamp,
          hipChannelFormatDesc channels = hipCreateChannelDesc<T>())
      : __coxa::Reference<T, Mode == hipReadModeNormalizedFloat>() {
    this->normalized = normalize;
    this->readMode = Mode;
    this->filterMode = filter;
    this->addressMode[0] = this->addressMode[1] = this->addressMode[2] = addressing;
    this->channelDesc = channels;
  }
};

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipBindTexture(size_t* offset, const texture<T, Type, Mode>& reference, const void* pointer,
                          const hipChannelFormatDesc& format, size_t bytes = UINT32_MAX) {
  return hipBindTexture(offset, &reference, pointer, &format, bytes);
}

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipBindTexture(size_t* offset, const texture<T, Type, Mode>& reference, const void* pointer,
                          size_t bytes = UINT32_MAX) {
  return hipBindTexture(offset, reference, pointer, reference.channelDesc, bytes);
}

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipBindTexture2D(size_t* offset, const texture<T, Type, Mode>& reference, const void* pointer,
                            const hipChannelFormatDesc& format, size_t width, size_t height, size_t pitch) {
  return hipBindTexture2D(offset, &reference, pointer, &format, width, height, pitch);
}

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipBindTexture2D(size_t* offset, const texture<T, Type, Mode>& reference, const void* pointer, size_t width,
                            size_t height, size_t pitch) {
  return hipBindTexture2D(offset, reference, pointer, reference.channelDesc, width, height, pitch);
}

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipBindTextureToArray(const texture<T, Type, Mode>& reference, hipArray_const_t array,
                                 const hipChannelFormatDesc& format) {
  return hipBindTextureToArray(&reference, array, &format);
}

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipBindTextureToArray(const texture<T, Type, Mode>& reference, hipArray_const_t array) {
  hipChannelFormatDesc format = {};
  const hipError_t status = hipGetChannelDesc(&format, array);
  return status == hipSuccess ? hipBindTextureToArray(reference, array, format) : status;
}

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipBindTextureToMipmappedArray(const texture<T, Type, Mode>& reference, hipMipmappedArray_const_t mipmap,
                                          const hipChannelFormatDesc& format) {
  return hipBindTextureToMipmappedArray(&reference, mipmap, &format);
}

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipBindTextureToMipmappedArray(const texture<T, Type, Mode>& reference, hipMipmappedArray_const_t mipmap) {
  hipArray_t level = nullptr;
  hipChannelFormatDesc format = {};
  hipError_t status = hipGetMipmappedArrayLevel(&level, mipmap, 0);
  if (status == hipSuccess) status = hipGetChannelDesc(&format, level);
  return status == hipSuccess ? hipBindTextureToMipmappedArray(reference, mipmap, format) : status;
}

template <class T, int Type, hipTextureReadMode Mode>
hipError_t hipUnbindTexture(const texture<T, Type, Mode>& reference) {
  return hipUnbindTexture(&reference);
}
#endif
