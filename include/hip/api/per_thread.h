// The per-thread default stream: in each _spt function, a null stream means hipStreamPerThread.
#pragma once

#include <hip/api/array.h>
#include <hip/api/capture.h>
#include <hip/api/entry_points.h>
#include <hip/api/launch.h>

__COXA_BEGIN_DECLS

HIP_PUBLIC_API hipError_t hipMemcpy2DFromArray_spt(void* dst, size_t dstPitch, hipArray_const_t src, size_t x, size_t y,
                                                   size_t width, size_t height, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpy2DFromArrayAsync_spt(void* dst, size_t dstPitch, hipArray_const_t src, size_t x,
                                                        size_t y, size_t width, size_t height, hipMemcpyKind kind,
                                                        hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipMemcpy2DToArray_spt(hipArray_t dst, size_t x, size_t y, const void* src, size_t srcPitch,
                                                 size_t width, size_t height, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpy2DToArrayAsync_spt(hipArray_t dst, size_t x, size_t y, const void* src,
                                                      size_t srcPitch, size_t width, size_t height, hipMemcpyKind kind,
                                                      hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipMemcpyFromArray_spt(void* dst, hipArray_const_t src, size_t x, size_t y, size_t bytes,
                                                 hipMemcpyKind kind);

HIP_PUBLIC_API hipError_t hipStreamBeginCapture_spt(hipStream_t stream, hipStreamCaptureMode mode);
HIP_PUBLIC_API hipError_t hipStreamEndCapture_spt(hipStream_t stream, hipGraph_t* graph);
HIP_PUBLIC_API hipError_t hipStreamGetCaptureInfo_spt(hipStream_t stream, hipStreamCaptureStatus* status,
                                                      unsigned long long* id);
HIP_PUBLIC_API hipError_t hipStreamGetCaptureInfo_v2_spt(hipStream_t stream, hipStreamCaptureStatus* status,
                                                         unsigned long long* id __COXA_DEFAULT(nullptr),
                                                         hipGraph_t* graph __COXA_DEFAULT(nullptr),
                                                         const hipGraphNode_t** dependencies __COXA_DEFAULT(nullptr),
                                                         size_t* dependencyCount __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipStreamIsCapturing_spt(hipStream_t stream, hipStreamCaptureStatus* status);

HIP_PUBLIC_API hipError_t hipMemcpy_spt(void* dst, const void* src, size_t bytes, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpy2D_spt(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width,
                                          size_t height, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpy2DAsync_spt(void* dst, size_t dstPitch, const void* src, size_t srcPitch,
                                               size_t width, size_t height, hipMemcpyKind kind,
                                               hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipMemcpy3D_spt(const hipMemcpy3DParms* copy);
HIP_PUBLIC_API hipError_t hipMemcpy3DAsync_spt(const hipMemcpy3DParms* copy,
                                               hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipMemcpyAsync_spt(void* dst, const void* src, size_t bytes, hipMemcpyKind kind,
                                             hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipMemcpyFromSymbol_spt(void* dst, const void* symbol, size_t bytes,
                                                  size_t offset __COXA_DEFAULT(0),
                                                  hipMemcpyKind kind __COXA_DEFAULT(hipMemcpyDeviceToHost));
HIP_PUBLIC_API hipError_t hipMemcpyFromSymbolAsync_spt(void* dst, const void* symbol, size_t bytes, size_t offset,
                                                       hipMemcpyKind kind,
                                                       hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipMemcpyToSymbol_spt(const void* symbol, const void* src, size_t bytes,
                                                size_t offset __COXA_DEFAULT(0),
                                                hipMemcpyKind kind __COXA_DEFAULT(hipMemcpyHostToDevice));
HIP_PUBLIC_API hipError_t hipMemcpyToSymbolAsync_spt(const void* symbol, const void* src, size_t bytes, size_t offset,
                                                     hipMemcpyKind kind,
                                                     hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));

HIP_PUBLIC_API hipError_t hipGetDriverEntryPoint_spt(const char* symbol, void** function, unsigned long long flags,
                                                     hipDriverEntryPointQueryResult* status __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipGetProcAddress_spt(const char* symbol, void** function, int version, uint64_t flags,
                                                hipDriverProcAddressQueryResult* status __COXA_DEFAULT(nullptr));

HIP_PUBLIC_API hipError_t hipEventRecord_spt(hipEvent_t event, hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipStreamWaitEvent_spt(hipStream_t stream, hipEvent_t event,
                                                 unsigned int flags __COXA_DEFAULT(0));

HIP_PUBLIC_API hipError_t hipMemset_spt(void* dst, int value, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemset2D_spt(void* dst, size_t pitch, int value, size_t width, size_t height);
HIP_PUBLIC_API hipError_t hipMemset2DAsync_spt(void* dst, size_t pitch, int value, size_t width, size_t height,
                                               hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipMemset3D_spt(hipPitchedPtr dst, int value, hipExtent extent);
HIP_PUBLIC_API hipError_t hipMemset3DAsync_spt(hipPitchedPtr dst, int value, hipExtent extent,
                                               hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipMemsetAsync_spt(void* dst, int value, size_t bytes,
                                             hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));

HIP_PUBLIC_API hipError_t hipGraphLaunch_spt(hipGraphExec_t exec, hipStream_t stream);

HIP_PUBLIC_API hipError_t hipLaunchCooperativeKernel_spt(const void* kernel, dim3 grid, dim3 block, void** args,
                                                         unsigned int sharedBytes,
                                                         hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));
HIP_PUBLIC_API hipError_t hipLaunchKernel_spt(const void* kernel, dim3 grid, dim3 block, void** args,
                                              size_t sharedBytes __COXA_DEFAULT(0),
                                              hipStream_t stream __COXA_DEFAULT(hipStreamPerThread));

HIP_PUBLIC_API hipError_t hipLaunchHostFunc_spt(hipStream_t stream, hipHostFn_t function, void* userData);
HIP_PUBLIC_API hipError_t hipStreamAddCallback_spt(hipStream_t stream, hipStreamCallback_t callback, void* userData,
                                                   unsigned int flags);
HIP_PUBLIC_API hipError_t hipStreamGetFlags_spt(hipStream_t stream, unsigned int* flags);
HIP_PUBLIC_API hipError_t hipStreamGetPriority_spt(hipStream_t stream, int* priority);
HIP_PUBLIC_API hipError_t hipStreamQuery_spt(hipStream_t stream);
HIP_PUBLIC_API hipError_t hipStreamSynchronize_spt(hipStream_t stream);

// -fgpu-default-stream=per-thread defines this macro.
#if defined(HIP_API_PER_THREAD_DEFAULT_STREAM) && !defined(COXA_BUILDING_RUNTIME)
#define __HIP_STREAM_PER_THREAD
#define hipEventRecord hipEventRecord_spt
#define hipGetDriverEntryPoint hipGetDriverEntryPoint_spt
#define hipGetProcAddress hipGetProcAddress_spt
#define hipGraphLaunch hipGraphLaunch_spt
#define hipLaunchCooperativeKernel hipLaunchCooperativeKernel_spt
#define hipLaunchHostFunc hipLaunchHostFunc_spt
#define hipLaunchKernel hipLaunchKernel_spt
#define hipMemcpy hipMemcpy_spt
#define hipMemcpy2D hipMemcpy2D_spt
#define hipMemcpy2DAsync hipMemcpy2DAsync_spt
#define hipMemcpy2DFromArray hipMemcpy2DFromArray_spt
#define hipMemcpy2DFromArrayAsync hipMemcpy2DFromArrayAsync_spt
#define hipMemcpy2DToArray hipMemcpy2DToArray_spt
#define hipMemcpy2DToArrayAsync hipMemcpy2DToArrayAsync_spt
#define hipMemcpy3D hipMemcpy3D_spt
#define hipMemcpy3DAsync hipMemcpy3DAsync_spt
#define hipMemcpyAsync hipMemcpyAsync_spt
#define hipMemcpyFromArray hipMemcpyFromArray_spt
#define hipMemcpyFromSymbol hipMemcpyFromSymbol_spt
#define hipMemcpyFromSymbolAsync hipMemcpyFromSymbolAsync_spt
#define hipMemcpyToSymbol hipMemcpyToSymbol_spt
#define hipMemcpyToSymbolAsync hipMemcpyToSymbolAsync_spt
#define hipMemset hipMemset_spt
#define hipMemset2D hipMemset2D_spt
#define hipMemset2DAsync hipMemset2DAsync_spt
#define hipMemset3D hipMemset3D_spt
#define hipMemset3DAsync hipMemset3DAsync_spt
#define hipMemsetAsync hipMemsetAsync_spt
#define hipStreamAddCallback hipStreamAddCallback_spt
#define hipStreamBeginCapture hipStreamBeginCapture_spt
#define hipStreamEndCapture hipStreamEndCapture_spt
#define hipStreamGetCaptureInfo hipStreamGetCaptureInfo_spt
#define hipStreamGetCaptureInfo_v2 hipStreamGetCaptureInfo_v2_spt
#define hipStreamGetFlags hipStreamGetFlags_spt
#define hipStreamGetPriority hipStreamGetPriority_spt
#define hipStreamIsCapturing hipStreamIsCapturing_spt
#define hipStreamQuery hipStreamQuery_spt
#define hipStreamSynchronize hipStreamSynchronize_spt
#define hipStreamWaitEvent hipStreamWaitEvent_spt
#endif

__COXA_END_DECLS
