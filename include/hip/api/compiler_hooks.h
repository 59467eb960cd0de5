// The functions that clang's generated host code calls.
#pragma once

#include <hip/api/dim3.h>
#include <hip/api/error.h>
#include <hip/api/handles.h>

__COXA_BEGIN_DECLS

// kernel<<<...>>>(...) pushes its configuration, and the kernel's host stub pops it and calls hipLaunchKernel.
HIP_PUBLIC_API hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes __COXA_DEFAULT(0),
                                                     hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes, hipStream_t* stream);

// Called by each translation unit's constructor and destructor. Programs that call these by hand declare them in
// ways of their own, so they are hidden from all but the runtime.
#ifdef COXA_BUILDING_RUNTIME
HIP_PUBLIC_API void** __hipRegisterFatBinary(const void* wrapper);
HIP_PUBLIC_API void __hipUnregisterFatBinary(void** binary);
HIP_PUBLIC_API void __hipRegisterFunction(void** binary, const void* stub, char* deviceFunction, const char* name,
                                          unsigned int threadLimit, void* threadId, void* blockId, dim3* block,
                                          dim3* grid, int* warpSize);
HIP_PUBLIC_API void __hipRegisterVar(void** binary, void* symbol, char* hostName, char* name, int isExtern,
                                     size_t bytes, int isConstant, int isGlobal);
// The runtime stores the variable's address in *pointer, through which the host code reaches it.
HIP_PUBLIC_API void __hipRegisterManagedVar(void* binary, void** pointer, void* initialValue, const char* name,
                                            size_t bytes, unsigned int alignment);
HIP_PUBLIC_API void __hipRegisterSurface(void** binary, void* symbol, char* hostName, char* name, int type,
                                         int isExtern);
HIP_PUBLIC_API void __hipRegisterTexture(void** binary, void* symbol, char* hostName, char* name, int type,
                                         int normalized, int isExtern);

// Host code from clang 14 and earlier converts half floats with these.
HIP_PUBLIC_API float __gnu_h2f_ieee(unsigned short half);
HIP_PUBLIC_API unsigned short __gnu_f2h_ieee(float value);
#endif

__COXA_END_DECLS
