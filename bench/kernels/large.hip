// One kernel of over 10,000 instructions, unrolled as generated code often is, for timing its compilation.
#include <hip/hip_runtime.h>

#include "check.h"

constexpr int kStages = 400, kThreads = 64;

static __global__ void pipeline(float* values, const float* weights) {
  float a = values[threadIdx.x], b = 1, c = 2;
#pragma unroll
  for (int stage = 0; stage < kStages; ++stage) {
    const float weight = weights[stage * kThreads + threadIdx.x];
    a = a * weight + b;
    b = b / (c * c + 1) - a;
    c = fmaxf(c * 0.5F, b) + static_cast<float>(__float_as_uint(a) % 7);
    if (weight > a) values[stage * kThreads + threadIdx.x] = c;
  }
  values[threadIdx.x] = a + b + c;
}

int main() {
  float* buffers[2] = {};
  for (float*& buffer : buffers) {
    CHECK(hipMalloc(&buffer, kStages * kThreads * sizeof(float)));
    CHECK(hipMemset(buffer, 0, kStages * kThreads * sizeof(float)));
  }
  pipeline<<<1, kThreads>>>(buffers[0], buffers[1]);
  CHECK(hipDeviceSynchronize());
}
