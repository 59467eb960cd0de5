// What profilers, tracers and debuggers ask of the runtime.
#pragma once

#include <hip/api/error.h>
#include <hip/api/handles.h>

__COXA_BEGIN_DECLS

HIP_PUBLIC_API const char* hipApiName(uint32_t id);
HIP_PUBLIC_API const char* hipKernelNameRef(hipFunction_t function);
HIP_PUBLIC_API const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t stream);
HIP_PUBLIC_API int hipGetStreamDeviceId(hipStream_t stream);

HIP_PUBLIC_API hipError_t hipProfilerStart(void);
HIP_PUBLIC_API hipError_t hipProfilerStop(void);

HIP_PUBLIC_API hipError_t hipExtEnableLogging(void);
HIP_PUBLIC_API hipError_t hipExtDisableLogging(void);
HIP_PUBLIC_API hipError_t hipExtSetLoggingParams(size_t level, size_t size, size_t mask);

HIP_PUBLIC_API const char* amd_dbgapi_get_build_name(void);
HIP_PUBLIC_API const char* amd_dbgapi_get_git_hash(void);
HIP_PUBLIC_API size_t amd_dbgapi_get_build_id(void);

// AMD's own tools bring their declarations of these, with the record types that they use.
#ifdef COXA_BUILDING_RUNTIME
typedef int (*hipTracerCallback)(uint32_t domain, uint32_t operation, void* data);

// What __hipOnError receives. version is 1.
typedef struct hipErrorInfo {
  uint32_t version;
  uint32_t code;
  const char* name;
  const char* text;
} hipErrorInfo;

// Does nothing: it is called for each failure, as a place for a breakpoint.
HIP_PUBLIC_API void __hipOnError(const void* info);

HIP_PUBLIC_API void __hipGetPCH(const char** header, unsigned int* bytes);
HIP_PUBLIC_API const char* hipGetCmdName(uint32_t id);
HIP_PUBLIC_API void hipRegisterTracerCallback(hipTracerCallback callback);
#endif

__COXA_END_DECLS
