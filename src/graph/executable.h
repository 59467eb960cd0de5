// An executable graph: a program, the order of its launches, and its updates.
#pragma once

#include "graph/program.h"

namespace coxa::graph {

// Any thread may call anything. Nodes are named by their handles in the graph that it was made from.
// A call that fails changes nothing.
class Executable : public RefCounted {
 public:
  using Handle = hipGraphExec_t;
  static constexpr HandleKind kKind = HandleKind::graph_executable;

  // On failure, `culprit` is the node at fault if there is one.
  static Result<Ref<Executable>> create(const Graph& graph, uint64_t flags, hipGraphNode_t& culprit);
  // Lets its graph be instantiated again, and hands what unfinished launches need to their stream.
  void close();

  Status launch(Stream& stream);
  // Does now what the first launch would have to. Packets are ready from the start, so that is only to map memory.
  Status upload();

  WorkResult work(hipGraphNode_t node) const;
  Status set_work(hipGraphNode_t node, Ref<const Work> work);
  Status set_child(hipGraphNode_t node, const Graph& child);
  Status set_enabled(hipGraphNode_t node, bool enabled);
  Result<bool> is_enabled(hipGraphNode_t node) const;
  // Takes all the parameters of a graph of the same shape, or says why not.
  std::optional<Mismatch> update(const Graph& graph);

  const uint32_t id;
  const uint64_t flags;

 private:
  // Consecutive launches on one stream.
  struct Batch {
    Ref<Marker> unfinished;  // its signal counts them
    std::vector<Ref<const Work>> replaced;
  };

  // The way down through conditional bodies, outermost first.
  struct Turn {
    uint32_t item;
    size_t body;
  };
  using Turns = std::vector<Turn>;
  struct Path {
    std::span<const Turn> turns;
    const Program* program;
    uint32_t item;
  };

  Executable(Program program, uint64_t flags);

  // These need the lock.
  Status take_claims(std::vector<Ref<Claim>> claims);
  void release_claims();
  void retire_batches();
  Result<const Marker*> count_launch(Stream& stream);
  Status submit(Stream& stream);
  void index_bodies(const Program& program, Turns& turns) const;
  Result<Path> path_to(hipGraphNode_t node) const;
  bool is_in_use(uint32_t item) const;
  void replace(Program& program, uint32_t item, Ref<const Work> work);

  template <class Check, class Edit>
  Status edit(hipGraphNode_t node, Check check, Edit edit);

  mutable std::mutex mutex_;
  Program program_;
  std::vector<Ref<Claim>> claims_;
  std::vector<MemoryUse> memory_;
  bool closed_ = false;
  bool has_new_work_ = true;                            // whose arguments may be on their way to a device
  mutable std::unordered_map<uint32_t, Turns> bodies_;  // by the id of each graph in one; made when first needed

  Ref<Stream> last_stream_;
  Fifo<Batch> batches_;
  std::vector<bool> unlaunched_;  // by item: its work was put in since the last launch. Empty if none was.
  Program::Markers scratch_;
  const Frontier last_launch_;
};

}  // namespace coxa::graph
