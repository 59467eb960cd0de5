// Contexts, for code ported from CUDA's driver API. A context is another name for its device.
#pragma once

#include <hip/api/device.h>

__COXA_BEGIN_DECLS

HIP_PUBLIC_API hipError_t hipCtxCreate(hipCtx_t* context, unsigned int flags, hipDevice_t device);
HIP_PUBLIC_API hipError_t hipCtxDestroy(hipCtx_t context);

// Each thread has a stack of contexts, whose top decides its current device.
HIP_PUBLIC_API hipError_t hipCtxPushCurrent(hipCtx_t context);
HIP_PUBLIC_API hipError_t hipCtxPopCurrent(hipCtx_t* context);
HIP_PUBLIC_API hipError_t hipCtxSetCurrent(hipCtx_t context);
HIP_PUBLIC_API hipError_t hipCtxGetCurrent(hipCtx_t* context);

HIP_PUBLIC_API hipError_t hipCtxGetDevice(hipDevice_t* device);
HIP_PUBLIC_API hipError_t hipCtxGetFlags(unsigned int* flags);
HIP_PUBLIC_API hipError_t hipCtxGetApiVersion(hipCtx_t context, unsigned int* version);
HIP_PUBLIC_API hipError_t hipCtxGetCacheConfig(hipFuncCache_t* config);
HIP_PUBLIC_API hipError_t hipCtxSetCacheConfig(hipFuncCache_t config);
HIP_PUBLIC_API hipError_t hipCtxGetSharedMemConfig(hipSharedMemConfig* config);
HIP_PUBLIC_API hipError_t hipCtxSetSharedMemConfig(hipSharedMemConfig config);
HIP_PUBLIC_API hipError_t hipCtxSynchronize(void);
HIP_PUBLIC_API hipError_t hipCtxEnablePeerAccess(hipCtx_t peer, unsigned int flags);
HIP_PUBLIC_API hipError_t hipCtxDisablePeerAccess(hipCtx_t peer);

HIP_PUBLIC_API hipError_t hipDevicePrimaryCtxRetain(hipCtx_t* context, hipDevice_t device);
HIP_PUBLIC_API hipError_t hipDevicePrimaryCtxRelease(hipDevice_t device);
HIP_PUBLIC_API hipError_t hipDevicePrimaryCtxReset(hipDevice_t device);
HIP_PUBLIC_API hipError_t hipDevicePrimaryCtxGetState(hipDevice_t device, unsigned int* flags, int* active);
HIP_PUBLIC_API hipError_t hipDevicePrimaryCtxSetFlags(hipDevice_t device, unsigned int flags);

__COXA_END_DECLS
