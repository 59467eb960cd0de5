// A graph with its children spliced in: a snapshot of its work and edges, in flat arrays.
#pragma once

#include "graph/graph.h"

namespace coxa::graph {

// A graph becomes a run of items: its entry, then its nodes in the order that they were added, then the runs of its
// children. The entry of a child's run has the child node's dependencies, and the child node's own item waits for
// the run. So graphs of the same shape give the same outline.
struct Outline {
  struct Item {
    Ref<const Work> work;
    hipGraphNode_t node = nullptr;  // null for an entry
    uint32_t first_dependency = 0;
    uint32_t dependency_count = 0;
  };

  // Conditional bodies are compiled on the way. On failure, `culprit` is the node at fault if there is one.
  static Result<Outline> of(const Graph& graph, hipGraphNode_t& culprit);

  std::span<const uint32_t> dependencies_of(const Item& item) const {
    return std::span(dependencies).subspan(item.first_dependency, item.dependency_count);
  }

  // For a pass that has got to `item`, and reads the start of each one's work and its packet.
  void prefetch_after(size_t item) const {
    if (item + kPrefetchDistance >= items.size()) return;
    const uint64_t work = address_of(items[item + kPrefetchDistance].work.get());
    __builtin_prefetch(pointer_to(work));
    __builtin_prefetch(pointer_to(work + sizeof(Work) + sizeof(hsa::Packet) - 1));
  }

  std::vector<Item> items;
  std::vector<uint32_t> dependencies;
  std::vector<Ref<Claim>> claims;
};

// The work of a graph's entry: it resets the graph's conditions, and keeps them and its user objects.
class EntryWork final : public Work {
 public:
  explicit EntryWork(const Graph::Contents& contents);
  Status submit(Stream& stream) const override;

 private:
  const std::vector<Graph::HeldObject> objects_;
  const std::vector<Ref<Condition>> conditions_;
};

// The work of a child node's own item, which says where the child's run is.
class ChildRun final : public Work {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeGraph;

  ChildRun(uint32_t distance, uint32_t length) : Work(kType), distance(distance), length(length) {}

  const uint32_t distance;  // from this item to the run's entry
  const uint32_t length;
};

}  // namespace coxa::graph
