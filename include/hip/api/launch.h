// Launching kernels. Arguments are copied before a launch returns.
#pragma once

#include <hip/api/dim3.h>
#include <hip/api/error.h>
#include <hip/api/launch_attributes.h>

__COXA_BEGIN_DECLS

// The keys of an `extra` array, which passes the arguments as one packed buffer:
// {HIP_LAUNCH_PARAM_BUFFER_POINTER, buffer, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END}.
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void*)0x01)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void*)0x02)
#define HIP_LAUNCH_PARAM_END ((void*)0x03)

// The kernel need not wait for the stream's earlier work.
#define hipExtAnyOrderLaunch 0x1

#define hipCooperativeLaunchMultiDeviceNoPreSync 0x1
#define hipCooperativeLaunchMultiDeviceNoPostSync 0x2

typedef struct hipLaunchParams_t {
  void* func;
  dim3 gridDim;
  dim3 blockDim;
  void** args;
  size_t sharedMem;
  hipStream_t stream;
} hipLaunchParams;

typedef struct hipFunctionLaunchParams_t {
  hipFunction_t function;
  unsigned int gridDimX, gridDimY, gridDimZ;
  unsigned int blockDimX, blockDimY, blockDimZ;
  unsigned int sharedMemBytes;
  hipStream_t hStream;
  void** kernelParams;
} hipFunctionLaunchParams;

typedef struct hipLaunchConfig_st {
  dim3 gridDim;
  dim3 blockDim;
  size_t dynamicSmemBytes;
  hipStream_t stream;
  hipLaunchAttribute* attrs;
  unsigned int numAttrs;
} hipLaunchConfig_t;

typedef struct HIP_LAUNCH_CONFIG_st {
  unsigned int gridDimX, gridDimY, gridDimZ;
  unsigned int blockDimX, blockDimY, blockDimZ;
  unsigned int sharedMemBytes;
  hipStream_t hStream;
  hipLaunchAttribute* attrs;
  unsigned int numAttrs;
} HIP_LAUNCH_CONFIG;

// args has a pointer to each of the kernel's arguments.
HIP_PUBLIC_API hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** args,
                                          size_t sharedBytes __COXA_DEFAULT(0),
                                          hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipLaunchKernelExC(const hipLaunchConfig_t* config, const void* kernel, void** args);
// start and stop, unless null, are recorded around the kernel.
HIP_PUBLIC_API hipError_t hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** args, size_t sharedBytes,
                                             hipStream_t stream, hipEvent_t start, hipEvent_t stop, int flags);
HIP_PUBLIC_API hipError_t hipExtLaunchMultiKernelMultiDevice(hipLaunchParams* launches, int count, unsigned int flags);

// These take args or extra, not both.
HIP_PUBLIC_API hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned int gridX, unsigned int gridY,
                                                unsigned int gridZ, unsigned int blockX, unsigned int blockY,
                                                unsigned int blockZ, unsigned int sharedBytes, hipStream_t stream,
                                                void** args, void** extra);
HIP_PUBLIC_API hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG* config, hipFunction_t function, void** args,
                                               void** extra);
// The grid is counted in threads, not blocks, so its last blocks may be partial.
HIP_PUBLIC_API hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t threadsX, uint32_t threadsY,
                                                   uint32_t threadsZ, uint32_t blockX, uint32_t blockY, uint32_t blockZ,
                                                   size_t sharedBytes, hipStream_t stream, void** args, void** extra,
                                                   hipEvent_t start __COXA_DEFAULT(nullptr),
                                                   hipEvent_t stop __COXA_DEFAULT(nullptr),
                                                   uint32_t flags __COXA_DEFAULT(0));
HIP_PUBLIC_API hipError_t hipHccModuleLaunchKernel(hipFunction_t function, uint32_t threadsX, uint32_t threadsY,
                                                   uint32_t threadsZ, uint32_t blockX, uint32_t blockY, uint32_t blockZ,
                                                   size_t sharedBytes, hipStream_t stream, void** args, void** extra,
                                                   hipEvent_t start __COXA_DEFAULT(nullptr),
                                                   hipEvent_t stop __COXA_DEFAULT(nullptr));

// All blocks of a cooperative launch are resident at once, so the whole grid can synchronise.
HIP_PUBLIC_API hipError_t hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** args,
                                                     unsigned int sharedBytes, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipLaunchCooperativeKernelMultiDevice(hipLaunchParams* launches, int count,
                                                                unsigned int flags);
HIP_PUBLIC_API hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned int gridX,
                                                           unsigned int gridY, unsigned int gridZ, unsigned int blockX,
                                                           unsigned int blockY, unsigned int blockZ,
                                                           unsigned int sharedBytes, hipStream_t stream, void** args);
HIP_PUBLIC_API hipError_t hipModuleLaunchCooperativeKernelMultiDevice(hipFunctionLaunchParams* launches,
                                                                      unsigned int count, unsigned int flags);

// A launch in three steps, as old compilers emit it.
HIP_PUBLIC_API hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t sharedBytes __COXA_DEFAULT(0),
                                           hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipSetupArgument(const void* argument, size_t bytes, size_t offset);
HIP_PUBLIC_API hipError_t hipLaunchByPtr(const void* kernel);

__COXA_END_DECLS
