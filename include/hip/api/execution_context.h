// Execution contexts (green contexts): shares of a device's compute units and queues.
#pragma once

#include <hip/api/error.h>
#include <hip/api/handles.h>

__COXA_BEGIN_DECLS

#define HIP_RESOURCE_ABI_BYTES 40

typedef struct ihipExecutionCtx_t* hipExecutionCtx_t;
typedef struct ihipDevResourceDesc_t* hipDevResourceDesc_t;

typedef enum hipDevResourceType {
  hipDevResourceTypeInvalid = 0,
  hipDevResourceTypeSm = 1,
  hipDevResourceTypeWorkqueueConfig = 1000,
  hipDevResourceTypeWorkqueue = 10000,
} hipDevResourceType;

typedef enum hipDevSmResourceGroup_flags {
  hipDevSmResourceGroupDefault = 0x0,
  hipDevSmResourceGroupBackfill = 0x1,
} hipDevSmResourceGroup_flags;

typedef enum hipDevSmResourceSplitByCount_flags {
  hipDevSmResourceSplitIgnoreSmCoscheduling = 0x1,
  hipDevSmResourceSplitMaxPotentialClusterSize = 0x2,
} hipDevSmResourceSplitByCount_flags;

typedef enum hipDevWorkqueueConfigScope {
  hipDevWorkqueueConfigScopeDeviceCtx,
  hipDevWorkqueueConfigScopeGreenCtxBalanced,
} hipDevWorkqueueConfigScope;

typedef struct hipDevSmResource {
  unsigned int smCount;
  unsigned int minSmPartitionSize;
  unsigned int smCoscheduledAlignment;
  unsigned int flags;
} hipDevSmResource;

typedef struct hipDevWorkqueueConfigResource {
  int device;
  unsigned int wqConcurrencyLimit;
  hipDevWorkqueueConfigScope sharingScope;
} hipDevWorkqueueConfigResource;

typedef struct hipDevWorkqueueResource {
  unsigned char reserved[HIP_RESOURCE_ABI_BYTES];
} hipDevWorkqueueResource;

typedef struct hipDevResource_st {
  hipDevResourceType type;
  unsigned char _internal_padding[92];
  union {
    hipDevSmResource sm;
    hipDevWorkqueueConfigResource wqConfig;
    hipDevWorkqueueResource wq;
    unsigned char _oversize[HIP_RESOURCE_ABI_BYTES];
  };
  struct hipDevResource_st* nextResource;
} hipDevResource;

typedef struct hipDevSmResourceGroupParams_st {
  unsigned int smCount;
  unsigned int coscheduledSmCount;
  unsigned int preferredCoscheduledSmCount;
  unsigned int flags;
  unsigned int reserved[12];
} hipDevSmResourceGroupParams;

HIP_PUBLIC_API hipError_t hipDeviceGetDevResource(hipDevice_t device, hipDevResource* resource,
                                                  hipDevResourceType type);
HIP_PUBLIC_API hipError_t hipStreamGetDevResource(hipStream_t stream, hipDevResource* resource,
                                                  hipDevResourceType type);
HIP_PUBLIC_API hipError_t hipDevSmResourceSplit(hipDevResource* groups, unsigned int groupCount,
                                                const hipDevResource* input, hipDevResource* remainder,
                                                unsigned int flags, hipDevSmResourceGroupParams* params);
HIP_PUBLIC_API hipError_t hipDevSmResourceSplitByCount(hipDevResource* groups, unsigned int* groupCount,
                                                       const hipDevResource* input, hipDevResource* remainder,
                                                       unsigned int flags, unsigned int minCount);
HIP_PUBLIC_API hipError_t hipDevResourceGenerateDesc(hipDevResourceDesc_t* desc, hipDevResource* resources,
                                                     unsigned int count);

HIP_PUBLIC_API hipError_t hipGreenCtxCreate(hipExecutionCtx_t* context, hipDevResourceDesc_t desc, int device,
                                            unsigned int flags);
HIP_PUBLIC_API hipError_t hipDeviceGetExecutionCtx(hipExecutionCtx_t* context, int device);
HIP_PUBLIC_API hipError_t hipExecutionCtxDestroy(hipExecutionCtx_t context);
HIP_PUBLIC_API hipError_t hipExecutionCtxGetDevResource(hipExecutionCtx_t context, hipDevResource* resource,
                                                        hipDevResourceType type);
HIP_PUBLIC_API hipError_t hipExecutionCtxGetDevice(int* device, hipExecutionCtx_t context);
HIP_PUBLIC_API hipError_t hipExecutionCtxGetId(hipExecutionCtx_t context, unsigned long long* id);
HIP_PUBLIC_API hipError_t hipExecutionCtxStreamCreate(hipStream_t* stream, hipExecutionCtx_t context,
                                                      unsigned int flags, int priority);
HIP_PUBLIC_API hipError_t hipExecutionCtxRecordEvent(hipExecutionCtx_t context, hipEvent_t event);
HIP_PUBLIC_API hipError_t hipExecutionCtxWaitEvent(hipExecutionCtx_t context, hipEvent_t event);
HIP_PUBLIC_API hipError_t hipExecutionCtxSynchronize(hipExecutionCtx_t context);

__COXA_END_DECLS
