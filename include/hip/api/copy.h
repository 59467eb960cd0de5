// Copies in one, two and three dimensions, between devices, and to and from variables.
#pragma once

#include <hip/api/error.h>
#include <hip/api/memory_types.h>

__COXA_BEGIN_DECLS

typedef enum hipMemcpyKind {
  hipMemcpyHostToHost = 0,
  hipMemcpyHostToDevice = 1,
  hipMemcpyDeviceToHost = 2,
  hipMemcpyDeviceToDevice = 3,
  hipMemcpyDefault = 4,                // worked out from the pointers
  hipMemcpyDeviceToDeviceNoCU = 1024,  // by a copy engine, never by a kernel
} hipMemcpyKind;

// Each side is an array or a pitched pointer.
typedef struct hipMemcpy3DParms {
  hipArray_t srcArray;
  hipPos srcPos;
  hipPitchedPtr srcPtr;
  hipArray_t dstArray;
  hipPos dstPos;
  hipPitchedPtr dstPtr;
  hipExtent extent;
  hipMemcpyKind kind;
} hipMemcpy3DParms;

typedef struct hipMemcpy3DPeerParms {
  hipArray_t srcArray;
  hipPos srcPos;
  hipPitchedPtr srcPtr;
  int srcDevice;
  hipArray_t dstArray;
  hipPos dstPos;
  hipPitchedPtr dstPtr;
  int dstDevice;
  hipExtent extent;
} hipMemcpy3DPeerParms;

// In these two, each side's memory type chooses among its Host, Device and Array fields.
typedef struct hip_Memcpy2D {
  size_t srcXInBytes, srcY;
  hipMemoryType srcMemoryType;
  const void* srcHost;
  hipDeviceptr_t srcDevice;
  hipArray_t srcArray;
  size_t srcPitch;

  size_t dstXInBytes, dstY;
  hipMemoryType dstMemoryType;
  void* dstHost;
  hipDeviceptr_t dstDevice;
  hipArray_t dstArray;
  size_t dstPitch;

  size_t WidthInBytes, Height;
} hip_Memcpy2D;

typedef struct HIP_MEMCPY3D {
  size_t srcXInBytes, srcY, srcZ, srcLOD;
  hipMemoryType srcMemoryType;
  const void* srcHost;
  hipDeviceptr_t srcDevice;
  hipArray_t srcArray;
  size_t srcPitch, srcHeight;

  size_t dstXInBytes, dstY, dstZ, dstLOD;
  hipMemoryType dstMemoryType;
  void* dstHost;
  hipDeviceptr_t dstDevice;
  hipArray_t dstArray;
  size_t dstPitch, dstHeight;

  size_t WidthInBytes, Height, Depth;
} HIP_MEMCPY3D;

// A form without Async uses the null stream, and returns when the host may use its side of the copy again.
HIP_PUBLIC_API hipError_t hipMemcpy(void* dst, const void* src, size_t bytes, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpyAsync(void* dst, const void* src, size_t bytes, hipMemcpyKind kind,
                                         hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemcpyWithStream(void* dst, const void* src, size_t bytes, hipMemcpyKind kind,
                                              hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMemcpyHtoD(hipDeviceptr_t dst, const void* src, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t dst, const void* src, size_t bytes, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMemcpyDtoH(void* dst, hipDeviceptr_t src, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemcpyDtoHAsync(void* dst, hipDeviceptr_t src, size_t bytes, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMemcpyDtoD(hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMemcpyPeer(void* dst, int dstDevice, const void* src, int srcDevice, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemcpyPeerAsync(void* dst, int dstDevice, const void* src, int srcDevice, size_t bytes,
                                             hipStream_t stream __COXA_DEFAULT(nullptr));

HIP_PUBLIC_API hipError_t hipMemcpyToSymbol(const void* symbol, const void* src, size_t bytes,
                                            size_t offset __COXA_DEFAULT(0),
                                            hipMemcpyKind kind __COXA_DEFAULT(hipMemcpyHostToDevice));
HIP_PUBLIC_API hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* src, size_t bytes, size_t offset,
                                                 hipMemcpyKind kind, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemcpyFromSymbol(void* dst, const void* symbol, size_t bytes,
                                              size_t offset __COXA_DEFAULT(0),
                                              hipMemcpyKind kind __COXA_DEFAULT(hipMemcpyDeviceToHost));
HIP_PUBLIC_API hipError_t hipMemcpyFromSymbolAsync(void* dst, const void* symbol, size_t bytes, size_t offset,
                                                   hipMemcpyKind kind, hipStream_t stream __COXA_DEFAULT(nullptr));

// Pitches and widths are in bytes.
HIP_PUBLIC_API hipError_t hipMemcpy2D(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width,
                                      size_t height, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipMemcpy2DAsync(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width,
                                           size_t height, hipMemcpyKind kind,
                                           hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemcpyParam2D(const hip_Memcpy2D* copy);
HIP_PUBLIC_API hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D* copy, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D* copy);

HIP_PUBLIC_API hipError_t hipMemcpy3D(const hipMemcpy3DParms* copy);
HIP_PUBLIC_API hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* copy, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemcpy3DPeer(hipMemcpy3DPeerParms* copy);
HIP_PUBLIC_API hipError_t hipMemcpy3DPeerAsync(hipMemcpy3DPeerParms* copy, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipDrvMemcpy3D(const HIP_MEMCPY3D* copy);
HIP_PUBLIC_API hipError_t hipDrvMemcpy3DAsync(const HIP_MEMCPY3D* copy, hipStream_t stream);

__COXA_END_DECLS
