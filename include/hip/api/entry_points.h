// Starting the runtime, its version, and finding its functions by name.
#pragma once

#include <hip/api/error.h>
#include <hip/api/handles.h>

__COXA_BEGIN_DECLS

#define HIP_GET_PROC_ADDRESS_DEFAULT 0x0
#define HIP_GET_PROC_ADDRESS_LEGACY_STREAM 0x1
#define HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM 0x2

#define hipEnableDefault 0x0
#define hipEnableLegacyStream 0x1
#define hipEnablePerThreadDefaultStream 0x2

typedef enum hipDriverProcAddressQueryResult {
  HIP_GET_PROC_ADDRESS_SUCCESS,
  HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND,
  HIP_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT,
} hipDriverProcAddressQueryResult;

typedef enum hipDriverEntryPointQueryResult {
  hipDriverEntryPointSuccess,
  hipDriverEntryPointSymbolNotFound,
  hipDriverEntryPointVersionNotSufficent,  // HIP's spelling
} hipDriverEntryPointQueryResult;

// Optional: the first call that needs a device starts the runtime. flags must be 0.
HIP_PUBLIC_API hipError_t hipInit(unsigned int flags);
HIP_PUBLIC_API hipError_t hipDriverGetVersion(int* version);
HIP_PUBLIC_API hipError_t hipRuntimeGetVersion(int* version);

// version is 100 * major + minor, and chooses among the revisions of a function.
HIP_PUBLIC_API hipError_t hipGetProcAddress(const char* symbol, void** function, int version, uint64_t flags,
                                            hipDriverProcAddressQueryResult* status __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags,
                                                 hipDriverEntryPointQueryResult* status __COXA_DEFAULT(nullptr));

__COXA_END_DECLS
