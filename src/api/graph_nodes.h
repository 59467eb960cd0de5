// What the graph entry points share: handles, and the three things that can be done with a node's parameters.
#pragma once

#include "api/call.h"
#include "graph/capture.h"
#include "graph/executable.h"

namespace coxa::api {

using graph::Work;

// In this area, HIP reports every bad handle as a bad value.
inline Result<Ref<graph::Graph>> graph_of(hipGraph_t handle) {
  return resolve<graph::Graph>(handle, "graph", hipErrorInvalidValue);
}
inline Result<Ref<graph::Executable>> executable_of(hipGraphExec_t handle) {
  return resolve<graph::Executable>(handle, "executable graph", hipErrorInvalidValue);
}
Result<Ref<graph::Graph>> graph_holding(hipGraphNode_t node);

inline Result<graph::Nodes> node_list(const hipGraphNode_t* nodes, size_t count) {
  if (count > 0) TRY(require(nodes));
  if (count > graph::Graph::kMaxNodes) return invalid("{} is too many nodes for one list", count);
  return graph::Nodes(nodes, count);
}

// The checked arguments that all hipGraphAdd calls start with.
struct NewNode {
  static Result<NewNode> at(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies, size_t count) {
    TRY(require(node));
    return NewNode{node, TRY(graph_of(graph)), TRY(node_list(dependencies, count))};
  }
  Status add(WorkResult work) const { return give(output, TRY(graph->add(dependencies, TRY(std::move(work))))); }

  hipGraphNode_t* output;
  Ref<graph::Graph> graph;
  graph::Nodes dependencies;
};

// A live node, in its graph or in an executable, and its present work there.
struct NodeTarget {
  static Result<NodeTarget> at(hipGraphNode_t node, std::optional<hipGraphNodeType> type = {});
  static Result<NodeTarget> at(hipGraphExec_t exec, hipGraphNode_t node, std::optional<hipGraphNodeType> type = {});
  Status set(WorkResult replacement) const;
  Status set_linear(WorkResult replacement) const;  // to a copy in one dimension

  hipGraphNode_t node;
  Ref<graph::Graph> graph;
  Ref<graph::Executable> executable;  // null for the graph's own node
  Ref<const Work> work;
};

template <class T>
Result<Ref<const T>> work_of(hipGraphNode_t node) {
  return Ref(TRY(NodeTarget::at(node, T::kType)).work->template as<T>());
}

// What the getters give. A kernel's has no arguments.
hipKernelNodeParams params_of(const graph::KernelWork& work);
hipMemcpy3DParms params_of(const graph::CopyWork& work);
hipMemsetParams params_of(const graph::FillWork& work);

// `params` may be null. `old` is the node that it is for, if any.
WorkResult kernel_work(Call call, const hipKernelNodeParams* params, const NodeTarget* old = nullptr);

}  // namespace coxa::api
