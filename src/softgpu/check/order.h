// The order of the program's operations, as the API defines it.
//
// What comes before an operation is known only when its predecessors finish, since a kernel can learn of other work
// through a flag. So points are nodes of a graph, along which knowledge flows as the GPU gets on.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "base/checker.h"
#include "softgpu/check/knowledge.h"

namespace coxa::check {

// Any thread may call.
class Order {
 public:
  using Point = Checker::Point;
  // Gets its operation's number, and what comes before it. It runs under this object's lock.
  using Action = std::function<void(uint32_t operation, const Knowledge& known)>;

  struct Started {
    uint32_t operation;
    Knowledge known;
  };

  const Operations& operations() const { return operations_; }

  // The point that stands for what the program has waited for.
  void set_host(Point host);
  // Operations that come before all that are queued or running, and all that are still to come.
  Knowledge retired();

  Knowledge known_to_host();
  bool host_knows_all();  // that has finished
  bool is_idle();
  // Numbers something that takes no part in the order, so that a finding can name it.
  uint32_t add_note(const Operation& operation);

  void order(Point before, Point after);
  void forget(Point point);
  void add_task(Point point, Point task, uint32_t host_stack);
  // An operation that takes place as soon as the point's work has finished.
  void add_action(Point point, Operation::Kind kind, uint32_t host_stack, Action action);

  // A dispatch takes place when the GPU runs it. Its chain and its host stack are filled in here.
  uint64_t add_dispatch(Point point, uint32_t host_stack);
  std::optional<Started> start_dispatch(uint64_t tag, Operation operation);
  // `known` is what the dispatch started with and what it has learned.
  void finish_dispatch(uint64_t tag, uint32_t operation, const Knowledge& known);

 private:
  struct Node;
  using NodeRef = std::shared_ptr<Node>;

  struct Node {
    Knowledge known;
    uint32_t awaited = 0;  // unfinished predecessors, and one more while a dispatch or a task is at work
    std::vector<NodeRef> successors;
    uint32_t host_stack = 0;
    Operation::Kind kind = Operation::Kind::kernel;
    Action action;
  };

  // These need the lock.
  void link(const NodeRef& before, const NodeRef& after);
  NodeRef append(Point point, uint32_t host_stack);
  uint32_t start(Operation operation, const Knowledge& known);
  void finish(Node& node, uint32_t operation);
  void release(NodeRef node);

  std::mutex mutex_;
  Operations operations_;
  std::vector<uint32_t> chain_ends_;
  Knowledge finished_;
  std::unordered_map<Point, NodeRef> points_, tasks_;
  std::map<uint64_t, NodeRef> dispatches_;  // unfinished, by tag
  uint64_t last_tag_ = 0;

  // What the host knew when that tag was the last. It is retired once the dispatches up to that one have finished.
  Point host_ = nullptr;
  Knowledge retired_, retiring_;
  uint64_t retiring_tag_ = 0;
};

}  // namespace coxa::check
