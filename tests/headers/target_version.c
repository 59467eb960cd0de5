// What the names that depend on HIP_TARGET_API_VERSION mean. EXPECTED is the version that this build should get.
#include <hip/hip_runtime.h>

#define SAME(a, b) _Static_assert(__builtin_types_compatible_p(__typeof__(a), __typeof__(b)), #a)

_Static_assert(HIP_TARGET_API_VERSION == EXPECTED, "the version");

#if EXPECTED >= 800
SAME(hipMemAdvise, hipError_t(const void*, size_t, hipMemoryAdvise, hipMemLocation));
#else
SAME(hipMemAdvise, hipError_t(const void*, size_t, hipMemoryAdvise, int));
#endif

SAME(hipGetDeviceProperties, hipError_t(hipDeviceProp_t*, int));
#if EXPECTED >= 600
SAME(hipDeviceProp_t, hipDeviceProp_tR0600);
#else
SAME(hipDeviceProp_t, hipDeviceProp_tR0000);
#endif

HIP_DEPRECATED(HIP_DEPRECATED_MSG) void retired(void);
