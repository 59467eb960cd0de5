// The release of ROCm that the prefix stands in for. It has HIP's number.
#pragma once
#define _ROCM_VERSION_H_

// Build systems read these with regular expressions, so they are plain numbers.
#define ROCM_VERSION_MAJOR 7
#define ROCM_VERSION_MINOR 15
#define ROCM_VERSION_PATCH 0
#define ROCM_BUILD_INFO "7.15.0-coxa"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum VerErrors {
  VerSuccess = 0,
  VerIncorrectParameters,
  VerMemoryAllocationFailed,
  VerValuesNotDefined,
  VerErrorMAX
} VerErrors;

// Both are in librocm-core.
__attribute__((visibility("default"))) VerErrors getROCmVersion(unsigned* major, unsigned* minor, unsigned* patch);
__attribute__((visibility("default"))) VerErrors printBuildInfo(void);

#ifdef __cplusplus
}
#endif
