// A libcuda.so.1 that describes a machine, as the MOCK_ variables say, and can run nothing.
#include <cstdio>
#include <cstdlib>

#include "softgpu/nvidia/cuda.h"

namespace coxa::nvidia {
namespace {

int setting(const char* name, int usual) { return std::getenv(name) ? std::atoi(std::getenv(name)) : usual; }

template <class T>
int answer(T* place, T value) {
  *place = value;
  return cu::kSuccess;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int cuInit(unsigned) { return setting("MOCK_INIT_RESULT", cu::kSuccess); }
int cuDriverGetVersion(int* version) { return answer(version, setting("MOCK_VERSION", 12040)); }
int cuGetErrorString(int, const char** text) { return answer(text, "the mock refuses"); }
int cuDeviceGetCount(int* count) { return answer(count, setting("MOCK_CARDS", 1)); }
int cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal); }

int cuDeviceGetName(char* name, int size, int) {
  std::snprintf(name, size, "Mock Card");
  return cu::kSuccess;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
  const int capability = setting("MOCK_CAPABILITY", 90);
  if (attribute == cu::kMajor) return answer(value, capability / 10);
  if (attribute == cu::kMinor) return answer(value, capability % 10);
  return answer(value, attribute == cu::kHasVirtualMemory ? setting("MOCK_VIRTUAL_MEMORY", 1) : 2);
}
}
#pragma GCC visibility pop

}  // namespace coxa::nvidia
