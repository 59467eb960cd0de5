// Filling memory with a repeated 8-, 16- or 32-bit value.
#pragma once

#include <hip/api/error.h>
#include <hip/api/memory_types.h>

__COXA_BEGIN_DECLS

// These use the low byte of value, and count in bytes.
HIP_PUBLIC_API hipError_t hipMemset(void* dst, int value, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemsetAsync(void* dst, int value, size_t bytes,
                                         hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemset2D(void* dst, size_t pitch, int value, size_t width, size_t height);
HIP_PUBLIC_API hipError_t hipMemset2DAsync(void* dst, size_t pitch, int value, size_t width, size_t height,
                                           hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemset3D(hipPitchedPtr dst, int value, hipExtent extent);
HIP_PUBLIC_API hipError_t hipMemset3DAsync(hipPitchedPtr dst, int value, hipExtent extent,
                                           hipStream_t stream __COXA_DEFAULT(nullptr));

// These count in elements.
HIP_PUBLIC_API hipError_t hipMemsetD8(hipDeviceptr_t dst, unsigned char value, size_t count);
HIP_PUBLIC_API hipError_t hipMemsetD8Async(hipDeviceptr_t dst, unsigned char value, size_t count,
                                           hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemsetD16(hipDeviceptr_t dst, unsigned short value, size_t count);
HIP_PUBLIC_API hipError_t hipMemsetD16Async(hipDeviceptr_t dst, unsigned short value, size_t count,
                                            hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemsetD32(hipDeviceptr_t dst, int value, size_t count);
HIP_PUBLIC_API hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count,
                                            hipStream_t stream __COXA_DEFAULT(nullptr));

// The pitch and the width are in bytes, where CUDA's width is in elements.
HIP_PUBLIC_API hipError_t hipMemsetD2D8(hipDeviceptr_t dst, size_t pitch, unsigned char value, size_t width,
                                        size_t height);
HIP_PUBLIC_API hipError_t hipMemsetD2D8Async(hipDeviceptr_t dst, size_t pitch, unsigned char value, size_t width,
                                             size_t height, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemsetD2D16(hipDeviceptr_t dst, size_t pitch, unsigned short value, size_t width,
                                         size_t height);
HIP_PUBLIC_API hipError_t hipMemsetD2D16Async(hipDeviceptr_t dst, size_t pitch, unsigned short value, size_t width,
                                              size_t height, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemsetD2D32(hipDeviceptr_t dst, size_t pitch, unsigned int value, size_t width,
                                         size_t height);
HIP_PUBLIC_API hipError_t hipMemsetD2D32Async(hipDeviceptr_t dst, size_t pitch, unsigned int value, size_t width,
                                              size_t height, hipStream_t stream __COXA_DEFAULT(nullptr));

__COXA_END_DECLS
