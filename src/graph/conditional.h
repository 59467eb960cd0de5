// A conditional node in an executable.
//
// No packet can branch, so a background thread does: it waits for the node's turn, reads the condition, and queues a
// body on a stream of its own. The node's lane waits for that thread, as it would for a host function.
#pragma once

#include <memory>

#include "graph/program.h"

namespace coxa::graph {

class ConditionalRun final : public Work {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeConditional;
  // Queued launches read a body when they come to it, so an update makes a new one.
  using Bodies = std::vector<std::shared_ptr<const Program>>;

  ConditionalRun(hipGraphConditionalNodeType kind, Ref<Condition> condition, Bodies bodies)
      : Work(kType, Manner::waits), kind_(kind), condition_(std::move(condition)), bodies_(std::move(bodies)) {}
  static WorkResult compile(const ConditionalWork& work, hipGraphNode_t& culprit);

  Status submit(Stream& stream) const override;

  const Bodies& bodies() const { return bodies_; }
  Ref<const Work> with_body(size_t index, Program body) const;

  // `node` is the other's.
  std::optional<Mismatch> compare(const ConditionalRun& other, hipGraphNode_t node) const;
  // The same work, whose bodies answer to the handles of `old` and keep its disabled nodes.
  Ref<const Work> succeeding(const ConditionalRun& old) const;

 private:
  const Program* next_body() const;
  Status run(Stream& stream) const;

  const hipGraphConditionalNodeType kind_;
  const Ref<Condition> condition_;
  const Bodies bodies_;
};

}  // namespace coxa::graph
