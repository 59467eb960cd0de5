// Compiles a kernel at run time, loads it as a library, and replays it as a graph.
//
// Each launch advances 4,096 Collatz sequences by one step. The kernel reads its multiplier from a device variable,
// and counts the sequences that have reached 1 in a managed variable, which the host reads in place.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "check.h"

namespace {

constexpr const char* kSource = R"(
__device__ unsigned multiplier;
__managed__ unsigned finished;

extern "C" __global__ void advance(unsigned long long* values, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count || values[index] == 1) return;
  const unsigned long long value = values[index];
  values[index] = value % 2 ? multiplier * value + 1 : value / 2;
  if (values[index] == 1) atomicAdd(&finished, 1);
}
)";

constexpr unsigned kCount = 4096, kBlock = 256, kSteps = 100, kMultiplier = 3;

std::vector<char> compile(const std::string& target) {
  hiprtcProgram program = nullptr;
  const std::string option = "--offload-arch=" + target;
  const char* options[] = {option.c_str()};
  size_t size = 0;
  if (hiprtcCreateProgram(&program, kSource, "collatz.hip", 0, nullptr, nullptr) != HIPRTC_SUCCESS ||
      hiprtcCompileProgram(program, 1, options) != HIPRTC_SUCCESS) {
    hiprtcGetProgramLogSize(program, &size);
    std::string log(size, '\0');
    hiprtcGetProgramLog(program, log.data());
    std::fprintf(stderr, "The kernel did not compile:\n%s\n", log.c_str());
    std::exit(1);
  }
  hiprtcGetCodeSize(program, &size);
  std::vector<char> code(size);
  hiprtcGetCode(program, code.data());
  hiprtcDestroyProgram(&program);
  return code;
}

hipGraphExec_t as_graph(hipKernel_t kernel, uint64_t* values) {
  unsigned count = kCount;
  void* arguments[] = {&values, &count};
  hipKernelNodeParams launch = {};
  launch.func = kernel;
  launch.gridDim = dim3(kCount / kBlock);
  launch.blockDim = dim3(kBlock);
  launch.kernelParams = arguments;

  hipGraph_t graph = nullptr;
  hipGraphNode_t node = nullptr;
  hipGraphExec_t executable = nullptr;
  CHECK(hipGraphCreate(&graph, 0));
  CHECK(hipGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  CHECK(hipGraphDestroy(graph));
  return executable;
}

// The same work on the host. Gives the number of sequences that reach 1.
unsigned advance_on_host(std::vector<uint64_t>& values) {
  unsigned finished = 0;
  for (uint64_t& value : values) {
    for (unsigned step = 0; step < kSteps && value != 1; ++step)
      value = value % 2 ? kMultiplier * value + 1 : value / 2;
    finished += value == 1;
  }
  return finished;
}

}  // namespace

int main() {
  hipDeviceProp_t device;
  CHECK(hipGetDeviceProperties(&device, 0));
  std::printf("Device:   %s, %d compute units\n", device.name, device.multiProcessorCount);

  const std::vector<char> code = compile(device.gcnArchName);
  std::printf("Compiled: %zu bytes for %s, with HIPRTC\n", code.size(), device.gcnArchName);

  hipLibrary_t library = nullptr;
  hipKernel_t kernel = nullptr;
  void *multiplier = nullptr, *finished = nullptr;
  CHECK(hipLibraryLoadData(&library, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CHECK(hipLibraryGetKernel(&kernel, library, "advance"));
  CHECK(hipLibraryGetGlobal(&multiplier, nullptr, library, "multiplier"));
  CHECK(hipLibraryGetManaged(&finished, nullptr, library, "finished"));
  CHECK(hipMemcpy(multiplier, &kMultiplier, sizeof(kMultiplier), hipMemcpyHostToDevice));
  std::printf("Loaded:   kernel 'advance', device variable 'multiplier', managed variable 'finished'\n");

  std::vector<uint64_t> expected(kCount), results(kCount);
  std::iota(expected.begin(), expected.end(), 2);
  const size_t bytes = kCount * sizeof(uint64_t);
  uint64_t* values = nullptr;
  hipStream_t stream = nullptr;
  CHECK(hipMalloc(&values, bytes));
  CHECK(hipMemcpy(values, expected.data(), bytes, hipMemcpyHostToDevice));
  CHECK(hipStreamCreate(&stream));

  const hipGraphExec_t graph = as_graph(kernel, values);
  for (unsigned step = 0; step < kSteps; ++step) CHECK(hipGraphLaunch(graph, stream));
  CHECK(hipMemcpyAsync(results.data(), values, bytes, hipMemcpyDeviceToHost, stream));
  CHECK(hipStreamSynchronize(stream));
  const unsigned counted = *static_cast<unsigned*>(finished);
  std::printf("Replayed: the graph %u times; %u of %u Collatz sequences reached 1\n", kSteps, counted, kCount);

  const bool right = advance_on_host(expected) == counted && results == expected;
  std::printf("Checked:  %s\n", right ? "the host computes the same values and count" : "THE HOST DISAGREES");

  CHECK(hipGraphExecDestroy(graph));
  CHECK(hipStreamDestroy(stream));
  CHECK(hipFree(values));
  CHECK(hipLibraryUnload(library));
  return right ? 0 : 1;
}
