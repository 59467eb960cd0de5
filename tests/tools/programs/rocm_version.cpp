#include <rocm-core/rocm_version.h>

#include <cstdio>

int main() {
  unsigned major = 0, minor = 0, patch = 0;
  if (getROCmVersion(&major, &minor, &patch) != VerSuccess || major != ROCM_VERSION_MAJOR) return 1;
  std::printf("%u.%u\n", major, minor);
}
