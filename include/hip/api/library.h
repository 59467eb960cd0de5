// Libraries: device code that belongs to no one device, and whose kernels launch on whichever is current.
#pragma once

#include <hip/api/function.h>
#include <hip/linker_types.h>

__COXA_BEGIN_DECLS

// Loading is lazy: a bad image is reported by the first call that looks inside it.
HIP_PUBLIC_API hipError_t hipLibraryLoadData(hipLibrary_t* library, const void* image, hipJitOption* jitOptions,
                                             void** jitOptionValues, unsigned int jitOptionCount,
                                             hipLibraryOption* libraryOptions, void** libraryOptionValues,
                                             unsigned int libraryOptionCount);
HIP_PUBLIC_API hipError_t hipLibraryLoadFromFile(hipLibrary_t* library, const char* path, hipJitOption* jitOptions,
                                                 void** jitOptionValues, unsigned int jitOptionCount,
                                                 hipLibraryOption* libraryOptions, void** libraryOptionValues,
                                                 unsigned int libraryOptionCount);
HIP_PUBLIC_API hipError_t hipLibraryUnload(hipLibrary_t library);

HIP_PUBLIC_API hipError_t hipLibraryGetKernel(hipKernel_t* kernel, hipLibrary_t library, const char* name);
HIP_PUBLIC_API hipError_t hipLibraryGetKernelCount(unsigned int* count, hipLibrary_t library);
HIP_PUBLIC_API hipError_t hipLibraryEnumerateKernels(hipKernel_t* kernels, unsigned int capacity, hipLibrary_t library);
HIP_PUBLIC_API hipError_t hipLibraryGetUnifiedFunction(void** function, hipLibrary_t library, const char* name);

// Each device has its own module and variables, but all share a managed variable. address or bytes may be null.
HIP_PUBLIC_API hipError_t hipLibraryGetModule(hipModule_t* module, hipLibrary_t library);
HIP_PUBLIC_API hipError_t hipLibraryGetGlobal(void** address, size_t* bytes, hipLibrary_t library, const char* name);
HIP_PUBLIC_API hipError_t hipLibraryGetManaged(void** address, size_t* bytes, hipLibrary_t library, const char* name);

HIP_PUBLIC_API hipError_t hipKernelGetFunction(hipFunction_t* function, hipKernel_t kernel);
HIP_PUBLIC_API hipError_t hipKernelGetLibrary(hipLibrary_t* library, hipKernel_t kernel);
HIP_PUBLIC_API hipError_t hipKernelGetName(const char** name, hipKernel_t kernel);
HIP_PUBLIC_API hipError_t hipKernelGetParamInfo(hipKernel_t kernel, size_t index, size_t* offset, size_t* bytes);

// Attributes are kept for each device. One set with hipFuncSetAttribute takes precedence.
HIP_PUBLIC_API hipError_t hipKernelGetAttribute(int* value, hipFunction_attribute attribute, hipKernel_t kernel,
                                                hipDevice_t device);
HIP_PUBLIC_API hipError_t hipKernelSetAttribute(hipFunction_attribute attribute, int value, hipKernel_t kernel,
                                                hipDevice_t device);
HIP_PUBLIC_API hipError_t hipKernelSetAttributeForDevice(hipKernel_t kernel, hipFuncAttribute attribute, int value,
                                                         int device);
HIP_PUBLIC_API hipError_t hipKernelSetCacheConfig(hipKernel_t kernel, hipFuncCache_t config, hipDevice_t device);

__COXA_END_DECLS
