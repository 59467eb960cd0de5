// Memory, semaphores and resources that belong to a graphics API.
#pragma once

#include <hip/api/array.h>

__COXA_BEGIN_DECLS

#define hipExternalMemoryDedicated 0x1

typedef void* hipExternalMemory_t;
typedef void* hipExternalSemaphore_t;
typedef struct _hipGraphicsResource hipGraphicsResource;
typedef hipGraphicsResource* hipGraphicsResource_t;

typedef enum hipExternalMemoryHandleType_enum {
  hipExternalMemoryHandleTypeOpaqueFd = 1,
  hipExternalMemoryHandleTypeOpaqueWin32,
  hipExternalMemoryHandleTypeOpaqueWin32Kmt,
  hipExternalMemoryHandleTypeD3D12Heap,
  hipExternalMemoryHandleTypeD3D12Resource,
  hipExternalMemoryHandleTypeD3D11Resource,
  hipExternalMemoryHandleTypeD3D11ResourceKmt,
  hipExternalMemoryHandleTypeNvSciBuf,
} hipExternalMemoryHandleType;

typedef struct hipExternalMemoryHandleDesc_st {
  hipExternalMemoryHandleType type;
  union {
    int fd;
    struct {
      void* handle;
      const void* name;
    } win32;
    const void* nvSciBufObject;
  } handle;
  unsigned long long size;
  unsigned int flags;
  unsigned int reserved[16];
} hipExternalMemoryHandleDesc;

typedef struct hipExternalMemoryBufferDesc_st {
  unsigned long long offset, size;
  unsigned int flags;
  unsigned int reserved[16];
} hipExternalMemoryBufferDesc;

typedef struct hipExternalMemoryMipmappedArrayDesc_st {
  unsigned long long offset;
  hipChannelFormatDesc formatDesc;
  hipExtent extent;
  unsigned int flags;
  unsigned int numLevels;
} hipExternalMemoryMipmappedArrayDesc;

HIP_PUBLIC_API hipError_t hipImportExternalMemory(hipExternalMemory_t* memory, const hipExternalMemoryHandleDesc* desc);
HIP_PUBLIC_API hipError_t hipExternalMemoryGetMappedBuffer(void** pointer, hipExternalMemory_t memory,
                                                           const hipExternalMemoryBufferDesc* desc);
HIP_PUBLIC_API hipError_t hipExternalMemoryGetMappedMipmappedArray(hipMipmappedArray_t* mipmap,
                                                                   hipExternalMemory_t memory,
                                                                   const hipExternalMemoryMipmappedArrayDesc* desc);
HIP_PUBLIC_API hipError_t hipDestroyExternalMemory(hipExternalMemory_t memory);

typedef enum hipExternalSemaphoreHandleType_enum {
  hipExternalSemaphoreHandleTypeOpaqueFd = 1,
  hipExternalSemaphoreHandleTypeOpaqueWin32,
  hipExternalSemaphoreHandleTypeOpaqueWin32Kmt,
  hipExternalSemaphoreHandleTypeD3D12Fence,
  hipExternalSemaphoreHandleTypeD3D11Fence,
  hipExternalSemaphoreHandleTypeNvSciSync,
  hipExternalSemaphoreHandleTypeKeyedMutex,
  hipExternalSemaphoreHandleTypeKeyedMutexKmt,
  hipExternalSemaphoreHandleTypeTimelineSemaphoreFd,
  hipExternalSemaphoreHandleTypeTimelineSemaphoreWin32,
} hipExternalSemaphoreHandleType;

typedef struct hipExternalSemaphoreHandleDesc_st {
  hipExternalSemaphoreHandleType type;
  union {
    int fd;
    struct {
      void* handle;
      const void* name;
    } win32;
    const void* NvSciSyncObj;
  } handle;
  unsigned int flags;
  unsigned int reserved[16];
} hipExternalSemaphoreHandleDesc;

typedef struct hipExternalSemaphoreSignalParams_st {
  struct {
    struct {
      unsigned long long value;
    } fence;
    union {
      void* fence;
      unsigned long long reserved;
    } nvSciSync;
    struct {
      unsigned long long key;
    } keyedMutex;
    unsigned int reserved[12];
  } params;
  unsigned int flags;
  unsigned int reserved[16];
} hipExternalSemaphoreSignalParams;

typedef struct hipExternalSemaphoreWaitParams_st {
  struct {
    struct {
      unsigned long long value;
    } fence;
    union {
      void* fence;
      unsigned long long reserved;
    } nvSciSync;
    struct {
      unsigned long long key;
      unsigned int timeoutMs;
    } keyedMutex;
    unsigned int reserved[10];
  } params;
  unsigned int flags;
  unsigned int reserved[16];
} hipExternalSemaphoreWaitParams;

HIP_PUBLIC_API hipError_t hipImportExternalSemaphore(hipExternalSemaphore_t* semaphore,
                                                     const hipExternalSemaphoreHandleDesc* desc);
HIP_PUBLIC_API hipError_t hipSignalExternalSemaphoresAsync(const hipExternalSemaphore_t* semaphores,
                                                           const hipExternalSemaphoreSignalParams* params,
                                                           unsigned int count, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipWaitExternalSemaphoresAsync(const hipExternalSemaphore_t* semaphores,
                                                         const hipExternalSemaphoreWaitParams* params,
                                                         unsigned int count, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipDestroyExternalSemaphore(hipExternalSemaphore_t semaphore);

typedef enum hipGraphicsRegisterFlags {
  hipGraphicsRegisterFlagsNone = 0x0,
  hipGraphicsRegisterFlagsReadOnly = 0x1,
  hipGraphicsRegisterFlagsWriteDiscard = 0x2,
  hipGraphicsRegisterFlagsSurfaceLoadStore = 0x4,
  hipGraphicsRegisterFlagsTextureGather = 0x8,
} hipGraphicsRegisterFlags;

typedef enum hipGLDeviceList {
  hipGLDeviceListAll = 1,
  hipGLDeviceListCurrentFrame = 2,
  hipGLDeviceListNextFrame = 3,
} hipGLDeviceList;

// buffer and image are OpenGL's GLuint names, and target is a GLenum.
HIP_PUBLIC_API hipError_t hipGLGetDevices(unsigned int* count, int* devices, unsigned int capacity,
                                          hipGLDeviceList list);
HIP_PUBLIC_API hipError_t hipGraphicsGLRegisterBuffer(hipGraphicsResource_t* resource, unsigned int buffer,
                                                      unsigned int flags);
HIP_PUBLIC_API hipError_t hipGraphicsGLRegisterImage(hipGraphicsResource_t* resource, unsigned int image,
                                                     unsigned int target, unsigned int flags);
HIP_PUBLIC_API hipError_t hipGraphicsUnregisterResource(hipGraphicsResource_t resource);
HIP_PUBLIC_API hipError_t hipGraphicsMapResources(int count, hipGraphicsResource_t* resources,
                                                  hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipGraphicsUnmapResources(int count, hipGraphicsResource_t* resources,
                                                    hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipGraphicsResourceGetMappedPointer(void** pointer, size_t* bytes,
                                                              hipGraphicsResource_t resource);
HIP_PUBLIC_API hipError_t hipGraphicsSubResourceGetMappedArray(hipArray_t* array, hipGraphicsResource_t resource,
                                                               unsigned int layer, unsigned int level);

__COXA_END_DECLS
