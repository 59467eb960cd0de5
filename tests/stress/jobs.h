// Small jobs of the kinds that programs mix. Each gives back all that it took, whether or not it fails.
#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <functional>
#include <vector>

// Returns the call's error, if it has one.
#define PASS_ON(...) \
  if (const hipError_t error = (__VA_ARGS__); error != hipSuccess) return error

// Not a HIP error: every call succeeded, and the answer is wrong.
constexpr auto kWrongAnswer = static_cast<hipError_t>(1023);

class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  ~Cleanup() {
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) (void)(*step)();
  }
  template <class Handle, class Parameter>
  void later(hipError_t (*release)(Parameter), Handle handle) {
    steps_.emplace_back([=] { return release(handle); });
  }

 private:
  std::vector<std::function<hipError_t()>> steps_;
};

static __global__ void add_to_each(int* values, int term) { values[threadIdx.x] += term; }

constexpr int kValues = 64;

inline hipError_t add_on(hipStream_t stream, int* values, int term) {
  void* arguments[] = {&values, &term};
  return hipLaunchKernel(reinterpret_cast<void*>(add_to_each), 1, kValues, arguments, 0, stream);
}

inline hipError_t expect_each(const int* values, size_t count, int expected, hipStream_t stream) {
  std::vector<int> found(count);
  PASS_ON(hipMemcpyWithStream(found.data(), values, count * sizeof(int), hipMemcpyDefault, stream));
  return std::ranges::count(found, expected) == std::ssize(found) ? hipSuccess : kWrongAnswer;
}

// Copies of `count` values through pinned and pageable memory.
inline hipError_t copy_job(hipStream_t stream, size_t count) {
  Cleanup cleanup;
  int *pinned = nullptr, *device = nullptr;
  PASS_ON(hipHostMalloc(&pinned, count * sizeof(int)));
  cleanup.later(hipHostFree, pinned);
  PASS_ON(hipMalloc(&device, count * sizeof(int)));
  cleanup.later(hipFree, device);
  std::fill_n(pinned, count, 5);
  PASS_ON(hipMemcpyAsync(device, pinned, count * sizeof(int), hipMemcpyDefault, stream));
  return expect_each(device, count, 5, stream);
}

// Launches on two streams that an event joins, in memory from a pool.
inline hipError_t launch_job(hipStream_t stream, int launches) {
  Cleanup cleanup;
  hipStream_t second = nullptr;
  hipEvent_t event = nullptr;
  int* values = nullptr;
  PASS_ON(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
  cleanup.later(hipStreamDestroy, second);
  PASS_ON(hipEventCreate(&event));
  cleanup.later(hipEventDestroy, event);
  PASS_ON(hipMallocAsync(&values, kValues * sizeof(int), stream));
  const hipError_t outcome = [&] {
    PASS_ON(hipMemsetAsync(values, 0, kValues * sizeof(int), stream));
    PASS_ON(hipEventRecord(event, stream));
    PASS_ON(hipStreamWaitEvent(second, event));
    for (int launch = 0; launch < launches; ++launch) PASS_ON(add_on(second, values, 2));
    return expect_each(values, kValues, 2 * launches, second);
  }();
  (void)hipStreamSynchronize(second);
  const hipError_t freed = hipFreeAsync(values, stream);
  return outcome != hipSuccess ? outcome : freed;
}

// A captured graph with an allocation of its own, launched several times.
inline hipError_t graph_job(hipStream_t stream, int launches) {
  Cleanup cleanup;
  int *values = nullptr, *scratch = nullptr;
  PASS_ON(hipMallocManaged(&values, kValues * sizeof(int)));
  cleanup.later(hipFree, values);
  std::fill_n(values, kValues, 0);

  PASS_ON(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  const hipError_t captured = [&] {
    PASS_ON(hipMallocAsync(&scratch, kValues * sizeof(int), stream));
    PASS_ON(hipMemcpyAsync(scratch, values, kValues * sizeof(int), hipMemcpyDefault, stream));
    PASS_ON(add_on(stream, scratch, 3));
    PASS_ON(hipMemcpyAsync(values, scratch, kValues * sizeof(int), hipMemcpyDefault, stream));
    return hipFreeAsync(scratch, stream);
  }();
  hipGraph_t graph = nullptr;
  const hipError_t ended = hipStreamEndCapture(stream, &graph);
  cleanup.later(hipGraphDestroy, graph);
  PASS_ON(captured);
  PASS_ON(ended);

  hipGraphExec_t executable = nullptr;
  PASS_ON(hipGraphInstantiateWithFlags(&executable, graph, 0));
  cleanup.later(hipGraphExecDestroy, executable);
  for (int launch = 0; launch < launches; ++launch) PASS_ON(hipGraphLaunch(executable, stream));
  return expect_each(values, kValues, 3 * launches, stream);
}

// Loads a module, writes and reads one of its variables, and unloads it.
inline hipError_t module_job(hipStream_t stream, int value) {
  Cleanup cleanup;
  hipModule_t module = nullptr;
  PASS_ON(hipModuleLoad(&module, COXA_MODULE));
  cleanup.later(hipModuleUnload, module);
  hipDeviceptr_t variable = nullptr;
  PASS_ON(hipModuleGetGlobal(&variable, nullptr, module, "counter"));
  PASS_ON(hipMemsetD32Async(variable, value, 1, stream));
  return expect_each(static_cast<int*>(variable), 1, value, stream);
}
