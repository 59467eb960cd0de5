// The nodes that own graphs, and their conditions.
#include <algorithm>

#include "graph/graph.h"

namespace coxa::graph {
namespace {

Status check_body_count(hipGraphConditionalNodeType kind, unsigned count) {
  constexpr unsigned kMaxCases = 65536;
  if (kind != hipGraphCondTypeIf && kind != hipGraphCondTypeWhile && kind != hipGraphCondTypeSwitch) {
    return invalid("{} is no kind of conditional node", static_cast<int>(kind));
  }
  const unsigned most = kind == hipGraphCondTypeSwitch ? kMaxCases : kind == hipGraphCondTypeIf ? 2 : 1;
  if (count >= 1 && count <= most) return {};
  return invalid("this kind of conditional node takes from 1 to {} bodies, not {}", most, count);
}

}  // namespace

Result<Ref<Condition>> Condition::create(const Device& device, uint32_t initial, bool resets) {
  ArgumentBlock word =
      TRY(ArgumentBlock::allocate(device, sizeof(uint32_t), alignof(uint32_t), ArgumentBlock::uncached));
  Ref condition(new Condition(std::move(word), initial, resets));
  condition->value() = initial;
  return condition;
}

NestedWork::~NestedWork() {
  for (const Ref<Graph>& body : bodies) body->close();
}

WorkResult ChildWork::make(const Graph& parent, const Graph& child) {
  Ref<ChildWork> work = make_ref<ChildWork>();
  work->bodies.push_back(TRY(child.clone(&parent)));
  return work;
}

WorkResult ConditionalWork::make(const Graph& parent, const hipConditionalNodeParams& params) {
  TRY(check_body_count(params.type, params.size));
  Ref<ConditionalWork> work = make_ref<ConditionalWork>();
  work->kind = params.type;
  work->condition = parent.find_condition(params.handle);
  if (!work->condition) return invalid("the conditional handle was not created for this graph");
  for (unsigned index = 0; index < params.size; ++index) {
    work->body_handles.push_back(work->bodies.emplace_back(TRY(Graph::create(&parent)))->handle());
  }
  return work;
}

void Graph::add_condition(Ref<Condition> condition) {
  const std::scoped_lock lock(mutex_);
  own_contents().conditions.push_back(std::move(condition));
}

Ref<Condition> Graph::find_condition(hipGraphConditionalHandle handle) const {
  for (Ref<const Graph> graph(this); graph; graph = Handles<Graph>::find(graph->parent_)) {
    const std::scoped_lock lock(graph->mutex_);
    // Programs mostly use the handle that they made last.
    const std::vector<Ref<Condition>>& known = graph->contents().conditions;
    const auto found = std::find_if(known.rbegin(), known.rend(), [&](auto& each) { return each->handle() == handle; });
    if (found != known.rend()) return *found;
  }
  return nullptr;
}

}  // namespace coxa::graph
