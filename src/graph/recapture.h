// Capturing into a graph again: each operation is matched with the next of its nodes, oldest first, and updates it.
#pragma once

#include <hip/api/capture.h>

#include "graph/graph.h"

namespace coxa::graph {

class Recapture {
 public:
  // Gives work's parameters as the program knows them. They may point into the vector.
  using Describe = hipGraphNodeParams (*)(const Work&, std::vector<void*>& arguments);

  Recapture(Ref<Graph> graph, const hipGraphRecaptureCallbackData& callback, Describe describe)
      : graph_(std::move(graph)), callback_(callback), describe_(describe) {}

  // These need the capture's lock. A mismatch leaves the next node where it is.
  void start() { nodes_ = graph_->nodes(); }
  Result<hipGraphNode_t> take_next(Nodes dependencies, hipGraphNodeType type);
  Status check_complete() const;

  // These are for a node that was taken. They may call the program, so no lock may be held.
  Status update(hipGraphNode_t node, Ref<const Work> fresh);
  // Memory nodes cannot change. The first gives the address that the node has.
  Result<void*> repeat_allocation(hipGraphNode_t node, const AllocationRequest& request);
  Status repeat_free(hipGraphNode_t node, void* address);

 private:
  bool ask(hipGraphNode_t node, const Work& old, const hipGraphNodeParams& fresh, hipGraphRecaptureStatus status) const;
  Status spoil(hipGraphNode_t node, const Work& old, const hipGraphNodeParams& fresh);

  const Ref<Graph> graph_;
  const hipGraphRecaptureCallbackData callback_;
  const Describe describe_;
  std::vector<hipGraphNode_t> nodes_;
  size_t taken_ = 0;
  std::atomic<bool> stopped_ = false;  // it takes no more nodes
  std::atomic<bool> spoilt_ = false;   // and cannot end well
};

}  // namespace coxa::graph
