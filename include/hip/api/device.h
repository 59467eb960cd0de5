// Choosing, naming, configuring and resetting devices, and access between them.
#pragma once

#include <hip/api/device_properties.h>

__COXA_BEGIN_DECLS

// How a host thread waits for the device.
#define hipDeviceScheduleAuto 0x0
#define hipDeviceScheduleSpin 0x1
#define hipDeviceScheduleYield 0x2
#define hipDeviceScheduleBlockingSync 0x4
#define hipDeviceScheduleMask 0x7
#define hipDeviceMapHost 0x8
#define hipDeviceLmemResizeToMax 0x10

#ifndef hipInitDeviceFlagsAreValid
#define hipInitDeviceFlagsAreValid 0x1
#endif

#define hipCpuDeviceId (-1)
#define hipInvalidDeviceId (-2)

typedef enum hipLimit_t {
  hipLimitStackSize = 0,
  hipLimitPrintfFifoSize = 1,
  hipLimitMallocHeapSize = 2,
  hipLimitPersistingL2CacheSize = 3,
  hipExtLimitScratchMin = 0x1000,
  hipExtLimitScratchMax = 0x1001,
  hipExtLimitScratchCurrent = 0x1002,
  hipLimitRange = 0x1003,
} hipLimit_t;

// Ways to confine work to some compute units. A mask's bits stand for single units or for pairs.
typedef enum hipExecAffinityType {
  hipExecAffinityTypeCUCount,
  hipExecAffinityTypeMax,
  hipExtExecAffinityTypeGranularityCU = 0x1000,
  hipExtExecAffinityTypeGranularityWGP = 0x1001,
} hipExecAffinityType;

// These two are hints. AMD's GPUs have fixed caches and banks.
typedef enum hipFuncCache_t {
  hipFuncCachePreferNone,
  hipFuncCachePreferShared,
  hipFuncCachePreferL1,
  hipFuncCachePreferEqual,
} hipFuncCache_t;

typedef enum hipSharedMemConfig {
  hipSharedMemBankSizeDefault,
  hipSharedMemBankSizeFourByte,
  hipSharedMemBankSizeEightByte,
} hipSharedMemConfig;

typedef enum hipDeviceP2PAttr {
  hipDevP2PAttrPerformanceRank,
  hipDevP2PAttrAccessSupported,
  hipDevP2PAttrNativeAtomicSupported,
  hipDevP2PAttrHipArrayAccessSupported,
} hipDeviceP2PAttr;

typedef enum hipFlushGPUDirectRDMAWritesTarget {
  hipFlushGPUDirectRDMAWritesTargetCurrentDevice,
} hipFlushGPUDirectRDMAWritesTarget;

typedef enum hipFlushGPUDirectRDMAWritesScope {
  hipFlushGPUDirectRDMAWritesToOwner = 100,
  hipFlushGPUDirectRDMAWritesToAllDevices = 200,
} hipFlushGPUDirectRDMAWritesScope;

// Each thread has a current device, at first device 0.
HIP_PUBLIC_API hipError_t hipGetDeviceCount(int* count);
HIP_PUBLIC_API hipError_t hipGetDevice(int* device);
HIP_PUBLIC_API hipError_t hipSetDevice(int device);
HIP_PUBLIC_API hipError_t hipSetValidDevices(int* devices, int count);
HIP_PUBLIC_API hipError_t hipInitDevice(int device, unsigned int deviceFlags, unsigned int flags);

// Identity.
HIP_PUBLIC_API hipError_t hipDeviceGet(hipDevice_t* device, int ordinal);
HIP_PUBLIC_API hipError_t hipDeviceGetName(char* name, int capacity, hipDevice_t device);
HIP_PUBLIC_API hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device);
HIP_PUBLIC_API hipError_t hipDeviceGetExecAffinitySupport(int* supported, hipExecAffinityType type, hipDevice_t device);
HIP_PUBLIC_API hipError_t hipDeviceGetLuid(char* luid, unsigned int* nodeMask, hipDevice_t device);
HIP_PUBLIC_API hipError_t hipDeviceGetPCIBusId(char* busId, int capacity, int device);
HIP_PUBLIC_API hipError_t hipDeviceGetByPCIBusId(int* device, const char* busId);
HIP_PUBLIC_API hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device);
HIP_PUBLIC_API hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device);

// The current device's settings.
HIP_PUBLIC_API hipError_t hipGetDeviceFlags(unsigned int* flags);
HIP_PUBLIC_API hipError_t hipSetDeviceFlags(unsigned int flags);
HIP_PUBLIC_API hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit);
HIP_PUBLIC_API hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
HIP_PUBLIC_API hipError_t hipDeviceGetCacheConfig(hipFuncCache_t* config);
HIP_PUBLIC_API hipError_t hipDeviceSetCacheConfig(hipFuncCache_t config);
HIP_PUBLIC_API hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig* config);
HIP_PUBLIC_API hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig config);

// Waits for every stream of the current device.
HIP_PUBLIC_API hipError_t hipDeviceSynchronize(void);
// Destroys the current device's streams and allocations, and restores its settings and variables.
HIP_PUBLIC_API hipError_t hipDeviceReset(void);
HIP_PUBLIC_API hipError_t hipDeviceFlushGPUDirectRDMAWrites(hipFlushGPUDirectRDMAWritesTarget target,
                                                            hipFlushGPUDirectRDMAWritesScope scope);

// Peer access runs one way: enabling it lets the current device reach the peer's memory.
HIP_PUBLIC_API hipError_t hipDeviceCanAccessPeer(int* canAccess, int device, int peer);
HIP_PUBLIC_API hipError_t hipDeviceEnablePeerAccess(int peer, unsigned int flags);
HIP_PUBLIC_API hipError_t hipDeviceDisablePeerAccess(int peer);
HIP_PUBLIC_API hipError_t hipDeviceGetP2PAttribute(int* value, hipDeviceP2PAttr attribute, int srcDevice,
                                                   int dstDevice);
HIP_PUBLIC_API hipError_t hipExtGetLinkTypeAndHopCount(int device, int peer, uint32_t* linkType, uint32_t* hopCount);

__COXA_END_DECLS
