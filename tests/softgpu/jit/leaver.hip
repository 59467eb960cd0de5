// Ends while a kernel that takes seconds to compile is being compiled.
#include <hip/hip_runtime.h>
#include <unistd.h>

static __global__ void long_to_compile(double* values) {
  if (blockIdx.x != 0) return;
  double value = values[threadIdx.x];
#pragma unroll
  for (int stage = 0; stage < 60; ++stage) value = erf(value) + pow(value, values[stage]);
  values[threadIdx.x] = value;
}

int main() {
  constexpr size_t kBytes = 64 * sizeof(double);
  double* values = nullptr;
  if (hipMalloc(&values, kBytes) != hipSuccess || hipMemset(values, 0, kBytes) != hipSuccess) return 2;
  long_to_compile<<<20'000, 64>>>(values);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  usleep(100'000);
}
