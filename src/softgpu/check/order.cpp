#include "softgpu/check/order.h"

#include <utility>

namespace coxa::check {

void Order::link(const NodeRef& before, const NodeRef& after) {
  if (!before) return;
  if (before->awaited == 0) return after->known.join(operations_, before->known);
  before->successors.push_back(after);
  ++after->awaited;
}

void Order::set_host(Point host) {
  const std::scoped_lock lock(mutex_);
  host_ = host;
}

Knowledge Order::retired() {
  const std::scoped_lock lock(mutex_);
  const auto host = points_.find(host_);
  if (host == points_.end() || !tasks_.empty()) return retired_;
  if (dispatches_.empty() || dispatches_.begin()->first > retiring_tag_) {
    retired_ = dispatches_.empty() ? host->second->known : retiring_;
    retiring_ = host->second->known;
    retiring_tag_ = last_tag_;
  }
  return retired_;
}

Knowledge Order::known_to_host() {
  const std::scoped_lock lock(mutex_);
  const auto host = points_.find(host_);
  return host == points_.end() ? Knowledge() : host->second->known;
}

bool Order::host_knows_all() {
  const Knowledge known = known_to_host();
  const std::scoped_lock lock(mutex_);
  return known.has_wholes_of(finished_);
}

bool Order::is_idle() {
  const std::scoped_lock lock(mutex_);
  return dispatches_.empty() && tasks_.empty();
}

uint32_t Order::add_note(const Operation& operation) {
  const std::scoped_lock lock(mutex_);
  return operations_.add(operation);
}

void Order::order(Point before, Point after) {
  const std::scoped_lock lock(mutex_);
  const auto found = points_.find(before);
  if (found == points_.end()) return;
  const NodeRef earlier = found->second;
  NodeRef& point = points_[after];
  if (!point || point == earlier) {
    point = earlier;
    return;
  }
  const auto joined = std::make_shared<Node>();
  link(earlier, joined);
  link(point, joined);
  point = joined;
}

void Order::forget(Point point) {
  const std::scoped_lock lock(mutex_);
  const auto work = points_.extract(point);
  if (const auto task = tasks_.extract(point)) {
    if (work) link(work.mapped(), task.mapped());
    release(task.mapped());
  }
}

// The new node waits for a release(). A task's work is put down to whoever asked for the task.
Order::NodeRef Order::append(Point point, uint32_t host_stack) {
  const auto task = tasks_.find(point);
  const auto node = std::make_shared<Node>();
  node->awaited = 1;
  node->host_stack = task == tasks_.end() ? host_stack : task->second->host_stack;
  link(std::exchange(points_[point], node), node);
  return node;
}

void Order::add_task(Point point, Point task, uint32_t host_stack) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = points_.find(point); found != points_.end()) points_[task] = NodeRef(found->second);
  NodeRef node = append(point, host_stack);
  tasks_[task] = std::move(node);
}

void Order::add_action(Point point, Operation::Kind kind, uint32_t host_stack, Action action) {
  const std::scoped_lock lock(mutex_);
  const NodeRef node = append(point, host_stack);
  node->kind = kind;
  node->action = std::move(action);
  release(node);
}

uint64_t Order::add_dispatch(Point point, uint32_t host_stack) {
  const std::scoped_lock lock(mutex_);
  dispatches_[++last_tag_] = append(point, host_stack);
  return last_tag_;
}

// The operation continues a chain whose end comes before it, if there is one.
uint32_t Order::start(Operation operation, const Knowledge& known) {
  while (operation.chain < chain_ends_.size() && known.last_of(operation.chain) != chain_ends_[operation.chain])
    ++operation.chain;
  if (operation.chain == chain_ends_.size()) chain_ends_.emplace_back();
  return chain_ends_[operation.chain] = operations_.add(operation);
}

void Order::finish(Node& node, uint32_t operation) {
  node.known.add_whole(operations_, operation);
  finished_.add_whole(operations_, operation);
}

std::optional<Order::Started> Order::start_dispatch(uint64_t tag, Operation operation) {
  const std::scoped_lock lock(mutex_);
  const auto found = dispatches_.find(tag);
  if (found == dispatches_.end()) return std::nullopt;
  Node& node = *found->second;
  // A launch in any order can overtake its predecessors. It is then after whatever has finished.
  if (node.awaited > 1) node.known.join(operations_, finished_);
  operation.host_stack = node.host_stack;
  return Started{start(operation, node.known), node.known};
}

void Order::finish_dispatch(uint64_t tag, uint32_t operation, const Knowledge& known) {
  const std::scoped_lock lock(mutex_);
  const NodeRef node = dispatches_.extract(tag).mapped();
  node->known.join(operations_, known);
  finish(*node, operation);
  release(node);
}

void Order::release(NodeRef first) {
  for (std::vector<NodeRef> released = {std::move(first)}; !released.empty();) {
    const NodeRef node = std::move(released.back());
    released.pop_back();
    if (--node->awaited != 0) continue;
    if (node->action) {
      const uint32_t operation = start({.kind = node->kind, .host_stack = node->host_stack}, node->known);
      std::exchange(node->action, nullptr)(operation, node->known);
      finish(*node, operation);
    }
    for (NodeRef& successor : std::exchange(node->successors, {})) {
      successor->known.join(operations_, node->known);
      released.push_back(std::move(successor));
    }
  }
}

}  // namespace coxa::check
