// Texture and surface references: the global variables that came before texture objects.
#pragma once

#include <hip/api/texture.h>

__COXA_BEGIN_DECLS

typedef struct textureReference {
  int normalized;
  hipTextureReadMode readMode;
  hipTextureFilterMode filterMode;
  hipTextureAddressMode addressMode[3];
  hipChannelFormatDesc channelDesc;
  int sRGB;
  unsigned int maxAnisotropy;
  hipTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  hipTextureObject_t textureObject;
  int numChannels;
  hipArray_Format format;
} textureReference;
typedef textureReference* hipTexRef;

typedef struct surfaceReference {
  hipSurfaceObject_t surfaceObject;
} surfaceReference;

HIP_PUBLIC_API hipError_t hipGetTextureReference(const textureReference** reference, const void* symbol);
HIP_PUBLIC_API hipError_t hipModuleGetTexRef(textureReference** reference, hipModule_t module, const char* name);
HIP_PUBLIC_API hipError_t hipGetTextureAlignmentOffset(size_t* offset, const textureReference* reference);

HIP_PUBLIC_API hipError_t hipBindTexture(size_t* offset, const textureReference* reference, const void* pointer,
                                         const hipChannelFormatDesc* format, size_t bytes __COXA_DEFAULT(UINT32_MAX));
HIP_PUBLIC_API hipError_t hipBindTexture2D(size_t* offset, const textureReference* reference, const void* pointer,
                                           const hipChannelFormatDesc* format, size_t width, size_t height,
                                           size_t pitch);
HIP_PUBLIC_API hipError_t hipBindTextureToArray(const textureReference* reference, hipArray_const_t array,
                                                const hipChannelFormatDesc* format);
HIP_PUBLIC_API hipError_t hipBindTextureToMipmappedArray(const textureReference* reference,
                                                         hipMipmappedArray_const_t mipmap,
                                                         const hipChannelFormatDesc* format);
HIP_PUBLIC_API hipError_t hipUnbindTexture(const textureReference* reference);

HIP_PUBLIC_API hipError_t hipTexRefGetAddress(hipDeviceptr_t* pointer, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetAddress(size_t* offset, textureReference* reference, hipDeviceptr_t pointer,
                                              size_t bytes);
HIP_PUBLIC_API hipError_t hipTexRefSetAddress2D(textureReference* reference, const HIP_ARRAY_DESCRIPTOR* desc,
                                                hipDeviceptr_t pointer, size_t pitch);
HIP_PUBLIC_API hipError_t hipTexRefGetAddressMode(hipTextureAddressMode* mode, const textureReference* reference,
                                                  int dimension);
HIP_PUBLIC_API hipError_t hipTexRefSetAddressMode(textureReference* reference, int dimension,
                                                  hipTextureAddressMode mode);
HIP_PUBLIC_API hipError_t hipTexRefGetArray(hipArray_t* array, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetArray(textureReference* reference, hipArray_const_t array, unsigned int flags);
HIP_PUBLIC_API hipError_t hipTexRefGetBorderColor(float* color, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetBorderColor(textureReference* reference, float* color);
HIP_PUBLIC_API hipError_t hipTexRefGetFilterMode(hipTextureFilterMode* mode, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetFilterMode(textureReference* reference, hipTextureFilterMode mode);
HIP_PUBLIC_API hipError_t hipTexRefGetFlags(unsigned int* flags, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetFlags(textureReference* reference, unsigned int flags);
HIP_PUBLIC_API hipError_t hipTexRefGetFormat(hipArray_Format* format, int* channels, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetFormat(textureReference* reference, hipArray_Format format, int channels);
HIP_PUBLIC_API hipError_t hipTexRefGetMaxAnisotropy(int* anisotropy, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetMaxAnisotropy(textureReference* reference, unsigned int anisotropy);
HIP_PUBLIC_API hipError_t hipTexRefGetMipmapFilterMode(hipTextureFilterMode* mode, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetMipmapFilterMode(textureReference* reference, hipTextureFilterMode mode);
HIP_PUBLIC_API hipError_t hipTexRefGetMipmapLevelBias(float* bias, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetMipmapLevelBias(textureReference* reference, float bias);
HIP_PUBLIC_API hipError_t hipTexRefGetMipmapLevelClamp(float* least, float* greatest,
                                                       const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetMipmapLevelClamp(textureReference* reference, float least, float greatest);
HIP_PUBLIC_API hipError_t hipTexRefGetMipMappedArray(hipMipmappedArray_t* mipmap, const textureReference* reference);
HIP_PUBLIC_API hipError_t hipTexRefSetMipmappedArray(textureReference* reference, hipMipmappedArray* mipmap,
                                                     unsigned int flags);

__COXA_END_DECLS
