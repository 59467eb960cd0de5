// Holds a stream's work back until the test says so, which needs no timing.
#pragma once

#include <hip/hip_runtime.h>

#include "support/hip.h"

static __global__ void wait_until_set(const int* flag) {
  while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) == 0) __builtin_amdgcn_s_sleep(1);
}

// Declare it after the memory that its streams use: freeing that waits for them, so the gate must open first.
class Gate {
 public:
  Gate() = default;
  ~Gate() { open(); }

  // Later work on `stream` waits for open().
  void hold(hipStream_t stream) const {
    const int* flag = flag_.data();
    void* arguments[] = {&flag};
    OK(hipLaunchKernel(reinterpret_cast<void*>(wait_until_set), 1, 1, arguments, 0, stream));
  }
  void open() const { __atomic_store_n(flag_.data(), 1, __ATOMIC_RELEASE); }

 private:
  HostArray<int> flag_{1};
};
