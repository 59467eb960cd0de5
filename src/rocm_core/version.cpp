// librocm-core, which tells programs ROCm's version.
#include <hip/hip_version.h>
#include <rocm-core/rocm_version.h>

#include <cstdio>

static_assert(ROCM_VERSION_MAJOR == HIP_VERSION_MAJOR && ROCM_VERSION_MINOR == HIP_VERSION_MINOR);

VerErrors getROCmVersion(unsigned* major, unsigned* minor, unsigned* patch) {
  if (!major || !minor || !patch) return VerIncorrectParameters;
  *major = ROCM_VERSION_MAJOR;
  *minor = ROCM_VERSION_MINOR;
  *patch = ROCM_VERSION_PATCH;
  return VerSuccess;
}

VerErrors printBuildInfo() {
  std::printf("Build Info of lib = [%s]\n", ROCM_BUILD_INFO);
  return VerSuccess;
}
