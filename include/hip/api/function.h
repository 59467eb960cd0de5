// What a kernel needs of the device, and the limits and hints that can be set on it.
#pragma once

#include <hip/api/device.h>

__COXA_BEGIN_DECLS

typedef struct hipFuncAttributes {
  int binaryVersion;
  int cacheModeCA;
  size_t constSizeBytes;
  size_t localSizeBytes;  // scratch memory for each thread
  int maxDynamicSharedSizeBytes;
  int maxThreadsPerBlock;
  int numRegs;
  int preferredShmemCarveout;
  int ptxVersion;
  size_t sharedSizeBytes;  // the static part alone
} hipFuncAttributes;

typedef enum hipFunction_attribute {
  HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
  HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
  HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
  HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
  HIP_FUNC_ATTRIBUTE_NUM_REGS,
  HIP_FUNC_ATTRIBUTE_PTX_VERSION,
  HIP_FUNC_ATTRIBUTE_BINARY_VERSION,
  HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA,
  HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
  HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
  HIP_FUNC_ATTRIBUTE_CLUSTER_DIM_MUST_BE_SET,
  HIP_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
  HIP_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
  HIP_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
  HIP_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
  HIP_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
  HIP_FUNC_ATTRIBUTE_MAX,
} hipFunction_attribute;

// The tail of hipFunction_attribute, under the runtime API's names.
typedef enum hipFuncAttribute {
  hipFuncAttributeMaxDynamicSharedMemorySize = HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
  hipFuncAttributePreferredSharedMemoryCarveout,
  hipFuncAttributeClusterDimMustBeSet,
  hipFuncAttributeRequiredClusterWidth,
  hipFuncAttributeRequiredClusterHeight,
  hipFuncAttributeRequiredClusterDepth,
  hipFuncAttributeNonPortableClusterSizeAllowed,
  hipFuncAttributeClusterSchedulingPolicyPreference,
  hipFuncAttributeMax,
} hipFuncAttribute;

// Here and elsewhere, a `const void* kernel` is the address of a __global__ function, a hipKernel_t or a hipFunction_t.
HIP_PUBLIC_API hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* kernel);
HIP_PUBLIC_API hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel);
HIP_PUBLIC_API hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function);
HIP_PUBLIC_API hipError_t hipFuncSetAttribute(const void* kernel, hipFuncAttribute attribute, int value);
HIP_PUBLIC_API hipError_t hipFuncSetCacheConfig(const void* kernel, hipFuncCache_t config);
HIP_PUBLIC_API hipError_t hipFuncSetSharedMemConfig(const void* kernel, hipSharedMemConfig config);

__COXA_END_DECLS
