// Allocating device and pinned host memory, and asking what a pointer points to.
#pragma once

#include <hip/api/error.h>
#include <hip/api/memory_types.h>

__COXA_BEGIN_DECLS

// For hipExtMallocWithFlags: alternatives, not bits.
#define hipDeviceMallocDefault 0x0
#define hipDeviceMallocFinegrained 0x1
#define hipMallocSignalMemory 0x2
#define hipDeviceMallocUncached 0x3
#define hipDeviceMallocContiguous 0x4

#define hipHostMallocDefault 0x0
#define hipHostMallocPortable 0x1
#define hipHostMallocMapped 0x2
#define hipHostMallocWriteCombined 0x4
#define hipHostMallocUncached 0x10000000
#define hipHostMallocNumaUser 0x20000000
#define hipHostMallocCoherent 0x40000000  // host and device see each other's writes while a kernel runs
#define hipHostMallocNonCoherent 0x80000000

#define hipHostAllocDefault hipHostMallocDefault
#define hipHostAllocPortable hipHostMallocPortable
#define hipHostAllocMapped hipHostMallocMapped
#define hipHostAllocWriteCombined hipHostMallocWriteCombined
#define hipHostAllocUncached hipHostMallocUncached

#define hipHostRegisterDefault 0x0
#define hipHostRegisterPortable 0x1
#define hipHostRegisterMapped 0x2
#define hipHostRegisterIoMemory 0x4
#define hipHostRegisterReadOnly 0x8
#define hipExtHostRegisterCoarseGrained 0x8
#define hipExtHostRegisterUncached 0x80000000

typedef struct hipPointerAttribute_t {
  hipMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
  int isManaged;
  unsigned int allocationFlags;
} hipPointerAttribute_t;

typedef enum hipPointer_attribute {
  HIP_POINTER_ATTRIBUTE_CONTEXT = 1,
  HIP_POINTER_ATTRIBUTE_MEMORY_TYPE,
  HIP_POINTER_ATTRIBUTE_DEVICE_POINTER,
  HIP_POINTER_ATTRIBUTE_HOST_POINTER,
  HIP_POINTER_ATTRIBUTE_P2P_TOKENS,
  HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS,
  HIP_POINTER_ATTRIBUTE_BUFFER_ID,
  HIP_POINTER_ATTRIBUTE_IS_MANAGED,
  HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
  HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE,
  HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR,
  HIP_POINTER_ATTRIBUTE_RANGE_SIZE,
  HIP_POINTER_ATTRIBUTE_MAPPED,
  HIP_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES,
  HIP_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE,
  HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS,
  HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
} hipPointer_attribute;

// Memory of the current device. A size of 0 gives a null pointer.
HIP_PUBLIC_API hipError_t hipMalloc(void** pointer, size_t bytes);
HIP_PUBLIC_API hipError_t hipExtMallocWithFlags(void** pointer, size_t bytes, unsigned int flags);
HIP_PUBLIC_API hipError_t hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height);
HIP_PUBLIC_API hipError_t hipMemAllocPitch(hipDeviceptr_t* pointer, size_t* pitch, size_t width, size_t height,
                                           unsigned int elementBytes);
HIP_PUBLIC_API hipError_t hipMalloc3D(hipPitchedPtr* pointer, hipExtent extent);
// Waits for the device first.
HIP_PUBLIC_API hipError_t hipFree(void* pointer);
HIP_PUBLIC_API hipError_t hipMemGetInfo(size_t* freeBytes, size_t* totalBytes);

// Pinned host memory, which kernels and asynchronous copies can reach.
HIP_PUBLIC_API hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned int flags);
HIP_PUBLIC_API hipError_t hipHostAlloc(void** pointer, size_t bytes, unsigned int flags);
HIP_PUBLIC_API hipError_t hipMallocHost(void** pointer, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemAllocHost(void** pointer, size_t bytes);
HIP_PUBLIC_API hipError_t hipHostFree(void* pointer);
HIP_PUBLIC_API hipError_t hipFreeHost(void* pointer);
HIP_PUBLIC_API hipError_t hipHostRegister(void* pointer, size_t bytes, unsigned int flags);
HIP_PUBLIC_API hipError_t hipHostUnregister(void* pointer);
HIP_PUBLIC_API hipError_t hipHostGetDevicePointer(void** devicePointer, void* hostPointer, unsigned int flags);
HIP_PUBLIC_API hipError_t hipHostGetFlags(unsigned int* flags, void* pointer);

// pointer may point anywhere inside an allocation.
HIP_PUBLIC_API hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer);
HIP_PUBLIC_API hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer);
HIP_PUBLIC_API hipError_t hipPointerSetAttribute(const void* value, hipPointer_attribute attribute,
                                                 hipDeviceptr_t pointer);
HIP_PUBLIC_API hipError_t hipDrvPointerGetAttributes(unsigned int count, hipPointer_attribute* attributes,
                                                     void** values, hipDeviceptr_t pointer);
HIP_PUBLIC_API hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* bytes, hipDeviceptr_t pointer);
HIP_PUBLIC_API hipError_t hipMemPtrGetInfo(void* pointer, size_t* bytes);

__COXA_END_DECLS
