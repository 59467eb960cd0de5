// Arrays: memory in a layout of the device's choosing, for textures and surfaces.
#pragma once

#include <hip/api/copy.h>

__COXA_BEGIN_DECLS

#define hipArrayDefault 0x0
#define hipArrayLayered 0x1
#define hipArraySurfaceLoadStore 0x2
#define hipArrayCubemap 0x4
#define hipArrayTextureGather 0x8

typedef enum hipChannelFormatKind {
  hipChannelFormatKindSigned,
  hipChannelFormatKindUnsigned,
  hipChannelFormatKindFloat,
  hipChannelFormatKindNone,
} hipChannelFormatKind;

typedef struct hipChannelFormatDesc {
  int x, y, z, w;  // bits in each channel
  hipChannelFormatKind f;
} hipChannelFormatDesc;

typedef enum hipArray_Format {
  HIP_AD_FORMAT_UNSIGNED_INT8 = 0x01,
  HIP_AD_FORMAT_UNSIGNED_INT16 = 0x02,
  HIP_AD_FORMAT_UNSIGNED_INT32 = 0x03,
  HIP_AD_FORMAT_SIGNED_INT8 = 0x08,
  HIP_AD_FORMAT_SIGNED_INT16 = 0x09,
  HIP_AD_FORMAT_SIGNED_INT32 = 0x0a,
  HIP_AD_FORMAT_HALF = 0x10,
  HIP_AD_FORMAT_FLOAT = 0x20,
} hipArray_Format;

typedef struct HIP_ARRAY_DESCRIPTOR {
  size_t Width, Height;
  hipArray_Format Format;
  unsigned int NumChannels;
} HIP_ARRAY_DESCRIPTOR;

typedef struct HIP_ARRAY3D_DESCRIPTOR {
  size_t Width, Height, Depth;
  hipArray_Format Format;
  unsigned int NumChannels;
  unsigned int Flags;
} HIP_ARRAY3D_DESCRIPTOR;

typedef struct hipMipmappedArray {
  void* data;
  hipChannelFormatDesc desc;
  unsigned int type;
  unsigned int width, height, depth;
  unsigned int min_mipmap_level, max_mipmap_level;
  unsigned int flags;
  hipArray_Format format;
  unsigned int num_channels;
} hipMipmappedArray;
typedef hipMipmappedArray* hipMipmappedArray_t;
typedef const hipMipmappedArray* hipMipmappedArray_const_t;
typedef hipMipmappedArray_t hipmipmappedArray;

typedef struct hipArrayMemoryRequirements {
  size_t alignment;
  size_t size;
} hipArrayMemoryRequirements;

typedef enum hipResourceType {
  hipResourceTypeArray,
  hipResourceTypeMipmappedArray,
  hipResourceTypeLinear,
  hipResourceTypePitch2D,
} hipResourceType;

typedef enum hipArraySparseSubresourceType {
  hipArraySparseSubresourceTypeSparseLevel,
  hipArraySparseSubresourceTypeMiptail,
} hipArraySparseSubresourceType;

typedef enum hipMemOperationType {
  hipMemOperationTypeMap = 1,
  hipMemOperationTypeUnmap = 2,
} hipMemOperationType;

typedef enum hipMemHandleType {
  hipMemHandleTypeGeneric,
} hipMemHandleType;

// Maps physical memory to a part of a sparse array, or unmaps it.
typedef struct hipArrayMapInfo {
  hipResourceType resourceType;
  union {
    hipMipmappedArray mipmap;
    hipArray_t array;
  } resource;
  hipArraySparseSubresourceType subresourceType;
  union {
    struct {
      unsigned int level, layer;
      unsigned int offsetX, offsetY, offsetZ;
      unsigned int extentWidth, extentHeight, extentDepth;
    } sparseLevel;
    struct {
      unsigned int layer;
      unsigned long long offset, size;
    } miptail;
  } subresource;
  hipMemOperationType memOperationType;
  hipMemHandleType memHandleType;
  union {
    hipMemGenericAllocationHandle_t memHandle;
  } memHandle;
  unsigned long long offset;
  unsigned int deviceBitMask;
  unsigned int flags;
  unsigned int reserved[2];
} hipArrayMapInfo;

HIP_PUBLIC_API hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind);

HIP_PUBLIC_API hipError_t hipMallocArray(hipArray_t* array, const hipChannelFormatDesc* format, size_t width,
                                         size_t height __COXA_DEFAULT(0),
                                         unsigned int flags __COXA_DEFAULT(hipArrayDefault));
HIP_PUBLIC_API hipError_t hipMalloc3DArray(hipArray_t* array, const hipChannelFormatDesc* format, hipExtent extent,
                                           unsigned int flags);
