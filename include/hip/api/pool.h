// Memory pools: allocating and freeing in stream order.
#pragma once

#include <hip/api/error.h>
#include <hip/api/memory_types.h>

__COXA_BEGIN_DECLS

typedef enum hipMemPoolAttr {
  // These are ints.
  hipMemPoolReuseFollowEventDependencies = 1,
  hipMemPoolReuseAllowOpportunistic = 2,
  hipMemPoolReuseAllowInternalDependencies = 3,
  // These are uint64_t counts of bytes. Setting a High mark to 0 restarts it.
  hipMemPoolAttrReleaseThreshold = 4,
  hipMemPoolAttrReservedMemCurrent = 5,
  hipMemPoolAttrReservedMemHigh = 6,
  hipMemPoolAttrUsedMemCurrent = 7,
  hipMemPoolAttrUsedMemHigh = 8,
} hipMemPoolAttr;

typedef struct hipMemPoolProps {
  hipMemAllocationType allocType;
  hipMemAllocationHandleType handleTypes;
  hipMemLocation location;
  void* win32SecurityAttributes;
  size_t maxSize;  // 0 for no limit
  unsigned char reserved[56];
} hipMemPoolProps;

typedef struct hipMemPoolPtrExportData {
  unsigned char reserved[64];
} hipMemPoolPtrExportData;

// The address is known at once, but only work ordered between the allocation and the free may use it.
HIP_PUBLIC_API hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMallocFromPoolAsync(void** pointer, size_t bytes, hipMemPool_t pool, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipFreeAsync(void* pointer, hipStream_t stream);

HIP_PUBLIC_API hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties);
HIP_PUBLIC_API hipError_t hipMemPoolDestroy(hipMemPool_t pool);
HIP_PUBLIC_API hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t bytesToKeep);
HIP_PUBLIC_API hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value);
HIP_PUBLIC_API hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value);
HIP_PUBLIC_API hipError_t hipMemPoolGetAccess(hipMemAccessFlags* flags, hipMemPool_t pool, hipMemLocation* location);
HIP_PUBLIC_API hipError_t hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc* access, size_t count);

// The pool that hipMallocAsync draws from, by device or by location.
HIP_PUBLIC_API hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device);
HIP_PUBLIC_API hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device);
HIP_PUBLIC_API hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool);
HIP_PUBLIC_API hipError_t hipMemGetDefaultMemPool(hipMemPool_t* pool, hipMemLocation* location,
                                                  hipMemAllocationType type);
HIP_PUBLIC_API hipError_t hipMemGetMemPool(hipMemPool_t* pool, hipMemLocation* location, hipMemAllocationType type);
HIP_PUBLIC_API hipError_t hipMemSetMemPool(hipMemLocation* location, hipMemAllocationType type, hipMemPool_t pool);

// Another process imports the pool first, and then its allocations.
HIP_PUBLIC_API hipError_t hipMemPoolExportToShareableHandle(void* shareable, hipMemPool_t pool,
                                                            hipMemAllocationHandleType type, unsigned int flags);
HIP_PUBLIC_API hipError_t hipMemPoolImportFromShareableHandle(hipMemPool_t* pool, void* shareable,
                                                              hipMemAllocationHandleType type, unsigned int flags);
HIP_PUBLIC_API hipError_t hipMemPoolExportPointer(hipMemPoolPtrExportData* exported, void* pointer);
HIP_PUBLIC_API hipError_t hipMemPoolImportPointer(void** pointer, hipMemPool_t pool, hipMemPoolPtrExportData* exported);

__COXA_END_DECLS
