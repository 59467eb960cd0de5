// Runs a piece of device code in many threads, and brings back what each returned.
#pragma once

#include <hip/hip_runtime.h>

#include <catch2/generators/catch_generators.hpp>
#include <vector>

#include "support/hip.h"

// Repeats the calling test on each device, and gives its wave size.
inline unsigned on_each_device() {
  int count = 0, wave = 0;
  OK(hipGetDeviceCount(&count));
  const int device = GENERATE(0, 1, 2, 3) % count;
  OK(hipSetDevice(device));
  OK(hipDeviceGetAttribute(&wave, hipDeviceAttributeWarpSize, device));
  UNSCOPED_INFO("device " << device);
  return wave;
}

template <class T, class Function>
__global__ void store_results(T* results, Function function) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  results[index] = function(index);
}

template <class T, class Function>
std::vector<T> in_threads(unsigned blocks, unsigned threads, Function function) {
  const DeviceArray<T> results(blocks * threads);
  store_results<<<blocks, threads>>>(results.data(), function);
  OK(hipGetLastError());
  return results.read();
}

// Checks that thread i's result is expected(i), and reports the first that is not.
template <class Function, class Expected>
void check_threads(unsigned blocks, unsigned threads, Function function, Expected expected) {
  using T = decltype(expected(0u));
  const std::vector<T> results = in_threads<T>(blocks, threads, function);
  unsigned thread = 0;
  while (thread + 1 < results.size() && results[thread] == expected(thread)) ++thread;
  CAPTURE(thread);
  CHECK(results[thread] == expected(thread));
}

// Well-mixed bits, the same on the host and the device.
__host__ __device__ inline unsigned long long noise(unsigned long long seed) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15;
  seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
  return seed ^ seed >> 27;
}