HIP_PUBLIC_API hipError_t hipArrayCreate(hipArray_t* array, const HIP_ARRAY_DESCRIPTOR* desc);
HIP_PUBLIC_API hipError_t hipArray3DCreate(hipArray_t* array, const HIP_ARRAY3D_DESCRIPTOR* desc);
HIP_PUBLIC_API hipError_t hipFreeArray(hipArray_t array);
HIP_PUBLIC_API hipError_t hipArrayDestroy(hipArray_t array);
HIP_PUBLIC_API hipError_t hipMemMapArrayAsync(hipArrayMapInfo* mappings, unsigned int count, hipStream_t stream);

HIP_PUBLIC_API hipError_t hipGetChannelDesc(hipChannelFormatDesc* format, hipArray_const_t array);
HIP_PUBLIC_API hipError_t hipArrayGetInfo(hipChannelFormatDesc* format, hipExtent* extent, unsigned int* flags,
                                          hipArray_t array);
HIP_PUBLIC_API hipError_t hipArrayGetDescriptor(HIP_ARRAY_DESCRIPTOR* desc, hipArray_t array);
HIP_PUBLIC_API hipError_t hipArray3DGetDescriptor(HIP_ARRAY3D_DESCRIPTOR* desc, hipArray_t array);
HIP_PUBLIC_API hipError_t hipArrayGetMemoryRequirements(hipArrayMemoryRequirements* requirements, hipArray_t array,
                                                        hipDevice_t device);

HIP_PUBLIC_API hipError_t hipMallocMipmappedArray(hipMipmappedArray_t* mipmap, const hipChannelFormatDesc* format,
                                                  hipExtent extent, unsigned int levels,
                                                  unsigned int flags __COXA_DEFAULT(0));
HIP_PUBLIC_API hipError_t hipMipmappedArrayCreate(hipMipmappedArray_t* mipmap, HIP_ARRAY3D_DESCRIPTOR* desc,
                                                  unsigned int levels);
HIP_PUBLIC_API hipError_t hipFreeMipmappedArray(hipMipmappedArray_t mipmap);
HIP_PUBLIC_API hipError_t hipMipmappedArrayDestroy(hipMipmappedArray_t mipmap);
HIP_PUBLIC_API hipError_t hipGetMipmappedArrayLevel(hipArray_t* array, hipMipmappedArray_const_t mipmap,
                                                    unsigned int level);
HIP_PUBLIC_API hipError_t hipMipmappedArrayGetLevel(hipArray_t* array, hipMipmappedArray_t mipmap, unsigned int level);
HIP_PUBLIC_API hipError_t hipMipmappedArrayGetMemoryRequirements(hipArrayMemoryRequirements* requirements,
                                                                 hipMipmappedArray_t mipmap, hipDevice_t device);

// Offsets, x and width are in bytes; y and height are in rows.
HIP_PUBLIC_API hipError_t hipMemcpyToArray(hipArray_t dst, size_t x, size_t y, const void* src, size_t bytes,
                                           hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpyFromArray(void* dst, hipArray_const_t src, size_t x, size_t y, size_t bytes,
                                             hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpy2DToArray(hipArray_t dst, size_t x, size_t y, const void* src, size_t srcPitch,
                                             size_t width, size_t height, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpy2DToArrayAsync(hipArray_t dst, size_t x, size_t y, const void* src, size_t srcPitch,
                                                  size_t width, size_t height, hipMemcpyKind kind,
                                                  hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemcpy2DFromArray(void* dst, size_t dstPitch, hipArray_const_t src, size_t x, size_t y,
                                               size_t width, size_t height, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpy2DFromArrayAsync(void* dst, size_t dstPitch, hipArray_const_t src, size_t x,
                                                    size_t y, size_t width, size_t height, hipMemcpyKind kind,
                                                    hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemcpy2DArrayToArray(hipArray_t dst, size_t dstX, size_t dstY, hipArray_const_t src,
                                                  size_t srcX, size_t srcY, size_t width, size_t height,
                                                  hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpyHtoA(hipArray_t dst, size_t dstOffset, const void* src, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemcpyHtoAAsync(hipArray_t dst, size_t dstOffset, const void* src, size_t bytes,
                                             hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMemcpyAtoH(void* dst, hipArray_t src, size_t srcOffset, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemcpyAtoHAsync(void* dst, hipArray_t src, size_t srcOffset, size_t bytes,
                                             hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMemcpyDtoA(hipArray_t dst, size_t dstOffset, hipDeviceptr_t src, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemcpyAtoD(hipDeviceptr_t dst, hipArray_t src, size_t srcOffset, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemcpyAtoA(hipArray_t dst, size_t dstOffset, hipArray_t src, size_t srcOffset,
                                        size_t bytes);

__COXA_END_DECLS
