// Virtual memory: address ranges and physical memory, made apart and mapped together by hand.
#pragma once

#include <hip/api/error.h>
#include <hip/api/memory_types.h>

__COXA_BEGIN_DECLS

typedef struct hipMemAllocationProp {
  hipMemAllocationType type;
  union {
    hipMemAllocationHandleType requestedHandleType;
    hipMemAllocationHandleType requestedHandleTypes;
  };
  hipMemLocation location;
  void* win32HandleMetaData;
  struct {
    unsigned char compressionType;
    unsigned char gpuDirectRDMACapable;
    unsigned short usage;
  } allocFlags;
} hipMemAllocationProp;

typedef enum hipMemAllocationGranularity_flags {
  hipMemAllocationGranularityMinimum,
  hipMemAllocationGranularityRecommended,
} hipMemAllocationGranularity_flags;

typedef enum hipMemRangeHandleType {
  hipMemRangeHandleTypeDmaBufFd = 1,
  hipMemRangeHandleTypeMax = 0x7fffffff,
} hipMemRangeHandleType;

typedef enum hipMemRangeFlags {
  hipMemRangeFlagDmaBufMappingTypePcie = 0x1,
  hipMemRangeFlagsMax = 0x7fffffff,
} hipMemRangeFlags;

typedef struct hipMemFabricHandle_st {
  unsigned char data[64];
} hipMemFabricHandle_t;

// Every size and address below is a multiple of this.
HIP_PUBLIC_API hipError_t hipMemGetAllocationGranularity(size_t* granularity, const hipMemAllocationProp* properties,
                                                         hipMemAllocationGranularity_flags option);

HIP_PUBLIC_API hipError_t hipMemAddressReserve(void** pointer, size_t bytes, size_t alignment, void* hint,
                                               unsigned long long flags);
HIP_PUBLIC_API hipError_t hipMemAddressFree(void* pointer, size_t bytes);

// Physical memory lives until it is both released and unmapped.
HIP_PUBLIC_API hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes,
                                       const hipMemAllocationProp* properties, unsigned long long flags);
HIP_PUBLIC_API hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle);
HIP_PUBLIC_API hipError_t hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t* handle, void* pointer);
HIP_PUBLIC_API hipError_t hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp* properties,
                                                                  hipMemGenericAllocationHandle_t handle);

// Neither a device nor the host can reach a new mapping until hipMemSetAccess lets it.
HIP_PUBLIC_API hipError_t hipMemMap(void* pointer, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t handle,
                                    unsigned long long flags);
HIP_PUBLIC_API hipError_t hipMemUnmap(void* pointer, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemSetAccess(void* pointer, size_t bytes, const hipMemAccessDesc* access, size_t count);
HIP_PUBLIC_API hipError_t hipMemGetAccess(unsigned long long* flags, const hipMemLocation* location, void* pointer);

HIP_PUBLIC_API hipError_t hipMemExportToShareableHandle(void* shareable, hipMemGenericAllocationHandle_t handle,
                                                        hipMemAllocationHandleType type, unsigned long long flags);
HIP_PUBLIC_API hipError_t hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t* handle, void* shareable,
                                                          hipMemAllocationHandleType type);
HIP_PUBLIC_API hipError_t hipMemGetHandleForAddressRange(void* shareable, hipDeviceptr_t pointer, size_t bytes,
                                                         hipMemRangeHandleType type, unsigned long long flags);

__COXA_END_DECLS
