// Managed memory, which the host and every device reach at one address, and hints on where to keep it.
#pragma once

#include <hip/api/error.h>
#include <hip/api/memory_types.h>

__COXA_BEGIN_DECLS

#define hipMemAttachGlobal 0x1
#define hipMemAttachHost 0x2
#define hipMemAttachSingle 0x4

typedef enum hipMemoryAdvise {
  hipMemAdviseSetReadMostly = 1,
  hipMemAdviseUnsetReadMostly = 2,
  hipMemAdviseSetPreferredLocation = 3,
  hipMemAdviseUnsetPreferredLocation = 4,
  hipMemAdviseSetAccessedBy = 5,
  hipMemAdviseUnsetAccessedBy = 6,
  hipMemAdviseSetCoarseGrain = 100,
  hipMemAdviseUnsetCoarseGrain = 101,
} hipMemoryAdvise;

typedef enum hipMemRangeAttribute {
  hipMemRangeAttributeReadMostly = 1,
  hipMemRangeAttributePreferredLocation = 2,
  hipMemRangeAttributeAccessedBy = 3,
  hipMemRangeAttributeLastPrefetchLocation = 4,
  hipMemRangeAttributeCoherencyMode = 100,
} hipMemRangeAttribute;

typedef enum hipMemRangeCoherencyMode {
  hipMemRangeCoherencyModeFineGrain,
  hipMemRangeCoherencyModeCoarseGrain,
  hipMemRangeCoherencyModeIndeterminate,  // the range has some of each
} hipMemRangeCoherencyMode;

// Free it with hipFree.
HIP_PUBLIC_API hipError_t hipMallocManaged(void** pointer, size_t bytes,
                                           unsigned int flags __COXA_DEFAULT(hipMemAttachGlobal));
HIP_PUBLIC_API hipError_t hipStreamAttachMemAsync(hipStream_t stream, void* pointer, size_t bytes __COXA_DEFAULT(0),
                                                  unsigned int flags __COXA_DEFAULT(hipMemAttachSingle));

// device may be hipCpuDeviceId.
HIP_PUBLIC_API hipError_t hipMemAdvise(const void* pointer, size_t bytes, hipMemoryAdvise advice, int device);
HIP_PUBLIC_API hipError_t hipMemAdvise_v2(const void* pointer, size_t bytes, hipMemoryAdvise advice,
                                          hipMemLocation location);
HIP_PUBLIC_API hipError_t hipMemPrefetchAsync(const void* pointer, size_t bytes, int device,
                                              hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemPrefetchAsync_v2(const void* pointer, size_t bytes, hipMemLocation location,
                                                 unsigned int flags, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemRangeGetAttribute(void* value, size_t valueBytes, hipMemRangeAttribute attribute,
                                                  const void* pointer, size_t bytes);
HIP_PUBLIC_API hipError_t hipMemRangeGetAttributes(void** values, size_t* valueSizes, hipMemRangeAttribute* attributes,
                                                   size_t count, const void* pointer, size_t bytes);

// locations[i] applies from range firstRanges[i] up to the next entry's. A discarded range's contents are undefined.
HIP_PUBLIC_API hipError_t hipMemPrefetchBatchAsync(void** pointers, size_t* sizes, size_t count,
                                                   hipMemLocation* locations, size_t* firstRanges, size_t locationCount,
                                                   unsigned long long flags, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMemDiscardBatchAsync(void** pointers, size_t* sizes, size_t count,
                                                  unsigned long long flags, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipDrvMemDiscardBatchAsync(hipDeviceptr_t* pointers, size_t* sizes, size_t count,
                                                     unsigned long long flags, hipStream_t stream);
HIP_PUBLIC_API hipError_t hipMemDiscardAndPrefetchBatchAsync(void** pointers, size_t* sizes, size_t count,
                                                             hipMemLocation* locations, size_t* firstRanges,
                                                             size_t locationCount, unsigned long long flags,
                                                             hipStream_t stream);
HIP_PUBLIC_API hipError_t hipDrvMemDiscardAndPrefetchBatchAsync(hipDeviceptr_t* pointers, size_t* sizes, size_t count,
                                                                hipMemLocation* locations, size_t* firstRanges,
                                                                size_t locationCount, unsigned long long flags,
                                                                hipStream_t stream);

__COXA_END_DECLS
