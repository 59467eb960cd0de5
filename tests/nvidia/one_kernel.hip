// Prints what its first HIP call returns, and then tries a kernel whatever that was.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void store(int* place) { *place = 42; }

int main() {
  int* place = nullptr;
  std::printf("%s\n", hipGetErrorName(hipMalloc(&place, sizeof(int))));
  store<<<1, 1>>>(place);
  int value = 0;
  const hipError_t error = hipMemcpy(&value, place, sizeof value, hipMemcpyDeviceToHost);
  std::printf("%d\n", value);
  return error != hipSuccess || hipFree(place) != hipSuccess;
}
