// Short ways to build and run graphs, and the kernels that most of these tests put in them.
#pragma once

#include <hip/hip_runtime.h>

#include <array>
#include <tuple>
#include <type_traits>

#include "support/hip.h"

using Nodes = std::vector<hipGraphNode_t>;

// Appends a decimal digit, so that the number tells the order in which nodes ran.
[[maybe_unused]] static __global__ void append(int* number, int digit) { *number = *number * 10 + digit; }
[[maybe_unused]] static __global__ void add(int* sum, int term) { atomicAdd(sum, term); }

// A one-thread launch. The parameters point into this object, which lasts to the end of the statement.
template <class... Args>
struct KernelCall {
  KernelCall(void (*kernel)(Args...), std::type_identity_t<Args>... arguments) : values(arguments...) {
    std::apply([&](auto&... each) { pointers = {&each...}; }, values);
    params.func = reinterpret_cast<void*>(kernel);
    params.kernelParams = pointers.data();
  }
  operator const hipKernelNodeParams*() const { return &params; }

  std::tuple<Args...> values;
  std::array<void*, sizeof...(Args)> pointers;
  hipKernelNodeParams params = {.blockDim = dim3(1), .gridDim = dim3(1)};
};

struct Conditional {
  hipGraphNode_t node;
  hipGraph_t* bodies;
};

// Any graph, which it does not own.
class GraphView {
 public:
  GraphView(hipGraph_t graph) : graph_(graph) {}
  operator hipGraph_t() const { return graph_; }

  // `add_node` is one of the hipGraphAdd functions.
  template <class AddNode, class... Args>
  hipGraphNode_t node(AddNode add_node, const Nodes& after, Args&&... arguments) const {
    hipGraphNode_t added = nullptr;
    OK(add_node(&added, graph_, after.data(), after.size(), arguments...));
    return added;
  }
  template <class Kernel, class... Args>
  hipGraphNode_t kernel(const Nodes& after, Kernel function, Args... arguments) const {
    return node(hipGraphAddKernelNode, after, KernelCall(function, arguments...));
  }
  hipGraphNode_t empty(const Nodes& after = {}) const { return node(hipGraphAddEmptyNode, after); }
  hipGraphNode_t copy(const Nodes& after, void* to, const void* from, size_t size) const {
    return node(hipGraphAddMemcpyNode1D, after, to, from, size, hipMemcpyDefault);
  }
  hipGraphNode_t host(const Nodes& after, hipHostFn_t function, void* data) const {
    const hipHostNodeParams params = {function, data};
    return node(hipGraphAddHostNode, after, &params);
  }
  template <class T>
  hipGraphNode_t allocate(const Nodes& after, T*& address, size_t size) const {
    hipMemAllocNodeParams params = {.bytesize = size};
    params.poolProps.allocType = hipMemAllocationTypePinned;
    params.poolProps.location.type = hipMemLocationTypeDevice;
    const hipGraphNode_t added = node(hipGraphAddMemAllocNode, after, &params);
    address = static_cast<T*>(params.dptr);
    return added;
  }

  hipGraphConditionalHandle condition(unsigned initial = 0, unsigned flags = hipGraphCondAssignDefault) const {
    hipGraphConditionalHandle handle = 0;
    OK(hipGraphConditionalHandleCreate(&handle, graph_, initial, flags));
    return handle;
  }
  Conditional conditional(const Nodes& after, hipGraphConditionalHandle handle, hipGraphConditionalNodeType type,
                          unsigned bodies = 1) const {
    hipGraphNodeParams params = {.type = hipGraphNodeTypeConditional, .conditional = {handle, type, bodies}};
    const hipGraphNode_t added = node(hipGraphAddNode, after, &params);
    return {added, params.conditional.phGraph_out};
  }

  Nodes nodes() const {
    size_t count = 0;
    OK(hipGraphGetNodes(graph_, nullptr, &count));
    Nodes all(count);
    OK(hipGraphGetNodes(graph_, all.data(), &count));
    return all;
  }
  size_t edge_count() const {
    size_t count = 0;
    OK(hipGraphGetEdges(graph_, nullptr, nullptr, &count));
    return count;
  }

 protected:
  hipGraph_t graph_;
};

class OwnedGraph : public GraphView {
 public:
  OwnedGraph() : GraphView(nullptr) { OK(hipGraphCreate(&graph_, 0)); }
  explicit OwnedGraph(hipGraph_t graph) : GraphView(graph) {}
  OwnedGraph(const OwnedGraph&) = delete;
  ~OwnedGraph() { (void)hipGraphDestroy(graph_); }
};

class OwnedExecutable {
 public:
  explicit OwnedExecutable(hipGraph_t graph, unsigned flags = 0) {
    OK(hipGraphInstantiateWithFlags(&exec_, graph, flags));
  }
  OwnedExecutable(const OwnedExecutable&) = delete;
  ~OwnedExecutable() { (void)hipGraphExecDestroy(exec_); }
  operator hipGraphExec_t() const { return exec_; }

  void run(hipStream_t stream = nullptr) const {
    OK(hipGraphLaunch(exec_, stream));
    OK(hipStreamSynchronize(stream));
  }
  hipGraphExecUpdateResult update(hipGraph_t graph) const {
    hipGraphNode_t culprit = nullptr;
    hipGraphExecUpdateResult result = {};
    const hipError_t error = hipGraphExecUpdate(exec_, graph, &culprit, &result);
    REQUIRE(error == (result == hipGraphExecUpdateSuccess ? hipSuccess : hipErrorGraphExecUpdateFailure));
    return result;
  }

 private:
  hipGraphExec_t exec_ = nullptr;
};

// The graph of what `enqueue` sends to the stream.
template <class Enqueue>
OwnedGraph capture(hipStream_t stream, Enqueue enqueue) {
  hipGraph_t graph = nullptr;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  enqueue();
  OK(hipStreamEndCapture(stream, &graph));
  return OwnedGraph(graph);
}

// Where a captured stream has got to.
struct CapturePoint {
  explicit CapturePoint(hipStream_t stream) {
    const hipGraphNode_t* nodes = nullptr;
    size_t count = 0;
    OK(hipStreamGetCaptureInfo_v2(stream, &status, nullptr, &graph, &nodes, &count));
    after.assign(nodes, nodes + count);
  }

  hipStreamCaptureStatus status = {};
  hipGraph_t graph = nullptr;
  Nodes after;
};

// Makes `waiter` wait for the work on `awaited`, which forks or joins if that is being captured.
inline void order(hipStream_t awaited, hipStream_t waiter) {
  const OwnedEvent event;
  OK(hipEventRecord(event, awaited));
  OK(hipStreamWaitEvent(waiter, event, 0));
}

inline Nodes dependencies_of(hipGraphNode_t node) {
  size_t count = 0;
  OK(hipGraphNodeGetDependencies(node, nullptr, &count));
  Nodes all(count);
  OK(hipGraphNodeGetDependencies(node, all.data(), &count));
  return all;
}

inline hipGraphNodeType type_of(hipGraphNode_t node) {
  hipGraphNodeType type = {};
  OK(hipGraphNodeGetType(node, &type));
  return type;
}

inline void increment(void* counter) { ++*static_cast<int*>(counter); }
