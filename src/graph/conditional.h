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
  // Queued launches read a body when they come to it, so an update leaves a shared one alone.
  using Bodies = std::vector<std::shared_ptr<Program>>;

  ConditionalRun(hipGraphConditionalNodeType kind, Ref<Condition> condition, Bodies bodies)
      : Work(kType, Manner::waits), kind_(kind), condition_(std::move(condition)), bodies_(std::move(bodies)) {}
  static WorkResult compile(const ConditionalWork& work, hipGraphNode_t& culprit);

  Status submit(Stream& stream) const override;

  const Bodies& bodies() const { return bodies_; }
  // It shares the bodies.
  Ref<const Work> copy() const { return make_ref<ConditionalRun>(kind_, condition_, bodies_); }
  // Copies the body first if other work shares it. Only for work that one program holds and no launch has seen.
  Program& body_to_edit(size_t index) const;

  // `node` is the other's.
  std::optional<Mismatch> compare(const ConditionalRun& other, hipGraphNode_t node) const;
  // The same work, whose bodies answer to the handles of `old` and keep its disabled nodes.
  Ref<const Work> succeeding(const ConditionalRun& old) const;

 private:
  const Program* next_body() const;
  Status run(Stream& stream) const;

  const hipGraphConditionalNodeType kind_;
  const Ref<Condition> condition_;
  mutable Bodies bodies_;
};

}  // namespace coxa::graph
