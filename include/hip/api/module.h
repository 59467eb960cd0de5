// Modules, which are device code loaded on one device; device variables; and linking at run time.
#pragma once

#include <hip/api/error.h>
#include <hip/api/handles.h>
#include <hip/linker_types.h>

__COXA_BEGIN_DECLS

// An image is a code object, or an offload bundle of them, which may be compressed.
HIP_PUBLIC_API hipError_t hipModuleLoad(hipModule_t* module, const char* path);
HIP_PUBLIC_API hipError_t hipModuleLoadData(hipModule_t* module, const void* image);
HIP_PUBLIC_API hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned int optionCount,
                                              hipJitOption* options, void** optionValues);
HIP_PUBLIC_API hipError_t hipModuleLoadFatBinary(hipModule_t* module, const void* image);
HIP_PUBLIC_API hipError_t hipModuleUnload(hipModule_t module);

HIP_PUBLIC_API hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name);
HIP_PUBLIC_API hipError_t hipModuleGetFunctionCount(unsigned int* count, hipModule_t module);
HIP_PUBLIC_API hipError_t hipModuleEnumerateFunctions(hipFunction_t* functions, unsigned int capacity,
                                                      hipModule_t module);
HIP_PUBLIC_API hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module,
                                             const char* name);

// A symbol is the host's address of a __device__, __constant__ or __managed__ variable.
HIP_PUBLIC_API hipError_t hipGetSymbolAddress(void** address, const void* symbol);
HIP_PUBLIC_API hipError_t hipGetSymbolSize(size_t* bytes, const void* symbol);

HIP_PUBLIC_API hipError_t hipLinkCreate(unsigned int optionCount, hipJitOption* options, void** optionValues,
                                        hipLinkState_t* link);
HIP_PUBLIC_API hipError_t hipLinkAddData(hipLinkState_t link, hipJitInputType type, void* data, size_t bytes,
                                         const char* name, unsigned int optionCount, hipJitOption* options,
                                         void** optionValues);
HIP_PUBLIC_API hipError_t hipLinkAddFile(hipLinkState_t link, hipJitInputType type, const char* path,
                                         unsigned int optionCount, hipJitOption* options, void** optionValues);
// The image lives until hipLinkDestroy.
HIP_PUBLIC_API hipError_t hipLinkComplete(hipLinkState_t link, void** image, size_t* bytes);
HIP_PUBLIC_API hipError_t hipLinkDestroy(hipLinkState_t link);

__COXA_END_DECLS
