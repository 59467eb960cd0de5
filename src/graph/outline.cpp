#include "graph/outline.h"

#include "graph/conditional.h"

namespace coxa::graph {
namespace {

class Flattener {
 public:
  explicit Flattener(hipGraphNode_t& culprit) : culprit_(culprit) {}

  // Appends the graph's run. Its entry has no dependencies yet.
  Status append(const Graph& graph) {
    return graph.read([&](const Graph::Contents& contents) -> Status {
      const std::vector<uint32_t> item_of = append_nodes(graph, contents);
      if (contents.claim) outline.claims.push_back(contents.claim);
      for (const uint32_t item : std::exchange(nested_, {})) TRY(expand(item));
      if (graph.is_nested()) list_leaves(contents, item_of);
      return {};
    });
  }

  Outline outline;

 private:
  std::vector<uint32_t> append_nodes(const Graph& graph, const Graph::Contents& contents);
  void list_leaves(const Graph::Contents& contents, const std::vector<uint32_t>& item_of);
  Status expand(uint32_t item);

  hipGraphNode_t& culprit_;
  std::vector<uint32_t> nested_;  // the items of the last run that own graphs
  std::vector<uint32_t> leaves_;  // of the last nested graph to be appended
};

std::vector<uint32_t> Flattener::append_nodes(const Graph& graph, const Graph::Contents& contents) {
  const uint32_t entry = outline.items.size();
  if (entry == 0) {
    outline.items.reserve(contents.works.size() + 1);
    outline.dependencies.reserve(contents.works.size() + contents.topology.edge_count());
  }
  const bool plain = contents.objects.empty() && contents.conditions.empty();
  outline.items.push_back({plain ? Work::empty() : make_ref<EntryWork>(contents)});

  std::vector<uint32_t> item_of(contents.works.size());
  for (uint32_t index = 0, next = entry + 1; index < item_of.size(); ++index) {
    if (contents.works[index]) item_of[index] = next++;
  }
  std::vector<uint32_t>& dependencies = outline.dependencies;
  for (uint32_t index = 0; index < item_of.size(); ++index) {
    if (index + kPrefetchDistance < item_of.size()) __builtin_prefetch(contents.works[index + kPrefetchDistance].get());
    const Ref<const Work>& work = contents.works[index];
    if (!work) continue;
    const uint32_t first = dependencies.size();
    contents.topology.for_each_neighbour(index, Topology::incoming,
                                         [&](uint32_t each) { dependencies.push_back(item_of[each]); });
    if (dependencies.size() == first) dependencies.push_back(entry);
    outline.items.push_back({work, graph.node(index), first, static_cast<uint32_t>(dependencies.size() - first)});
    if (work->type == ChildWork::kType || work->type == ConditionalWork::kType) nested_.push_back(item_of[index]);
  }
  return item_of;
}

void Flattener::list_leaves(const Graph::Contents& contents, const std::vector<uint32_t>& item_of) {
  leaves_.clear();
  for (uint32_t index = 0; index < item_of.size(); ++index) {
    if (contents.works[index] && contents.topology.degree(index, Topology::outgoing) == 0)
      leaves_.push_back(item_of[index]);
  }
}

Status Flattener::expand(uint32_t item) {
  const Ref<const Work> work = outline.items[item].work;
  if (const auto* conditional = work->as<ConditionalWork>()) {
    outline.items[item].work = TRY(ConditionalRun::compile(*conditional, culprit_));
    return {};
  }
  const uint32_t entry = outline.items.size();
  TRY(append(*work->as<ChildWork>()->bodies.front()));
  if (leaves_.empty()) leaves_.push_back(entry);

  Outline::Item& own = outline.items[item];
  own.work = make_ref<ChildRun>(entry - item, outline.items.size() - entry);
  outline.items[entry].first_dependency = std::exchange(own.first_dependency, outline.dependencies.size());
  outline.items[entry].dependency_count = std::exchange(own.dependency_count, leaves_.size());
  outline.dependencies.insert(outline.dependencies.end(), leaves_.begin(), leaves_.end());
  return {};
}

}  // namespace

Result<Outline> Outline::of(const Graph& graph, hipGraphNode_t& culprit) {
  Flattener flattener(culprit);
  TRY(flattener.append(graph));
  return std::move(flattener.outline);
}

EntryWork::EntryWork(const Graph::Contents& contents)
    : Work(hipGraphNodeTypeEmpty), objects_(contents.objects), conditions_(contents.conditions) {
  for (const Ref<Condition>& condition : conditions_) {
    if (condition->resets) manner = Manner::submitted;
  }
}

Status EntryWork::submit(Stream& stream) const {
  return stream.call_on_host([this] {
    for (const Ref<Condition>& condition : conditions_) {
      if (condition->resets) condition->value() = condition->initial;
    }
  });
}

}  // namespace coxa::graph
