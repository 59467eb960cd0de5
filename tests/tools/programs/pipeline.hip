// Two streams joined by an event, a graph and a copy: something to trace. With an argument it ends on a signal.
#include <hip/hip_runtime.h>

#include <csignal>
#include <cstdio>

__global__ void produce(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void consume(int* values) { values[threadIdx.x] += 1; }
__global__ void replayed(int* values) { values[threadIdx.x] *= 2; }

int main(int argc, char**) {
  int* values = nullptr;
  hipStream_t first = nullptr, second = nullptr;
  hipEvent_t produced = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  int result[128] = {};
  int failures = hipSetDevice(99) == hipSuccess;
  failures += hipMalloc(&values, sizeof result) + hipEventCreate(&produced);
  failures += hipStreamCreateWithFlags(&first, hipStreamNonBlocking) + hipStreamCreate(&second);

  failures += hipStreamBeginCapture(first, hipStreamCaptureModeGlobal);
  replayed<<<1, 64, 0, first>>>(values);
  failures += hipStreamEndCapture(first, &graph);
  failures += hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0);

  produce<<<2, 64, 0, first>>>(values);
  failures += hipEventRecord(produced, first);
  failures += hipStreamWaitEvent(second, produced, 0);
  consume<<<1, 64, 0, second>>>(values);
  failures += hipMemcpy(result, values, sizeof result, hipMemcpyDeviceToHost);
  for (int round = 0; round < 3; ++round) failures += hipGraphLaunch(executable, first);
  failures += hipFree(values);
  if (argc > 1) std::raise(SIGKILL);
  std::puts("done");
  return failures != 0 || result[0] != 2;
}
