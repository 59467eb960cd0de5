// Compiles a kernel at run time, and prints whether that worked.
#include <hip/hiprtc.h>

#include <cstdio>

int main() {
  hiprtcProgram program = nullptr;
  const char* target = "--offload-arch=gfx942";
  hiprtcResult result = hiprtcCreateProgram(&program, "__global__ void idle() {}", "idle.hip", 0, nullptr, nullptr);
  if (result == HIPRTC_SUCCESS) result = hiprtcCompileProgram(program, 1, &target);
  std::puts(hiprtcGetErrorString(result));
}
