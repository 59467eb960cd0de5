// A HIP program whose runtime is loaded by its path: one kernel, one stream, and graphs of that kernel.
#pragma once

#define COXA_BUILDING_RUNTIME  // declares the compiler's hooks, and leaves out the C++ overloads
#include <hip/hip_runtime_api.h>

#include <array>
#include <cstdint>

#include "loading.h"

#define FUNCTION(name)                                                                  \
  [] {                                                                                  \
    static const auto found = reinterpret_cast<decltype(&name)>(dlsym(runtime, #name)); \
    return found;                                                                       \
  }()
#define HIP(name, ...) require(FUNCTION(name)(__VA_ARGS__) == hipSuccess, #name)

inline void* runtime = nullptr;
inline std::vector<char> code_object;
inline hipStream_t stream = nullptr;

// The kernel's host stub is never called: its address is the kernel's name.
inline const char stub = 0;
inline const dim3 kGrid(4), kBlock(256);
inline void *out = nullptr, *in = nullptr;
inline float factor = 2;
inline int count = 1024;
inline void* arguments[] = {&out, &in, &factor, &count};

inline void launch(hipStream_t on) { HIP(hipLaunchKernel, &stub, kGrid, kBlock, arguments, 0, on); }
inline void finish() { HIP(hipStreamSynchronize, stream); }

inline hipStream_t new_stream() {
  hipStream_t made = nullptr;
  HIP(hipStreamCreate, &made);
  return made;
}

// What a compiled program does before main().
inline void register_kernel() {
  static const struct {
    uint32_t magic = 0x48495046, version = 1;
    const void *bundle = code_object.data(), *unused = nullptr;
  } wrapper;
  static char name[] = "scale";
  void** binary = FUNCTION(__hipRegisterFatBinary)(&wrapper);
  FUNCTION(__hipRegisterFunction)(binary, &stub, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
}

inline hipKernelNodeParams node_parameters() {
  hipKernelNodeParams parameters = {};
  parameters.func = const_cast<char*>(&stub);
  parameters.gridDim = kGrid;
  parameters.blockDim = kBlock;
  parameters.kernelParams = arguments;
  return parameters;
}

struct Graph {
  Graph() { HIP(hipGraphCreate, &graph, 0); }
  Graph(const Graph&) = delete;
  ~Graph() { HIP(hipGraphDestroy, graph); }

  void add(const hipGraphNode_t* after, size_t count) {
    const hipKernelNodeParams parameters = node_parameters();
    hipGraphNode_t node = nullptr;
    HIP(hipGraphAddKernelNode, &node, graph, after, count, &parameters);
    last = node;
  }
  void extend(int length) {
    for (int index = 0; index < length; ++index) add(last ? &last : nullptr, last ? 1 : 0);
  }
  // One node, four branches of 25, and one node.
  void fork_and_join() {
    extend(1);
    const hipGraphNode_t root = last;
    std::array<hipGraphNode_t, 4> ends = {};
    for (hipGraphNode_t& end : ends) {
      last = root;
      extend(25);
      end = last;
    }
    add(ends.data(), ends.size());
  }
  hipGraphExec_t instantiate() const {
    hipGraphExec_t executable = nullptr;
    HIP(hipGraphInstantiate, &executable, graph, nullptr, nullptr, 0);
    return executable;
  }

  hipGraph_t graph = nullptr;
  hipGraphNode_t last = nullptr;
};

inline void launch_graph(hipGraphExec_t executable) { HIP(hipGraphLaunch, executable, stream); }

// Loads everything, and runs the kernel once.
inline void start_runtime(const char* path, const char* rocr) {
  load_rocr(rocr);
  runtime = load_library(path);
  register_kernel();
  stream = new_stream();
  launch(stream);
  finish();
}

// As in 7.15.
inline void print_version() {
  int version = 0;
  HIP(hipRuntimeGetVersion, &version);
  std::printf("version %d.%d\n", version / 10'000'000, version / 100'000 % 100);
}
